"""Annotated text as prediction meets it, with words and sentences that no gold has shaped.

`as_raw` takes the gold off before the text is split and parsed, and `with_gold` puts it back.
``hidden`` names the attributes of a document that the model is to find.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from syntaxre.errors import InputError
from syntaxre.text.annotations import Frame, Relation, Span, Unplaced
from syntaxre.text.bio import role_arguments
from syntaxre.text.document import Document
from syntaxre.text.raw import segmentation

Step = Callable[[list[Document]], list[Document]]


def parsed_without_gold(
    documents: Sequence[Document], parse: Step, hidden: Collection[str], *, fine: bool = True
) -> list[Document]:
    """The documents as ``parse`` splits their bare text, with their gold on those words."""
    parsed = parse([as_raw(document, hidden, fine=fine) for document in documents])
    return [
        with_gold(own, gold, hidden) if is_raw(gold) else own
        for own, gold in zip(parsed, documents, strict=True)
    ]


def is_raw(document: Document) -> bool:
    return document.provisional and document.heads is None


def as_raw(document: Document, hidden: Collection[str], *, fine: bool = True) -> Document:
    """Raw text without its hidden gold, in the words of the text alone. Given words stay."""
    if not is_raw(document):
        return document
    if "entities" in hidden and (document.entities or document.unplaced or document.facts):
        document = document.replace(entities=(), relations=(), facts=(), unplaced=())
    if "frames" in hidden and document.frames:
        document = document.replace(frames=[Frame(frame.predicate) for frame in document.frames])
    words = segmentation.fine_words if fine else segmentation.rough_words
    offsets = words(document.text or "")
    if offsets == [*(document.offsets or ())]:
        return document
    return document.retokenized(offsets).replace(provisional=True)


def with_gold(words: Document, gold: Document, hidden: Collection[str]) -> Document:
    """``words`` with the hidden gold. A span that ends inside a word becomes `Unplaced`."""
    offsets = words.offsets or segmentation.locate_words(gold.text or "", words.words)
    if offsets is None:
        raise InputError("the parser's words do not spell the text; keep them as given", gold.where)

    def covering(span: Span) -> Span:
        start, end = segmentation.words_between(offsets, *gold.char_span(span))
        return replace(span, start=start, end=end)

    def fits(span: Span) -> bool:
        own = covering(span)
        return (offsets[own.start][0], offsets[own.end - 1][1]) == gold.char_span(span)

    if "entities" in hidden:
        words = _with_entities(words, gold, covering, fits)
    if "frames" in hidden and gold.frames:
        words = _with_roles(words, gold, covering, fits)
    return words


def _with_entities(
    words: Document, gold: Document, covering: Callable[[Span], Span], fits: Callable[[Span], bool]
) -> Document:
    unplaced = [own.moved(covering) for own in gold.unplaced]
    numbers = {i: n for n, i in enumerate(i for i, span in enumerate(gold.entities) if fits(span))}
    for span in dict.fromkeys(s for i, s in enumerate(gold.entities) if i not in numbers):
        unplaced.append(Unplaced("entities", span.label, [covering(span)]))
    relations: list[Relation] = []
    for link in dict.fromkeys(gold.relations):
        if link.head in numbers and link.tail in numbers:
            relations.append(replace(link, head=numbers[link.head], tail=numbers[link.tail]))
        else:
            head, tail = (covering(gold.entities[i]) for i in (link.head, link.tail))
            unplaced.append(Unplaced("relations", link.label, [head], [tail]))
    entities = [covering(gold.entities[i]) for i in numbers]
    return words.replace(
        entities=entities, relations=relations, facts=gold.facts, unplaced=unplaced
    )


def _with_roles(
    words: Document, gold: Document, covering: Callable[[Span], Span], fits: Callable[[Span], bool]
) -> Document:
    frames, unplaced = [], [*words.unplaced]
    for frame in gold.frames:
        predicate, lost = covering(Span(frame.predicate, frame.predicate + 1)), set()
        for role, parts in role_arguments(frame.arguments):
            if not all(map(fits, parts)):  # an argument is right only as a whole
                lost |= {*parts}
                unplaced.append(Unplaced("roles", role, [predicate], [*map(covering, parts)]))
        kept = [covering(span) for span in frame.arguments if span not in lost]
        frames.append(replace(frame, predicate=predicate.start, arguments=kept))
    return words.replace(frames=frames, unplaced=unplaced)
