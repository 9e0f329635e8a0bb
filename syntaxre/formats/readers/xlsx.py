"""Excel workbooks: every sheet that has a header with a text column."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from syntaxre.errors import InputError
from syntaxre.formats import records, tables
from syntaxre.formats.columns import TITLE_LINES
from syntaxre.formats.extras import require
from syntaxre.formats.files import File, explained
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

BINARY = True
SUFFIXES = (".xlsx",)
_PARTS = re.compile(rb"\[Content_Types\]|_rels/|docProps/|xl/")
_UNREADABLE = "workbook", "save it again as xlsx or CSV"


def matches(file: File) -> bool:
    is_zip = file.magic.startswith(b"PK\x03\x04") and file.suffix != ".pptx"
    return is_zip and (file.suffix == ".xlsx" or bool(_PARTS.match(file.magic, 30)))


def read(file: File) -> Iterator[Document]:
    return records.read_all(_records(file), None, file.report)


def _records(file: File) -> Iterator[tuple[str, Json]]:
    found = False
    for title, rows in _sheets(file):
        filled = ((f"{file.name}[{title}]:{n}", row) for n, row in enumerate(rows, 1) if any(row))
        above = []
        for where, names in islice(filled, TITLE_LINES):
            if "text" in map(tables.role, names) or tables.is_of_words(names):
                break
            above.append(where)
        else:
            if above:
                file.report.note("a sheet with no text column was left out", above[0])
            continue
        found = True
        for where in above:
            file.report.note("a line above the data was left out", where)
        body = ((where, row) for where, row in filled if row != names)
        yield from tables.records(names, body, file.report)
    if not found:
        raise InputError(
            "found no text column; start a sheet with a header such as id, text, label"
        )


def _sheets(file: File) -> Iterator[tuple[str, Iterator[list[str]]]]:
    require("openpyxl", "tables")
    require("defusedxml", "tables")  # with it, openpyxl refuses XML entities
    import openpyxl

    with (
        explained(*_UNREADABLE),
        warnings.catch_warnings(action="ignore"),
    ):  # about styles and the like
        stream = file.zipped()
        values, formulas = (
            openpyxl.load_workbook(stream, read_only=True, data_only=cached, keep_links=False)
            for cached in (True, False)
        )
    for sheet, typed in zip(values.worksheets, formulas.worksheets, strict=True):
        if sheet.sheet_state != "visible":
            file.report.note(f"the hidden sheet {sheet.title!r} was left out", file.name)
            continue
        yield sheet.title, _texts(sheet, typed, file)


def _texts(sheet: Any, typed: Any, file: File) -> Iterator[list[str]]:
    """The rows of a sheet's values. ``typed`` is the same sheet with its formulas."""
    from openpyxl.utils.escape import unescape

    with explained(*_UNREADABLE):
        for own in (sheet, typed):
            own.reset_dimensions()  # some programs state a wrong size
        for number, (row, written) in enumerate(zip(sheet.rows, typed.rows, strict=True), 1):
            texts = []
            with file.report.guard(f"{file.name}[{sheet.title}]:{number}"):
                for cell, source in zip(row, written, strict=True):
                    # A formula whose value is empty text has the type of text.
                    if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                        raise InputError(
                            f"the formula in {source.coordinate} has no stored value; open the "
                            "workbook in a spreadsheet program, and save it again"
                        )
                texts = ["" if cell.value is None else unescape(str(cell.value)) for cell in row]
            yield texts
