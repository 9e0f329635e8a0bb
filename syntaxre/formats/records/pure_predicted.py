"""What PURE and DyGIE++ predicted, in place of the gold beside it. It is only ever asked for."""

from collections.abc import Iterator

from syntaxre.formats.records import dygie
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, required
from syntaxre.text.document import Document

KEYS = {
    "doc_key",
    "dataset",
    "sentences",
    "ner",
    "relations",
    "predicted_ner",
    "predicted_relations",
}


def matches(record: Record) -> bool:
    return False


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    predicted = {
        "sentences": required(record, "sentences"),
        "doc_key": record.get("doc_key"),
        "ner": required(record, "predicted_ner"),
        "relations": record.get("predicted_relations", ()),
    }
    yield from dygie.read(predicted, where, report)
