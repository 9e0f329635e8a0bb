"""SpERT: a sentence a record, with half-open entities and relations that index them."""

from collections.abc import Iterator

from syntaxre.formats.report import Report
from syntaxre.formats.values import (
    Record,
    bounds,
    check_quote,
    identifier,
    label,
    objects,
    required,
    sentence,
)
from syntaxre.text.annotations import Relation, Span
from syntaxre.text.document import Document

KEYS = {"id", "orig_id", "uuid", "text", "tokens", "entities", "relations"}


def matches(record: Record) -> bool:
    return "tokens" in record and ("entities" in record or "relations" in record)


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    def rows(key: str, first: str, second: str) -> Iterator[tuple[int, int, str | None]]:
        for item in objects(record, key):
            unknown = item.keys() - {first, second, "type", "label", "text", "id"}
            report.note_keys((f"{key}.{name}" for name in sorted(unknown)), where)
            yield *bounds(item, first, second), label(item.get("type", item.get("label")))

    document = sentence(
        required(record, "tokens"),
        entities=[Span(*row) for row in rows("entities", "start", "end")],
        relations=[Relation(*row) for row in rows("relations", "head", "tail")],
        text=record.get("text"),
        id=identifier(record, "id", "orig_id", "uuid"),
        source=where,
    )
    for span, item in zip(document.entities, objects(record, "entities"), strict=True):
        check_quote(document.words, span, item.get("text"), where, report)
    yield document
