"""A table of the facts alone: `to_records` of relations and frames, without the text."""

from collections.abc import Iterable, Iterator

from syntaxre.formats.cells import guarded_rows
from syntaxre.formats.report import Report
from syntaxre.formats.writers.csv import ENCODING as ENCODING
from syntaxre.text.document import Document
from syntaxre.text.records import TRIPLE, rows_of


def texts(documents: Iterable[Document], report: Report) -> Iterator[str]:
    yield ",".join(TRIPLE) + "\n"
    for number, document in enumerate(documents, 1):
        relations = [*rows_of(document, number, "relations")]
        for _ in range(len(document.relations) - len(relations)):
            report.note("a pair with the label for no relation has no row", document.where)
        rows = *relations, *rows_of(document, number, "frames")
        yield guarded_rows(row.values() for row in rows)
