"""OpenNRE: one pair a record; ``pos`` counts words with ``token``, characters with ``text``."""

from collections.abc import Iterator

from syntaxre.formats import values
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, label, required
from syntaxre.text.annotations import Relation, Span
from syntaxre.text.document import Document

KEYS = {"id", "token", "tokens", "text", "h", "t", "relation"}


def matches(record: Record) -> bool:
    return "h" in record or "t" in record


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    entities = [_entity(values.mapping(required(record, key), repr(key))) for key in "ht"]
    relations = [Relation(0, 1, label(record.get("relation")))]
    id = values.identifier(record, "id")
    if words := record.get("token", record.get("tokens")):
        yield values.sentence(words, entities=entities, relations=relations, id=id, source=where)
    else:
        text = required(record, "text")
        yield Document.from_text(
            text, entities, relations, sentence_starts=[0], id=id, source=where
        )


def _entity(item: Record) -> Span:
    start, end = values.items(required(item, "pos"), "'pos'", 2)[:2]
    return Span(
        values.integer(start, "a start"), values.integer(end, "an end"), label(item.get("type"))
    )
