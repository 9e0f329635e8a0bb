"""CrossRE: DyGIE++'s annotations on one sentence a record."""

from collections.abc import Iterator

from syntaxre.formats.records.dygie import annotations
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, identifier, items, required, sentence
from syntaxre.text.document import Document

KEYS = {"doc_key", "sentence", "ner", "relations"}


def matches(record: Record) -> bool:
    return isinstance(record.get("sentence"), list)


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    entities, relations = annotations(
        items(record.get("ner", ()), "'ner'"), items(record.get("relations", ()), "'relations'")
    )
    yield sentence(
        required(record, "sentence"),
        entities=entities,
        relations=relations,
        id=identifier(record, "doc_key"),
        source=where,
    )
