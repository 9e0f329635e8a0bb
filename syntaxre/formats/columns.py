"""What the CoNLL family shares: one word a line, and blank lines between sentences."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from syntaxre import limits
from syntaxre.errors import InputError
from syntaxre.formats.files import File, Line
from syntaxre.formats.report import Report
from syntaxre.formats.values import frame
from syntaxre.text.annotations import Frame, Relation, Span

_METADATA = re.compile(r"#\s*([\w.]+)\s*=\s*(.*)")
_BRACKETS = re.compile(r"((?:\([^\s()*]++)*)\*?((?:[^\s()*]*\))*)")
_ANNOTATION_KEY = re.compile(r"(?i)(?!relations$).*(relation|entit|span|triple|label|event).*")
_LINK = re.compile(r"(\d{1,9});(\d{1,9});(\d{1,9});(\d{1,9});(.+)")
_SPACES = re.compile(r"[ \t]+")
TITLE_LINES = 10


class Row(NamedTuple):
    where: str
    cells: list[str]


class Block(NamedTuple):
    """A sentence, and the ``# key = value`` comments above it."""

    rows: list[Row]
    metadata: dict[str, str]

    @property
    def where(self) -> str:
        return self.rows[0].where

    def table(self, at_least: int) -> list[list[str]]:
        """The columns, of which every row must have equally many."""
        width = max(len(self.rows[0].cells), at_least)
        for where, cells in self.rows:
            if len(cells) != width:
                raise InputError(
                    f"expected {width} columns, got {len(cells)}: {' '.join(cells)!r:.80}; mend "
                    "the line, which may have a blank cell, and put a blank line between sentences",
                    where,
                )
        return [list(column) for column in zip(*(row.cells for row in self.rows), strict=True)]


def split_spaces(text: str) -> list[str]:
    return _SPACES.split(text.strip(" \t"))


def split_tabs(text: str) -> list[str]:
    """Split at tabs, so that a word can hold a space; in a line without any, at spaces."""
    if "\t" not in text.strip():
        return split_spaces(text)
    return [cell.strip(" ") or cell for cell in text.strip(" \t").split("\t") if cell]


def split_cells(text: str) -> list[str]:
    """Split at tabs, keeping the empty cells inside; in a line without any, at runs of spaces."""
    text = unquoted(text).strip(" \t")
    return [cell.strip(" ") for cell in re.split("\t" if "\t" in text else " {2,}", text)]


def unquoted(text: str) -> str:
    """A row of ids without the quotes of a table's writer, which its first cell gives away."""
    if text.startswith('"'):
        with suppress(csv.Error):
            return "\t".join(next(csv.reader([text], delimiter="\t", strict=True)))
    return text


def blocks(
    file: File,
    lines: Iterable[Line],
    split: Callable[[str], list[str]],
    is_comment: Callable[[str], bool] = lambda text: text.lstrip().startswith("#"),
) -> Iterator[Block]:
    """The sentences, without those that lost a line to a fault."""
    block, whole, last = Block([], {}), True, 0
    for number, text in lines:
        whole, last = whole and last in (0, number - 1), number
        if is_comment(text):
            if match := _METADATA.match(text.strip()):
                block.metadata[match[1]] = match[2]
                if _ANNOTATION_KEY.fullmatch(match[1]):
                    file.report.note(f"the comment {match[1]!r:.40} was left out", file.at(number))
        elif not text.strip() or not any(cells := split(text)):
            if block.rows and whole:
                yield block
            if block.rows or not whole:
                block, whole = Block([], {}), True
        elif whole:
            block.rows.append(Row(file.at(number), cells))
            if len(block.rows) > limits.DOCUMENT_WORDS:
                whole = False
                with file.report.guard(block.where):
                    raise InputError(
                        f"the sentence is over the limit of {limits.DOCUMENT_WORDS:,} words; put "
                        "a blank line between sentences"
                    )
    if block.rows and whole:
        yield block


def after_title(
    file: File, is_content: Callable[[str], object], *, ends: bool = False
) -> Iterator[Line]:
    """The lines from the first that is content, if only a few stand above it."""
    titled = any(map(is_content, file.head[:TITLE_LINES]))
    lines = file.lines(ends=ends)
    for line in lines if titled else ():
        if is_content(line.text.rstrip("\r\n")):
            yield line
            break
        if line.text.strip():
            file.report.note("a line above the data was left out", file.at(line.number))
    yield from lines


def commented_relations(block: Block, entities: list[Span]) -> list[Relation]:
    """flair's ``# relations = 1;2;4;4;label|...``. Their ends are added to ``entities`` if new."""
    index = {(span.start, span.end): i for i, span in enumerate(entities)}

    def entity(first: str, last: str) -> int:
        bounds = int(first) - 1, int(last)
        if index.setdefault(bounds, len(entities)) == len(entities):
            entities.append(Span(*bounds))
        return index[bounds]

    relations = []
    for text in filter(None, map(str.strip, block.metadata.get("relations", "").split("|"))):
        if not (match := _LINK.fullmatch(text)):
            raise InputError(
                f"the relation {text!r:.40} must be written as first;last;first;last;label, "
                "counting words from 1"
            )
        head, tail = entity(match[1], match[2]), entity(match[3], match[4])
        relations.append(Relation(head, tail, match[5]))
    return relations


def note_unread(name: str, column: Iterable[str], block: Block, report: Report) -> None:
    """Name a column that is not read, if it holds anything."""
    if not {*column} <= {"_", "-", "*", "O", ""}:
        report.note(f"{name} was left out", block.where)


def bracketed_spans(block: Block, column: Sequence[str]) -> list[Span]:
    """The spans of a column such as ``(A0*``, ``*)``, ``(V*)``."""
    spans, opened = [], []
    for word, cell in enumerate(column):
        if cell == "*":
            continue
        match = _BRACKETS.fullmatch(cell)
        if match:
            opened += [(word, name) for name in match[1].split("(")[1:]]
        if not match or match[2].count(")") > len(opened):
            raise InputError(
                f"{cell!r:.40} does not fit here; a span is written (LABEL* ... *)",
                block.rows[word].where,
            )
        for _ in range(match[2].count(")")):
            start, name = opened.pop()
            spans.append(Span(start, word + 1, name))
    if opened:
        start, name = opened[-1]
        raise InputError(f"the span ({name} never closes; add *)", block.rows[start].where)
    return sorted(spans, key=lambda span: (span.start, -span.end))


def bracketed_frames(
    block: Block,
    targets: Sequence[str],
    columns: Sequence[Sequence[str]],
    senses: Sequence[str] = (),
) -> list[Frame]:
    """One frame for each word whose target is not ``-``, from the columns in the same order."""
    predicates = [word for word, target in enumerate(targets) if target != "-"]
    check_predicates(predicates, columns)
    return [
        frame(predicate, bracketed_spans(block, column), senses[predicate] if senses else None)
        for predicate, column in zip(predicates, columns, strict=True)
    ]


def check_predicates(predicates: Sequence[int], columns: Sequence[Sequence[str]]) -> None:
    if len(predicates) != len(columns):
        raise InputError(
            f"{len(predicates)} predicates have {len(columns)} argument columns; give one each"
        )
