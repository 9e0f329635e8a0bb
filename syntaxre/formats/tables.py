"""The rows of any table as records: CSV, a sheet, Parquet or a DataFrame."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest

from syntaxre.errors import InputError
from syntaxre.formats.files import check_size
from syntaxre.formats.records import label_studio, pairs
from syntaxre.formats.report import Report
from syntaxre.text.annotations import Json
from syntaxre.text.markup import has_pair

_ROLES = {
    **dict.fromkeys(["text", "texts", "sentence", "sentences", "sent", "markedtext"], "text"),
    **dict.fromkeys(["label", "labels", "relation", "relationtype", "rel", "class"], "label"),
    **dict.fromkeys(["id", "idx", "sentid", "sentenceid", "docid"], "id"),
}
_ANNOTATIONS = re.compile(r'\s*\[\s*(\{\s*"|\[\s*["\d]|\]\s*$)')


def role(name: str) -> str | None:
    """Whether a column holds the ``text``, the ``label`` or the ``id``."""
    return _ROLES.get(re.sub(r"[\W_]", "", name).lower())


def check_header(names: Sequence[str], where: str | None) -> None:
    roles = [*map(role, names)]
    for name in ("text", "label", "id"):
        if roles.count(name) > 1:
            raise InputError(f"several of {names} could be the {name}; keep one", where)


def records(
    header: Iterable[object], rows: Iterable[tuple[str, Iterable[object]]], report: Report
) -> Iterator[tuple[str, Json]]:
    """The rows that are not empty, each after its place."""
    names = [*map(str, header)]
    labelled = "label" in map(role, names)
    for where, cells in rows:
        with report.guard(where):
            row = record(names, cells)
            if labelled and "label" not in row and has_pair(str(row.get("text"))):
                report.note("a row has no label", where)
            if any(cell != "" for cell in row.values()):
                yield where, row


def record(names: Sequence[str], cells: Iterable[object]) -> dict[str, Json]:
    """A row with its JSON cells parsed, and the usual names for its columns."""
    row: dict[str, Json] = {}
    for number, (name, cell) in enumerate(zip_longest(names, map(_plain, cells)), 1):
        name = (name or "").strip() or f"column {number}"
        if isinstance(cell, str):
            check_size(len(cell), "cell", None)
        # Offsets count a text's leading spaces.
        if isinstance(cell, str) and (role(name) != "text" or has_pair(cell)):
            cell = cell.strip()
            with suppress(ValueError, RecursionError):
                cell = json.loads(cell) if holds_json(name, cell) else cell
        if cell not in (None, ""):
            if name in row:
                raise InputError(f"two columns are named {name!r:.40}; keep one")
            row[name] = cell
    if row and label_studio.FLAT_KEYS.issubset(names):
        return dict.fromkeys(label_studio.FLAT_KEYS, "") | row
    if any(isinstance(cell, list) for name, cell in row.items() if name.lower() != "meta"):
        return row  # a record of one of the JSON formats, whose keys are its own
    check_header([*row], None)
    row = {role(name) or name: cell for name, cell in row.items()}
    # Empty cells still show that the row is one of such a table.
    return (
        {"head_start": ""} | row if pairs.has_columns(names) and not pairs.has_columns(row) else row
    )


def holds_json(name: str, cell: str) -> bool:
    return name.strip().lower() == "meta" or (
        role(name) != "text" and bool(_ANNOTATIONS.match(cell))
    )


def _plain(value: object) -> Json:
    """A cell in Python's own types. pandas has several kinds of missing, and floats for ints."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if type(value).__name__ in ("NAType", "NaTType") or value != value:
        return None
    return int(value) if isinstance(value, float) and value.is_integer() else value
