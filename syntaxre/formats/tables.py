"""The rows of any table as records: CSV, a sheet, Parquet or a DataFrame."""

import json
import re
from ast import literal_eval
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest

from syntaxre.errors import InputError
from syntaxre.formats import word_rows
from syntaxre.formats.files import check_size
from syntaxre.formats.records import label_studio, pairs
from syntaxre.formats.report import Report
from syntaxre.text.annotations import Json
from syntaxre.text.raw.markup import has_pair

_ROLES = {
    **dict.fromkeys(["text", "texts", "sentence", "sentences", "sent", "markedtext"], "text"),
    **dict.fromkeys(["label", "labels", "relation", "relationtype", "rel", "class"], "label"),
    **dict.fromkeys(["id", "idx", "sentid", "sentenceid", "docid"], "id"),
}
_LISTED = re.compile(r"(?i)tokens|words|(ner[ _]?)?(tags|labels)")
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\d++"""
_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM})[\s,]*+)++\]")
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
    labelled, rows = "label" in map(role, names), iter(rows)
    if columns := word_rows.columns_of(names):
        listed = ((where, [*map(cell_value, cells)]) for where, cells in rows)
        first = [*islice(listed, 1)]
        words = [
            _parsed(names[columns.word], cell)
            for _, cells in first
            for cell in cells[columns.word :][:1]
        ]
        if not any(isinstance(word, list) for word in words):
            yield from word_rows.records(names, columns, chain(first, listed), report)
            return
        rows = chain(first, listed)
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
    for number, (name, cell) in enumerate(zip_longest(names, map(cell_value, cells)), 1):
        name = (name or "").strip() or f"column {number}"
        name = "ner_tags" if is_listed(name) and name.lower().startswith("ner") else name
        if isinstance(cell, str):
            check_size(len(cell), "cell", None)
        # Offsets count a text's leading spaces.
        if isinstance(cell, str) and (role(name) != "text" or has_pair(cell)):
            cell = _parsed(name, cell.strip())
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


def is_listed(name: str) -> bool:
    """Whether a column's name is that of a sentence's words, or of their tags."""
    return bool(_LISTED.fullmatch(name.strip()))


def is_of_words(names: Sequence[str]) -> bool:
    """A word in each row beside its sentence's id, or a sentence's words as a list in a cell."""
    return bool(word_rows.columns_of(names)) or sum(map(is_listed, names)) > 1


def _parsed(name: str, cell: Json) -> Json:
    """A cell's JSON, or its list as Python prints one, or as numpy does, without commas."""
    if not isinstance(cell, str):
        return cell
    with suppress(ValueError, RecursionError):
        if holds_json(name, cell):
            return json.loads(cell)
    if is_listed(name) and _LIST.fullmatch(cell):
        with suppress(SyntaxError, ValueError):
            return [*map(literal_eval, re.findall(_ITEM, cell))]
    return cell


def holds_json(name: str, cell: str) -> bool:
    return name.strip().lower() == "meta" or (
        role(name) != "text" and bool(_ANNOTATIONS.match(cell))
    )


def cell_value(value: object) -> Json:
    """A cell in Python's own types. pandas has several kinds of missing, and floats for ints."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [*map(cell_value, value)]
    if isinstance(value, Mapping):
        return {key: cell_value(item) for key, item in value.items()}
    if type(value).__name__ in ("NAType", "NaTType") or value != value:
        return None
    return int(value) if isinstance(value, float) and value.is_integer() else value
