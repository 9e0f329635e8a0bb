"""DyGIE++ and PURE: a document a record, with inclusive offsets that run across sentences."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

from syntaxre.errors import InputError
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, identifier, inclusive, items, label, required, tokens
from syntaxre.text.annotations import Json, Relation, Span
from syntaxre.text.document import Document

KEYS = {"doc_key", "dataset", "sentences", "ner", "relations"}


def matches(record: Record) -> bool:
    return "sentences" in record


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    sentences = [tokens(words) for words in items(required(record, "sentences"), "'sentences'")]
    edges = [*accumulate(map(len, sentences), initial=0)]

    def flattened(key: str) -> list[Json]:
        groups = items(record.get(key, ()), repr(key))
        return [row for group in groups for row in items(group, f"each of {key!r}")]

    entities, relations = annotations(flattened("ner"), flattened("relations"))
    for group, end in zip(record.get("ner", ()), edges, strict=False):
        if any(inclusive(*row[:2]).end <= end for row in group):
            raise InputError(
                "an entity lies before its sentence; count offsets from the document's start"
            )
    yield Document(
        [word for words in sentences for word in words],
        entities=entities,
        relations=relations,
        id=identifier(record, "doc_key"),
        sentence_starts=sorted({*edges} - {edges[-1]}),
        source=where,
    )


def annotations(ner: Iterable[Json], links: Iterable[Json]) -> tuple[list[Span], list[Relation]]:
    """From ``[start, last, type]`` and ``[start, last, start, last, label]``."""
    entities = [inclusive(*items(row, "an entity", 3)[:3]) for row in ner]
    index = {(span.start, span.end): i for i, span in reversed([*enumerate(entities)])}

    def entity(start: object, last: object) -> int:
        span = inclusive(start, last)
        if index.setdefault((span.start, span.end), len(entities)) == len(entities):
            entities.append(span)
        return index[span.start, span.end]

    rows = (items(row, "a relation", 5) for row in links)
    return entities, [Relation(entity(*r[:2]), entity(*r[2:4]), label(r[4])) for r in rows]
