"""The table of the CSV writer, parted by tabs."""

from collections.abc import Iterable, Iterator

from syntaxre.formats.report import Report
from syntaxre.formats.writers import csv
from syntaxre.text.document import Document

SUFFIXES = (".tsv",)


def texts(documents: Iterable[Document], report: Report) -> Iterator[str]:
    return csv.texts(documents, report, "\t")
