"""A word and its entity tag on each line, in BIO, IOB1, BIOES, BMES or BILOU, or with no prefix."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate, groupby, pairwise, takewhile
from typing import NamedTuple

from syntaxre.errors import InputError
from syntaxre.formats.columns import (
    Block,
    after_title,
    blocks,
    commented_relations,
    note_unread,
    split_tabs,
)
from syntaxre.formats.files import File
from syntaxre.formats.readers import table
from syntaxre.formats.values import sentence
from syntaxre.text.bio import BARE_TAG, tags_to_spans
from syntaxre.text.document import Document

SUFFIXES = (".bio", ".conll", ".iob", ".iob2")
_POINTER = re.compile(r"\d+\b|[\[(].*\w|[BI]-")
_INDEX = re.compile(r"(?i)((sentence\W*)?\d+)?")  # a sentence's may be only beside its first word
_TAG = re.compile(r"O|[BIESLUM]-\S.*")
_HEADER = re.compile(r"(?i)(ner|bio|iob2?|entity)?[ _-]?(tags?|labels?)?")


class _Layout(NamedTuple):
    split: Callable[[str], list[str]]
    width: int
    word: int
    tag: int
    tags: list[int]
    tabbed: bool
    sentence: int = 0  # the column that may count sentences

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
        row = row and ("\t" in line or not self.tabbed)  # a title may have as many words
        return row or self.is_comment(line) or any(map(_TAG.fullmatch, cells[1:]))


def matches(file: File) -> bool:
    return layout_of(file) is not None and not table.has_word_columns(file)


def read(file: File, *, nested: bool = False) -> Iterator[Document]:
    if not file.head:
        return
    if (layout := layout_of(file)) is None:
        raise InputError(
            "found no column of tags; write a word and its tag (O, B-PER, I-PER) on each line",
            file.at(1),
        )
    levels = layout.tags if nested else [layout.tag]
    if len(levels) < len(layout.tags):
        file.report.note(
            f"of several tag columns, column {layout.tag + 1} was read and the others were left "
            "out; the format conll-nested reads them all as entities",
            file.name,
        )
    longest = count = 0
    bare = _has_bare_tags(file, layout)
    found = blocks(file, after_title(file, layout.is_content), layout.split, layout.is_comment)
    for block in (part for whole in found for part in _sentences(whole, layout)):
        longest, count = max(longest, len(block.rows)), count + 1
        with file.report.guard(block.where):
            for where, cells in block.rows:
                if _lacks_word(cells, layout):
                    raise InputError("the word is blank; write it out, or remove the line", where)
                if bare and len(cells) == layout.width and BARE_TAG.fullmatch(cells[layout.tag]):
                    cells[layout.tag] = f"I-{cells[layout.tag]}"  # a run of one label is one span
                if len(cells) != layout.width or not _TAG.fullmatch(cells[layout.tag]):
                    raise InputError(
                        f"expected {layout.width} columns with O, or B-, I-, E- or S- and a label, "
                        f"in column {layout.tag + 1}; got {' '.join(cells)!r:.80}",
                        where,
                    )
            columns = block.table(layout.width)
            _note_pointers(columns, layout, block, file)
            entities = [span for level in levels for span in tags_to_spans(columns[level])]
            yield sentence(
                columns[layout.word],
                relations=commented_relations(block, entities),
                entities=entities,
                text=block.metadata.get("text"),
                id=block.metadata.get("sent_id"),
                source=block.where,
            )
    if longest == 1 and count > 2:
        file.report.note(
            "every sentence has one word; if every line is followed by a blank one, remove those",
            file.name,
        )


def _sentences(block: Block, layout: _Layout) -> list[Block]:
    """``block``, parted at each new number if the first column counts sentences and not words."""
    firsts = [row.cells[min(layout.sentence, len(row.cells) - 1)] for row in block.rows]
    numbers: Iterator[str] = accumulate(firsts, lambda last, own: own or last)
    groups = [[*rows] for _, rows in groupby(block.rows, lambda _: next(numbers))]
    if layout.word and len(groups) > 1 and 2 * len(groups) <= len(block.rows):
        return [Block(rows, {}) for rows in groups]
    return [block]


def _has_bare_tags(file: File, layout: _Layout) -> bool:
    tags = (
        cells[layout.tag] for cells in map(layout.split, file.head) if len(cells) == layout.width
    )
    return not any(tag != "O" and _TAG.fullmatch(tag) for tag in tags)


def _lacks_word(cells: list[str], layout: _Layout) -> bool:
    if len(cells) == layout.width:
        return not cells[layout.word]
    return len(cells) == layout.width - 1 == layout.word + 1 and bool(_TAG.fullmatch(cells[-1]))


def _note_pointers(columns: list[list[str]], layout: _Layout, block: Block, file: File) -> None:
    """Numbers or lists beside the tags are likely heads or relations, unlike parts of speech."""
    for i in range(layout.word + 1, layout.width):
        if i not in layout.tags:
            name = f"column {i + 1}, which looks like annotation,"
            note_unread(name, filter(_POINTER.match, columns[i]), block, file.report)


def _split_at(delimiter: str, line: str) -> list[str]:
    with suppress(csv.Error):
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, strict=True))]
    return line.split(delimiter)


def _are_tags(column: list[str], lines: int) -> bool:
    """Most are tags; or labels with no prefix, among which a good share is ``O``."""
    tagged, bare = (sum(bool(form.fullmatch(cell)) for cell in column) for form in (_TAG, BARE_TAG))
    return 2 * tagged > lines or (
        4 * column.count("O") > lines and 10 * (tagged + bare) > 7 * lines
    )


def layout_of(file: File) -> _Layout | None:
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
            if _are_tags([row[i] for row in rows], len(lines))
        ]
        prose = len(lines) < 3 and width > 2 and "\t" not in lines[0]
        if tags and not prose:
            # The word follows the columns that count: pandas' index, or a sentence's number.
            counting = (
                2 * sum(bool(_INDEX.fullmatch(row[i])) for row in rows) > len(rows)
                for i in range(tags[0] - 1)
            )
            word = len([*takewhile(bool, counting)])
            repeats = [
                sum(a[i] == b[i] or not b[i] for a, b in pairwise(rows)) for i in range(word)
            ]
            numbers = repeats.index(max(repeats)) if repeats else 0
            tabbed = 2 * sum("\t" in line for line in lines) > len(lines)
            # CoNLL-2003 has chunks before entities; indexed files have the outer entities first.
            return _Layout(split, width, word, tags[0 if word else -1], tags, tabbed, numbers)
    return None
