"""PropBank's release: eight columns, the last a roleset, then a column for each roleset."""

import re
from collections.abc import Iterator, Sequence

from syntaxre.formats.columns import Block, after_title, blocks, bracketed_frames, split_spaces
from syntaxre.formats.files import File
from syntaxre.formats.values import sentence
from syntaxre.text.document import Document

_WORD, _ROLESET = 3, 7
_ROW = re.compile(r"\s*\S+\s+\d+\s+\d+\s+\S+\s+\S+\s+([^\s*]*\*\S*|-)\s+\S+\s+\S")


def matches(file: File) -> bool:
    rows = [split_spaces(line) for line in file.head if is_row(line)]
    # In the ninth column, CoNLL-2012 has a word sense.
    return 2 * sum(len(row) == 8 or "*" in "".join(row[8:9]) for row in rows) > len(file.head)


def read(file: File) -> Iterator[Document]:
    for block in sentences(file):
        with file.report.guard(block.where):
            table = block.table(_ROLESET + 1)
            note_masking(table[_WORD], file, block)
            yield sentence(
                table[_WORD],
                frames=bracketed_frames(
                    block, table[_ROLESET], table[_ROLESET + 1 :], rolesets(table)
                ),
                id=f"{table[0][0]}-{table[1][0]}",
                source=block.where,
            )


def rolesets(table: Sequence[Sequence[str]]) -> list[str]:
    """Each word's roleset. OntoNotes has its lemma and its number in two columns."""
    cells = zip(table[_ROLESET - 1], table[_ROLESET], strict=True)
    return [own if "." in own or own == "-" else f"{lemma}.{own}" for lemma, own in cells]


def is_row(line: str) -> bool:
    return bool(_ROW.match(line))


def sentences(file: File) -> Iterator[Block]:
    lines = after_title(file, lambda line: is_row(line) or "*" in line or line.startswith("#"))
    return blocks(file, lines, split_spaces)


def note_masking(words: Sequence[str], file: File, block: Block) -> None:
    if words[0] == "[WORD]":
        file.report.note(
            "the words are masked as [WORD]; fill them in before training", block.where
        )
