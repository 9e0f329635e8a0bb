"""A table of the facts alone: `to_records` of relations, facts or frames."""

from collections.abc import Iterable, Iterator

from syntaxre.errors import InputError
from syntaxre.formats.cells import guarded_rows
from syntaxre.formats.report import Report
from syntaxre.formats.writers.csv import ENCODING as ENCODING
from syntaxre.text.document import Document
from syntaxre.text.records import TRIPLE, numbered, rows_of

_FURTHER = {"relations": (), "facts": ("head_id", "tail_id"), "frames": ("sense", "description")}


def texts(
    documents: Iterable[Document],
    report: Report,
    field: str = "relations",
    negative: str | None = None,
    status: bool = False,
) -> Iterator[str]:
    if field not in _FURTHER:
        raise InputError(f"triples hold relations or roles, and no {field}; use --to csv or jsonl")
    columns = *TRIPLE, *_FURTHER[field], *("status", "cue") * status
    yield ",".join(columns) + "\n"
    for id, document in numbered(documents):
        rows = [*rows_of(document, id, field, negative)]
        for _ in range(len(document.relations) - len(rows) if field == "relations" else 0):
            report.note("a pair with the label for no relation has no row", document.where)
        shown = [row for row in rows if status or "status" not in row]
        for _ in range(len(rows) - len(shown)):
            report.note("a denied or hedged relation has no row; --status adds it", document.where)
        yield guarded_rows(map(row.get, columns) for row in shown)
