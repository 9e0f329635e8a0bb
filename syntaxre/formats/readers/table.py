"""CSV and TSV: a column of marked text, and optionally a label and an id."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from syntaxre import limits
from syntaxre.errors import InputError
from syntaxre.formats.columns import TITLE_LINES, after_title
from syntaxre.formats.files import File
from syntaxre.formats.records.rows import marked
from syntaxre.text.document import Document
from syntaxre.text.markup import MARKER

_ALIGNED = "  "  # runs of spaces, where tabs were
_DELIMITERS = ("\t", ",", ";", "|", _ALIGNED)
_ROLES = {
    **dict.fromkeys(["text", "texts", "sentence", "sentences", "sent", "markedtext"], "text"),
    **dict.fromkeys(["label", "labels", "relation", "relationtype", "rel", "class"], "label"),
    **dict.fromkeys(["id", "idx", "sentid", "sentenceid", "docid"], "id"),
}


class _Layout(NamedTuple):
    delimiter: str
    names: list[str]
    header: str | None = None


def matches(file: File) -> bool:
    return _layout(file) is not None


def read(file: File) -> Iterator[Document]:
    if not file.head:
        return
    if (layout := _layout(file)) is None:
        raise InputError(
            "found no text column; start the table with a header such as id,text,label, and mark "
            "the entities in the text as <e1>...</e1> and <e2>...</e2>",
            file.at(1),
        )
    roles = [*map(_role, layout.names)]
    for role in ("text", "label", "id"):
        if roles.count(role) > 1:
            raise InputError(f"several of {layout.names} could be the {role}; keep one", file.at(1))
    if unknown := [name for name in layout.names if name and not _role(name)]:
        file.report.note(f"the columns {unknown!r:.200} were left out", file.name)
    if layout.header is None:
        file.report.note(f"with no header, the columns were read as {layout.names}", file.name)
    lines = after_title(file, layout.header.__eq__ if layout.header else MARKER.search)
    for number, line in lines:
        with file.report.guard(file.at(number)) as where:
            if line.startswith("#") and line != layout.header and not MARKER.search(line):
                file.report.note("a comment line was left out", where)
                continue
            cells = _split(line, layout.delimiter, (more.text for more in lines))
            if not any(cells) or (layout.header and cells == layout.names):
                continue
            if any(cells[len(roles) :]) or (
                len(cells) < len(roles) and layout.delimiter == _ALIGNED
            ):
                raise InputError(
                    f"expected {len(roles)} cells, got {len(cells)}; part them by the same "
                    "delimiter throughout, and quote a cell that holds it"
                )
            row = {role: cell for role, cell in zip(roles, cells, strict=False) if cell}
            if "text" not in row:
                raise InputError("the row has no text; fill it in, or remove the row")
            if "label" in roles and "label" not in row:
                file.report.note("a row has no label", where)
            yield marked(row["text"], row.get("label"), row.get("id"), where)


def _role(name: str) -> str | None:
    return _ROLES.get(re.sub(r"[\W_]", "", name).lower())


def _split(line: str, delimiter: str, more: Iterable[str] = ()) -> list[str]:
    """The cells of a row, which goes on in ``more`` lines while a quote is open."""
    if delimiter == _ALIGNED:
        line, delimiter = re.sub(r" {2,}", "\t", line.strip()), "\t"
    if '"' not in line:
        return [cell.strip() for cell in line.split(delimiter)]
    # TSV is often written without quoting, and then a quote in the text is only a character.
    plain = line.split("\t") if delimiter == "\t" else []
    literal = len(plain) > 1 and any('"' in c and len(MARKER.findall(c)) == 4 for c in plain)
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    texts = (text + "\n" for text in chain([line], () if literal else more))
    try:
        cells = next(csv.reader(texts, delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:
        if not literal:
            raise InputError(
                'the quotes do not pair up; quote the whole cell, and write "" for a quote in it'
            ) from None
        cells = plain
    return [cell.strip() for cell in cells]


def _cells(line: str, delimiter: str) -> list[str]:
    """The cells of a line that may be no row at all."""
    try:
        return _split(line, delimiter)
    except InputError:
        return [line]


def _layout(file: File) -> _Layout | None:
    named = file.suffix in (".csv", ".tsv")
    data = [line for line in file.head if MARKER.search(line)]
    for line in file.head[:TITLE_LINES]:
        if MARKER.search(line):
            break
        for delimiter in _DELIMITERS:
            names = _cells(line, delimiter)
            roles = {*map(_role, names)}
            if "text" in roles and len(names) > 1 and (named or data or roles & {"label", "id"}):
                return _Layout(delimiter, names, line)
        if named and _role(line) == "text":
            return _Layout("\t" if file.suffix == ".tsv" else ",", [line.strip(' "')], line)
        if data and len(names := line.split()) > 1 and all(map(_role, names)):
            return _Layout(_ALIGNED, names, line)
    for delimiter in _DELIMITERS:
        shapes = [_guess_names(line, delimiter, named or delimiter == "\t") for line in data]
        names = max(shapes, key=shapes.count, default=[])
        if names and 2 * shapes.count(names) > len(shapes):
            return _Layout(delimiter, names)
    return None


def _guess_names(line: str, delimiter: str, surely_table: bool) -> list[str]:
    """The columns of a row without a header: text and label in either order, after any id."""
    row = [cell for cell in _cells(line, delimiter) if cell]
    names = ["text" if MARKER.search(cell) else "label" for cell in row]
    if len(names) == 3 and names[0] == "label":
        names[0] = "id"
    if sorted(names) not in (["label", "text"], ["id", "label", "text"]):
        return []
    # Prose has commas too, but does not end on a bare word that touches one.
    ending = re.escape(delimiter) + r'("[^"]+"|[^\W\d][^\s,;|]*[\w)])$'
    plain = names[-1] == "label" and re.search(ending, line.rstrip()[-200:])
    return names if surely_table or plain else []
