"""SpERT: a sentence a record, with half-open entities and relations that index them."""

from collections.abc import Iterator

from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, identifier, integer, label, objects, required, sentence
from syntaxre.text.annotations import Relation, Span
from syntaxre.text.document import Document

KEYS = {"id", "orig_id", "uuid", "text", "tokens", "entities", "relations"}


def matches(record: Record) -> bool:
    return "tokens" in record and ("entities" in record or "relations" in record)


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    def rows(key: str, first: str, second: str) -> Iterator[tuple[int, int, str | None]]:
        for item in objects(record, key):
            a, b = (integer(required(item, name), repr(name)) for name in (first, second))
            yield a, b, label(item.get("type", item.get("label")))

    yield sentence(
        required(record, "tokens"),
        entities=[Span(*row) for row in rows("entities", "start", "end")],
        relations=[Relation(*row) for row in rows("relations", "head", "tail")],
        text=record.get("text"),
        id=identifier(record, "id", "orig_id", "uuid"),
        source=where,
    )
