"""Annotations as flat rows, for a table."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath

from syntaxre.errors import InputError
from syntaxre.text.annotations import Fact, Json, Relation, Span
from syntaxre.text.concepts import concepts_in, nearest_mentions
from syntaxre.text.document import Document
from syntaxre.text.labels import find_negative
from syntaxre.text.pairs import sentence_index

_AROUND = 100
Record = dict[str, Json]
TRIPLE = (
    *("id", "head", "label", "tail", "head_type", "tail_type"),
    *("head_start", "head_end", "tail_start", "tail_end", "score", "sentence"),
)


def to_records(
    documents: Iterable[Document], field: str = "relations", *, negative: str | None = None
) -> list[Record]:
    """A dict for each annotation, as ``pandas.DataFrame`` takes them.

    ``id`` is the document's, or else its line in its file, or its number among the inputs.
    Offsets count characters of the text, or without one, of the words joined by spaces.

    Args:
        documents: Predictions or gold.
        field: ``relations`` gives ``head``, ``label``, ``tail``, each side's ``_type``,
            ``_start`` and ``_end``, ``score`` and ``sentence``. ``facts`` gives the same for the
            two nearest mentions, and ``head_id`` and ``tail_id``. ``frames`` gives the same from
            each predicate to each argument, and any ``sense`` and ``description``.
            ``entities`` gives ``text``, ``label``, ``start``, ``end``, ``score``.
            A relation or a fact that has a ``status`` gives that too, and its ``cue``.
        negative: The label for "no relation", whose pairs have no row. By default it is recognised
            by its name, such as ``no_relation`` or ``Other``.

    Examples:
        >>> [row] = to_records([Document.from_marked("<e1>Mia</e1> runs <e2>Zorbo</e2>.", "leads")])
        >>> row["head"], row["label"], row["tail"], row["tail_start"]
        ('Mia', 'leads', 'Zorbo', 9)
    """
    if field not in ("relations", "facts", "entities", "frames"):
        raise InputError(f"field must be relations, facts, entities or frames, got {field!r}")
    return [
        row
        for id, document in numbered(documents)
        for row in rows_of(document, id, field, negative)
    ]


def numbered(documents: Iterable[Document], before: int = 0) -> Iterator[tuple[str, Document]]:
    """Each document after its id, or else after its place in the input, which no skip shifts."""
    first_file = None
    for number, document in enumerate(documents, before + 1):
        file, _, line = (document.source or "").rpartition(":")
        first_file = first_file or file
        if document.id is not None or not file:
            yield str(number) if document.id is None else document.id, document
        else:
            yield line if file == first_file else f"{PurePath(file).name}:{line}", document


def rows_of(document: Document, id: str, field: str, negative: str | None) -> Iterator[Record]:
    document = spelled(document)

    def link(head: Span, label: str | None, tail: Span, score: float | None) -> Record:
        words = document.span_text(head), label, document.span_text(tail), head.label, tail.label
        offsets = *document.char_span(head), *document.char_span(tail)
        return dict(
            zip(TRIPLE, (id, *words, *offsets, score, _sentence(document, head, tail)), strict=True)
        )

    for span in document.entities if field == "entities" else ():
        start, end = document.char_span(span)
        named = {"id": id, "text": document.span_text(span), "label": span.label}
        yield {**named, "start": start, "end": end, "score": span.score}
    for r in document.relations if field == "relations" else ():
        if r.label is None or r.label != (negative or find_negative([r.label])):
            ends = document.entities[r.head], document.entities[r.tail]
            yield link(ends[0], r.label, ends[1], r.score) | _status(r)
    for frame in document.frames if field == "frames" else ():
        predicate = Span(frame.predicate, frame.predicate + 1)
        for span in frame.arguments:
            known = {
                "sense": frame.sense,
                "description": dict(frame.descriptions).get(span.label or ""),
            }
            row = link(predicate, span.label, Span(span.start, span.end), span.score)
            yield row | {name: value for name, value in known.items() if value}
    concepts = concepts_in(document) if field == "facts" else {}
    for fact in document.facts if field == "facts" else ():
        row = dict.fromkeys(TRIPLE) | {"id": id, "head": fact.head, "tail": fact.tail}
        if fact.head in concepts and fact.tail in concepts:
            head, tail = nearest_mentions(concepts[fact.head], concepts[fact.tail])
            row = link(head, fact.label, tail, fact.score)
        yield (
            row
            | _status(fact)
            | {
                "label": fact.label,
                "score": fact.score,
                "head_id": fact.head,
                "tail_id": fact.tail,
            }
        )


def _status(link: Relation | Fact) -> Record:
    return {"status": link.status, "cue": link.cue} if link.status else {}


def _sentence(document: Document, head: Span, tail: Span) -> str:
    """The sentences of both spans; of an endless one, just the words around them."""
    start, end = min(head.start, tail.start), max(head.end, tail.end)
    first, last = (document.sentences[sentence_index(document, word)] for word in (start, end - 1))
    return document.span_text(Span(max(first.start, start - _AROUND), min(last.end, end + _AROUND)))


def spelled(document: Document) -> Document:
    """The document, with its words joined by spaces as the text if they spell no other."""
    if document.offsets is not None:
        return document
    offsets, start = [], 0
    for word in document.words:
        offsets.append((start, start + len(word)))
        start += len(word) + 1
    return document.replace(text=" ".join(document.words), offsets=offsets)
