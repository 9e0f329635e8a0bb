"""Where sentences must, may and must not start."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from syntaxre.text.document import Document
from syntaxre.text.raw.layout import block_starts
from syntaxre.text.raw.segmentation import sentence_starts_in, words_from

Starts = Sequence[bool | None]
"""For each word, whether it starts a sentence; None leaves that to the pipeline."""

_LINE_BREAK = re.compile(r"[\n\r\x85\u2028]")
_STOP = re.compile(r"[.!?\u2026\u0964\u061f\u3002\uff01\uff1f]+")
_CLOSER = re.compile(r"[\"')\]\u00bb\u2019\u201c\u201d\u300d\u300f\uff09]+")


def given_starts(document: Document) -> Starts:
    """The document's own sentences, with nothing left open."""
    firsts = {sentence.start for sentence in document.sentences}
    return [word in firsts for word in range(len(document.words))]


def open_starts(document: Document) -> Starts:
    """Starts that the layout of the text forces, and none by choice inside a span."""
    opened = [0] * (len(document.words) + 1)
    for span in (*document.entities, *(a for frame in document.frames for a in frame.arguments)):
        opened[span.start + 1] += 1
        opened[span.end] -= 1
    starts = [False if depth else None for depth in accumulate(opened[:-1])]
    blocks = [0, *block_starts(document.text or ""), *document.passage_starts]
    forced = {*words_from(document.offsets or (), blocks), *_after_stopped_lines(document)}
    return [True if word in forced else start for word, start in enumerate(starts)]


def likely_starts(document: Document) -> set[int]:
    """The words that punctuation suggests as starts."""
    return set(sentence_starts_in(document.text or "", document.offsets or ()))


def _after_stopped_lines(document: Document) -> Iterator[int]:
    text, stopped, cursor = document.text or "", False, 0
    for word, (start, end) in enumerate(document.offsets or ()):
        breaks = _LINE_BREAK.search(text, cursor, start)
        if breaks and stopped:
            yield word
        closes = stopped and not breaks and _CLOSER.fullmatch(text, start, end)
        stopped, cursor = bool(closes or _STOP.fullmatch(text, start, end)), end
