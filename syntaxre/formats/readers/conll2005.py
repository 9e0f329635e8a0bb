"""CoNLL-2005: a word, syntax columns, the target verb or ``-``, and a column for each target."""

import re
from collections.abc import Iterator

from syntaxre.errors import InputError
from syntaxre.formats.columns import (
    after_title,
    blocks,
    bracketed_frames,
    note_unread,
    split_spaces,
)
from syntaxre.formats.files import File
from syntaxre.formats.values import sentence
from syntaxre.text.document import Document

_ENTITY = re.compile(r"[(BI]-?(PER|LOC|ORG|MISC)\b")
_SENSE = re.compile(r"\d\d|XX")
_ENDING = re.compile(r"(?:^|\s)-$|\s(?:\([^\s()*]+)*\*(?:[^\s()*]*\))*$")


def matches(file: File) -> bool:
    rows = [*map(_is_row, file.head)]
    mostly_rows = sum(rows) > max(len(rows) / 2, 1)
    return mostly_rows and (all(rows) or any("(V*" in line for line in file.head))


def read(file: File) -> Iterator[Document]:
    def is_comment(line: str) -> bool:
        return line.startswith("#") and not _is_row(line)

    lines = after_title(file, lambda line: _is_row(line) or "*" in line)
    for block in blocks(file, lines, split_spaces, is_comment):
        with file.report.guard(block.where):
            columns = block.table(1)
            target = len(columns) - 1
            while target and any("*" in cell for cell in columns[target]):
                target -= 1
            if not target:
                raise InputError(
                    "expected the words, then the target verbs, then the arguments; join a props "
                    "file to its words first, as in: paste words props"
                )
            frames = bracketed_frames(
                block, columns[target], columns[target + 1 :], _senses(columns, target)
            )
            for column in columns[1:target]:
                names = filter(_ENTITY.match, column)
                note_unread("the column of named entities", names, block, file.report)
            yield sentence(columns[0], frames=frames, source=block.where)


def _senses(columns: list[list[str]], target: int) -> list[str]:
    """The corpus has each target's sense number in the column before it."""
    cells = [*zip(columns[target], columns[target - 1], strict=True)]
    numbered = all(_SENSE.fullmatch(number) for verb, number in cells if verb != "-")
    return [f"{verb}.{number}" for verb, number in cells] if numbered and target > 1 else []


def _is_row(line: str) -> bool:
    return bool(_ENDING.search(line.rstrip()[-200:]))
