"""A word and its entity tag on each line, in BIO, IOB1, BIOES or BILOU."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from syntaxre.errors import InputError
from syntaxre.formats.columns import after_title, blocks, split_tabs
from syntaxre.formats.files import File
from syntaxre.formats.values import sentence
from syntaxre.text.bio import tags_to_spans
from syntaxre.text.document import Document

_TAG = re.compile(r"O|[BIESLU]-\S.*")
_HEADER = re.compile(r"(?i)(ner|bio|iob2?|entity)?[ _-]?(tags?|labels?)?")


class _Layout(NamedTuple):
    split: Callable[[str], list[str]]
    width: int
    word: int
    tag: int
    other_tags: bool

    def fits(self, line: str) -> bool:
        cells = self.split(line)
        return len(cells) == self.width and bool(_TAG.fullmatch(cells[self.tag]))

    def is_comment(self, line: str) -> bool:
        # Without an index before it, a word can start with # too.
        hashed = line.startswith("#") and (self.word > 0 or not self.fits(line))
        return hashed or line.startswith("-DOCSTART-")

    def is_content(self, line: str) -> bool:
        cells = self.split(line)
        row = len(cells) == self.width and not _HEADER.fullmatch(cells[self.tag])
        return row or self.is_comment(line) or any(map(_TAG.fullmatch, cells[1:]))


def matches(file: File) -> bool:
    return _layout(file) is not None


def read(file: File) -> Iterator[Document]:
    if not file.head:
        return
    if (layout := _layout(file)) is None:
        raise InputError(
            "found no column of tags; write a word and its tag (O, B-PER, I-PER) on each line",
            file.at(1),
        )
    if layout.other_tags:
        file.report.note(f"of several tag columns, column {layout.tag + 1} was read", file.name)
    longest = count = 0
    for block in blocks(
        file, after_title(file, layout.is_content), layout.split, layout.is_comment
    ):
        longest, count = max(longest, len(block.rows)), count + 1
        with file.report.guard(block.where):
            for where, cells in block.rows:
                if len(cells) != layout.width or not _TAG.fullmatch(cells[layout.tag]):
                    raise InputError(
                        f"expected {layout.width} columns with O, or B-, I-, E- or S- and a label, "
                        f"in column {layout.tag + 1}; got {' '.join(cells)!r:.80}",
                        where,
                    )
            columns = block.table(layout.width)
            yield sentence(
                columns[layout.word],
                entities=tags_to_spans(columns[layout.tag]),
                text=block.metadata.get("text"),
                id=block.metadata.get("sent_id"),
                source=block.where,
            )
    if longest == 1 and count > 2:
        file.report.note(
            "every sentence has one word; is each line followed by a blank?", file.name
        )


def _split_at(delimiter: str, line: str) -> list[str]:
    with suppress(csv.Error):
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, strict=True))]
    return line.split(delimiter)


def _layout(file: File) -> _Layout | None:
    lines = [line for line in file.head if not line.startswith(("#", "-DOCSTART-"))] or file.head
    splits: list[Callable[[str], list[str]]] = [split_tabs, *(partial(_split_at, d) for d in ",;")]
    for split in splits if lines else ():
        rows = [*map(split, lines)]
        [(width, _)] = Counter(map(len, rows)).most_common(1)
        rows = [row for row in rows if len(row) == width]
        # Ten columns or more belong to a treebank, or to prose that happens to line up.
        tags = [
            i
            for i in range(1, width if width < 10 else 0)
            if 2 * sum(bool(_TAG.fullmatch(row[i])) for row in rows) > len(lines)
        ]
        prose = len(lines) < 3 and width > 2 and "\t" not in lines[0]
        if tags and not prose:
            indexed = tags[0] > 1 and 2 * sum(row[0].isdigit() for row in rows) > len(rows)
            # CoNLL-2003 has chunks before entities; indexed files have the outer entities first.
            return _Layout(split, width, int(indexed), tags[0 if indexed else -1], len(tags) > 1)
    return None
