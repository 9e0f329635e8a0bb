"""CoNLL04's own columns: a row for each word or whole entity, then relations between rows."""

import re
from collections.abc import Iterator, Sequence

from syntaxre.errors import InputError
from syntaxre.formats.columns import Row, after_title, split_spaces
from syntaxre.formats.files import File
from syntaxre.formats.values import sentence
from syntaxre.text.annotations import Relation, Span
from syntaxre.text.document import Document

SUFFIXES = (".corp",)
_ROW = re.compile(r"\s*(\d+)\s+[^\W\d]\S*\s+(\d+)\s+\S+\s+\S+\s+\S+\s+\S+\s+\S+\s+O\s*$")
_LINK = re.compile(r"\s*\d+\s+\d+\s+\S+\s*$")


def matches(file: File) -> bool:
    rows = sum(bool(_ROW.match(line)) for line in file.head)
    return rows > 0 and 2 * (rows + sum(map(bool, map(_LINK.match, file.head)))) > len(file.head)


def read(file: File) -> Iterator[Document]:
    for rows in _sentences(file):
        with file.report.guard(rows[0].where):
            yield _document(rows)


def _sentences(file: File) -> Iterator[list[Row]]:
    # Copies differ in their blank lines and sentence numbers, but all count the rows from 0.
    rows: list[Row] = []
    for number, line in after_title(file, _ROW.match):
        cells = split_spaces(line)
        if rows and len(cells) > 3 and cells[2] == "0":
            yield rows
            rows = []
        if line.strip():
            rows.append(Row(file.at(number), cells))
    if rows:
        yield rows


def _document(rows: Sequence[Row]) -> Document:
    words: list[str] = []
    entities: list[Span] = []
    index: dict[str, int] = {}
    relations, count = [], 0
    for where, cells in rows:
        if len(cells) == 3:
            if cells[0] not in index or cells[1] not in index:
                raise InputError("the relation must name two rows that are entities", where)
            relations.append(Relation(index[cells[0]], index[cells[1]], cells[2]))
            continue
        if len(cells) != 9 or cells[2] != str(count):
            raise InputError(
                f"expected row {count} in 9 columns, or a relation such as 3 19 Live_In; got "
                f"{' '.join(cells)!r:.80}",
                where,
            )
        count, start, tag = count + 1, len(words), cells[1]
        parts = cells[5].split("/") if "/" in cells[4] else [cells[5]]
        words += [part.replace("COMMA", ",") for part in parts if part] or ["/"]
        if tag != "O":
            if tag.startswith("I-") and entities and entities[-1].end == start:
                start = entities.pop().start
            index[cells[2]] = len(entities)
            entities.append(Span(start, len(words), re.sub("^[BI]-", "", tag)))
    return sentence(
        words, entities=entities, relations=relations, id=rows[0].cells[0], source=rows[0].where
    )
