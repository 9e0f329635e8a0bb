"""Excel workbooks: every sheet that has a header with a text column."""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from syntaxre.errors import InputError
from syntaxre.formats import records, tables
from syntaxre.formats.columns import TITLE_LINES
from syntaxre.formats.extras import require
from syntaxre.formats.files import File, check_unpacked
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

BINARY = True
SUFFIXES = (".xlsx",)
_PARTS = re.compile(rb"\[Content_Types\]|_rels/|docProps/|xl/")


def matches(file: File) -> bool:
    is_zip = file.magic.startswith(b"PK\x03\x04")
    return is_zip and (file.suffix == ".xlsx" or bool(_PARTS.match(file.magic, 30)))


def read(file: File) -> Iterator[Document]:
    return records.read_all(_records(file), None, file.report)


def _records(file: File) -> Iterator[tuple[str, Json]]:
    found = False
    for title, rows in _sheets(file):
        filled = ((f"{file.name}[{title}]:{n}", row) for n, row in enumerate(rows, 1) if any(row))
        above = []
        for where, names in islice(filled, TITLE_LINES):
            if "text" in map(tables.role, names):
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

    with _explained(), warnings.catch_warnings(action="ignore"):  # about styles and the like
        stream = file.seekable()
        with zipfile.ZipFile(stream) as archive:
            check_unpacked(sum(part.file_size for part in archive.infolist()), file.name)
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            file.report.note(f"the hidden sheet {sheet.title!r} was left out", file.name)
            continue
        sheet.reset_dimensions()  # some programs state a wrong size
        yield sheet.title, _texts(sheet.iter_rows(values_only=True))


def _texts(rows: Iterable[Sequence[object]]) -> Iterator[list[str]]:
    from openpyxl.utils.escape import unescape

    with _explained():
        for row in rows:
            yield ["" if cell is None else unescape(str(cell)) for cell in row]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile and its XML parser raise
        raise InputError(
            f"this is no readable workbook ({error!s:.80}); save it again as xlsx or CSV"
        ) from None
