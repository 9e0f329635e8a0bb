"""A user's table of names and the ids that they stand for."""

import csv
import os
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from syntaxre.errors import InputError
from syntaxre.formats.columns import TITLE_LINES, after_title
from syntaxre.formats.files import open_file
from syntaxre.formats.report import Report

_NAMES = ("alias", "synonym", "mention", "name", "text")
_IDS = ("id", "conceptid", "concept", "identifier")


def read_aliases(path: str | os.PathLike[str]) -> dict[str, str]:
    """The id of each alias in a CSV or TSV file."""
    report, found = Report(), dict[str, str]()
    with open_file(Path(path), report) as file:
        header = next((line for line in file.head[:TITLE_LINES] if _layout(line)), "")
        if not (layout := _layout(header)):
            raise InputError("found no header; start the table with the line alias,id", file.at(1))
        lines = after_title(file, header.__eq__, ends=True)
        for number, line in (own for own in lines if own.text.strip() != header.strip()):
            with report.guard(file.at(number)):
                rest = (more.text for more in lines)  # a quoted cell may go on there
                _add(found, _cells(chain([line], rest), layout[0]), *layout[1:])
        if not found:
            raise InputError("has no row under its header; list the aliases", file.at(1))
    report.warn()
    return found


def _add(found: dict[str, str], cells: list[str], width: int, name: int, id: int) -> None:
    cells += [""] * width
    if not any(cells):
        return
    if not (cells[name] and cells[id]) or any(cells[width:]):
        raise InputError("expected an alias and its id; quote a cell that holds the delimiter")
    if (earlier := found.setdefault(cells[name], cells[id])) != cells[id]:
        raise InputError(f"{cells[name]!r:.40} has the id {earlier!r:.40} already; keep one")


def _layout(line: str) -> tuple[str, int, int, int] | None:
    """If this is the header: the delimiter, the number of columns, and the two that are read."""
    for delimiter in "\t,;|":
        names = [re.sub(r"[\W_]", "", cell).lower() for cell in _cells([line], delimiter)]
        name, id = (
            next((names.index(k) for k in own if k in names), None) for own in (_NAMES, _IDS)
        )
        if name is not None and id is not None:
            return delimiter, len(names), name, id
    return None


def _cells(lines: Iterable[str], delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error as error:
        raise InputError(f"this row cannot be read ({error}); mend it") from None
    return [" ".join(cell.split()) for cell in cells]
