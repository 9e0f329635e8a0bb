"""WebAnno TSV 3: a token a line, and a column for each feature of the layers that it names."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from syntaxre.errors import InputError
from syntaxre.formats import standoff, uima
from syntaxre.formats.columns import TITLE_LINES, after_title, split_cells
from syntaxre.formats.counting import Mention, from_utf16
from syntaxre.formats.files import File, check_size
from syntaxre.text.document import Document

_FORMAT = re.compile(r"\s*#FORMAT=WebAnno TSV", re.IGNORECASE)
_LAYER = re.compile(r"#T_(SP|RL|CH)=(.*)")
_TOKEN = re.compile(r"(\d+)-\d+(\.\d+)?\t(\d{1,12})-(\d{1,12})")
_STACKED = re.compile(r"(?:\\.|[^\\|])++")
_VALUE = re.compile(r"(.*?)(?:(?<!\\)\[(\d+)(?:_(\d+))?\])?")
_ESCAPE = re.compile(r"\\(->|[\\\[\]|_;*])")


class _Layer(NamedTuple):
    name: str
    columns: range
    label: int | None
    base: str | None  # the span layer that a relation layer joins


def matches(file: File) -> bool:
    return any(map(_FORMAT.match, file.head[:TITLE_LINES]))


def read(file: File) -> Iterator[Document]:
    sheet = None
    for number, line in after_title(file, _FORMAT.match):
        with file.report.guard(file.at(number)) as where:
            if _FORMAT.match(line):
                if sheet:
                    yield sheet.document()
                sheet = _Sheet(file, where)
            elif sheet is None:
                break
            elif layer := _LAYER.match(line.strip()):
                sheet.add_layer(layer[1], layer[2].split("|"), where)
            elif line.strip() and not line.lstrip().startswith("#"):
                sheet.add_row(split_cells(line), where)
    if sheet is None:
        raise InputError("expected #FORMAT=WebAnno TSV 3.3 first; export as WebAnno TSV v3")
    yield sheet.document()


class _Sheet:
    """One document, as far as it has been read. Its text is put together from the tokens."""

    def __init__(self, file: File, where: str) -> None:
        self.file, self.where = file, where
        self.layers: list[_Layer] = []
        self.width = 3
        self.pieces: list[str] = []
        self.size = 0
        self.token = range(0)  # the last token, in the file's offsets
        self.starts: dict[str, int] = {}
        self.mentions: dict[object, Mention] = {}
        self.links: list[standoff.Link] = []

    def add_layer(self, kind: str, names: Sequence[str], where: str) -> None:
        name, *features = names
        columns = range(self.width, self.width + max(len(features), 1))
        self.width = columns.stop
        report = self.file.report
        if kind == "CH":
            report.note(f"the chain layer {name.rpartition('.')[2]!r:.60} was left out", where)
        elif uima.is_wanted(name, report, where):
            base = features[-1].removeprefix("BT_") if kind == "RL" and features else None
            own = [f for f in features if f and "." not in f and not f.startswith("BT_")]
            if any(feature.startswith("ROLE_") for feature in features):
                report.note("slot features were left out; export as UIMA CAS to keep them", where)
            label = uima.label_feature(name, own, report, where)
            column = None if label is None else columns[features.index(label)]
            if base is None or any(layer.name == base for layer in self.layers):
                self.layers.append(_Layer(name, columns, column, base))
            else:
                report.note(f"the layer {name.rpartition('.')[2]!r:.60} was left out", where)

    def add_row(self, cells: Sequence[str], where: str) -> None:
        match = _TOKEN.fullmatch("\t".join(cells[:2]))
        if not match or len(cells) < self.width or any(cell != "_" for cell in cells[self.width :]):
            raise InputError(
                f"expected a token such as 1-1 TAB 0-3 TAB Mia, in {self.width} columns as the "
                "header has them; export the file again"
            )
        bounds = self._place(cells[2], range(int(match[3]), int(match[4])), bool(match[2]))
        self.starts.setdefault(match[1], bounds[0])
        for layer in self.layers:
            column = layer.columns[-1] if layer.base else layer.label or layer.columns[0]
            entries = _entries(cells[column])
            labels = _entries(cells[layer.label]) if layer.label else []
            for i, (value, first, second) in enumerate(entries):
                label = labels[i][0] if i < len(labels) else "*"
                name = None if label == "*" else _ESCAPE.sub(r"\1", label).strip() or None
                if layer.base:
                    head, tail = (layer.base, first or value), (layer.base, second or cells[0])
                    self.links.append(standoff.Link(head, tail, name, where))
                elif (id := (layer.name, first or cells[0])) in self.mentions:
                    known = self.mentions[id]
                    start, end = min(known.bounds[0], bounds[0]), max(known.bounds[1], bounds[1])
                    self.mentions[id] = known._replace(fragments=[(start, end)])
                else:
                    self.mentions[id] = Mention(id, [bounds], name, where=where)

    def document(self) -> Document:
        text = "".join(self.pieces)
        return standoff.document(
            text,
            [*self.mentions.values()],
            self.links,
            self.file.report,
            self.where,
            id=self.file.stem,
            counting=int,
            sentence_starts=self.starts.values(),
        )

    def _place(self, word: str, offsets: range, is_part: bool) -> tuple[int, int]:
        """The characters of a token, which is added to the text, or of a part of the last one."""
        if is_part and self.pieces:
            start, counting = self.size - len(self.pieces[-1]), from_utf16(self.pieces[-1])
            first, last = (counting(at - self.token.start) for at in (offsets.start, offsets.stop))
            return start + first, start + last
        check_size(offsets.stop, "document", self.where)
        if len(word) > len(offsets):
            word = _ESCAPE.sub(r"\1", word)
        if len(offsets) not in (len(word), len(word.encode("utf-16-le")) // 2):
            self.file.report.note("a token is not as long as its offsets say", self.where)
        gap = offsets.start - self.token.stop
        self.pieces += [" " * (gap if 0 <= gap < 100 else 1), word]
        self.size += len(self.pieces[-2]) + len(word)
        self.token = offsets
        return self.size - len(word), self.size


def _entries(cell: str) -> list[tuple[str, int, int]]:
    """The stacked values of a cell, each with the one or two span numbers in its brackets."""
    found = map(_VALUE.fullmatch, [] if cell == "_" else _STACKED.findall(cell))
    return [(match[1], int(match[2] or 0), int(match[3] or 0)) for match in found if match]
