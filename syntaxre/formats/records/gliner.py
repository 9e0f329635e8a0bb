"""GLiNER: tokens, and entities as ``[start, last, type]``."""

from collections.abc import Iterator

from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, identifier, inclusive, items, required, sentence
from syntaxre.text.document import Document

KEYS = {"id", "tokenized_text", "ner"}


def matches(record: Record) -> bool:
    return "tokenized_text" in record and not {"text", "words", "tokens"} & record.keys()


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    rows = (items(row, "an entity", 3) for row in items(record.get("ner", ()), "'ner'"))
    yield sentence(
        required(record, "tokenized_text"),
        entities=[inclusive(*row[:3]) for row in rows],
        id=identifier(record, "id"),
        source=where,
    )
