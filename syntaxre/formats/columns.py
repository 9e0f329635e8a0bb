"""What the CoNLL family shares: one word a line, and blank lines between sentences."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from syntaxre import limits
from syntaxre.errors import InputError
from syntaxre.formats.files import File, Line
from syntaxre.formats.values import frame
from syntaxre.text.annotations import Frame, Span

_METADATA = re.compile(r"#\s*([\w.]+)\s*=\s*(.*)")
_BRACKETS = re.compile(r"((?:\([^\s()*]++)*)\*?((?:[^\s()*]*\))*)")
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
                    "the line, and part sentences by a blank line",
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


def blocks(
    file: File,
    lines: Iterable[Line],
    split: Callable[[str], list[str]],
    is_comment: Callable[[str], bool] = lambda text: text.lstrip().startswith("#"),
) -> Iterator[Block]:
    block = Block([], {})
    for number, text in lines:
        if is_comment(text):
            if match := _METADATA.match(text.strip()):
                block.metadata[match[1]] = match[2]
        elif text.strip() and any(cells := split(text)):
            block.rows.append(Row(file.at(number), cells))
            if len(block.rows) > limits.DOCUMENT_WORDS:
                raise InputError(
                    f"the sentence is over the limit of {limits.DOCUMENT_WORDS:,} words; part "
                    "sentences by blank lines",
                    block.where,
                )
        elif block.rows:
            yield block
            block = Block([], {})
    if block.rows:
        yield block


def after_title(file: File, is_content: Callable[[str], object]) -> Iterator[Line]:
    """The lines from the first that is content, if only a few stand above it."""
    lines = file.lines()
    if any(map(is_content, file.head[:TITLE_LINES])):
        for line in lines:
            if is_content(line.text):
                yield line
                break
            if line.text.strip():
                file.report.note("a line above the data was left out", file.at(line.number))
    yield from lines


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
    block: Block, targets: Sequence[str], columns: Sequence[Sequence[str]]
) -> list[Frame]:
    """One frame for each word whose target is not ``-``, from the columns in the same order."""
    predicates = [word for word, target in enumerate(targets) if target != "-"]
    check_predicates(predicates, columns)
    return [
        frame(predicate, bracketed_spans(block, column))
        for predicate, column in zip(predicates, columns, strict=True)
    ]


def check_predicates(predicates: Sequence[int], columns: Sequence[Sequence[str]]) -> None:
    if len(predicates) != len(columns):
        raise InputError(
            f"{len(predicates)} predicates have {len(columns)} argument columns; give one each"
        )
