"""A pair's surface features, for the stored models that have a surface model."""

import zlib
from collections.abc import Iterator

from syntaxre.processing.examples import Example
from syntaxre.processing.markings import Marking
from syntaxre.text.annotations import Span

# Stored models depend on all that follows: a change needs a new format.
BUCKETS, WIDTH = 2**15, 22
UNUSED, BIAS = 0, 1
_PHRASE_WORDS, _BAG_WORDS = 4, 10


def surface_ids(example: Example, head: Span, tail: Span, marking: Marking) -> list[int]:
    """``WIDTH`` hashed features. They show no type and no word that the marking hides."""
    names = _features(example, head, tail, marking)
    ids = [BIAS, *(2 + zlib.crc32(name.encode()) % (BUCKETS - 2) for name in names)]
    return ids + [UNUSED] * (WIDTH - len(ids))


def _features(example: Example, head: Span, tail: Span, marking: Marking) -> Iterator[str]:
    def word(place: int) -> str:
        is_read = example.context.start <= place < example.context.end
        return example.document.words[place].lower() if is_read else ""

    is_forwards = (head.start, head.end) <= (tail.start, tail.end)
    first, second, order = (head, tail, ">") if is_forwards else (tail, head, "<")
    gap = max(second.start - first.end, -1)  # -1 if they overlap
    distance = gap if gap <= _PHRASE_WORDS else 2 + gap.bit_length()
    has_types = marking.shows_types or marking.has_type_tokens
    types = f"{head.label} {order} {tail.label}" if has_types else order
    yield from (f"types {types}", f"types {types} at {distance}")
    yield from (f"distance {distance}", f"distance {order} {distance}")
    yield f"before {order} {word(first.start - 1)}"
    yield f"after {order} {word(max(first.end, second.end))}"
    if not marking.hides_words:
        yield from (f"head {word(head.end - 1)}", f"tail {word(tail.end - 1)}")
    if gap > 0:
        yield from (f"first {order} {word(first.end)}", f"last {order} {word(second.start - 1)}")
    if gap <= _BAG_WORDS:
        between = [*map(word, range(first.end, second.start))]
        yield from (f"between {order} {own}" for own in dict.fromkeys(between))
        if gap <= _PHRASE_WORDS:
            yield f"phrase {order} {' '.join(between)}"
