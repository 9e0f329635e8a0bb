"""A table with a row for each relation, and for each entity or document that has none."""

from collections.abc import Iterable, Iterator

from syntaxre.formats.cells import guarded_rows
from syntaxre.formats.report import Report
from syntaxre.formats.writers import parts
from syntaxre.text.document import Document
from syntaxre.text.records import numbered

SUFFIXES = (".csv",)
ENCODING = "utf-8-sig"  # without the mark, Excel assumes the system's code page
_REPEATED_TEXT = 2000
_HEADER = [
    *("id", "text"),
    *(f"{side}{part}" for side in ("head", "tail") for part in ("", "_type", "_start", "_end")),
    *("label", "score", "meta"),
]


def texts(documents: Iterable[Document], report: Report, delimiter: str = ",") -> Iterator[str]:
    yield delimiter.join(_HEADER) + "\n"
    for id, document in numbered(documents):
        parts.note_scores(document, report)
        yield guarded_rows(_rows(parts.over_text(document, report), id), delimiter)


def _rows(document: Document, id: str) -> Iterator[list[object]]:
    sides = [[document.span_text(e), e.label, *document.char_span(e)] for e in document.entities]
    rows: list[list[object]] = [
        [*sides[link.head], *sides[link.tail], link.label, parts.score(link)]
        for link in document.relations
    ]
    linked = {end for link in document.relations for end in (link.head, link.tail)}
    rows += [
        [*sides[i], *[None] * 5, parts.score(entity)]
        for i, entity in enumerate(document.entities)
        if i not in linked
    ]
    text = document.text or ""
    meta = parts.json_line(document.meta).strip() if document.meta else ""
    for row in rows or [[None] * 10]:
        yield [id, text, *row, meta]
        if len(text) + len(meta) > _REPEATED_TEXT:  # or the table would grow with their product
            text = meta = ""
