"""Where the words and the arcs of a picture go, in pixels, so that no label covers another."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from syntaxre.text.annotations import Span

WORD_SIZE, LABEL_SIZE = 15, 11
_WORD_GAP, _PORT_GAP, _LABEL_ROOM, _EDGE_ROOM = 14, 8, 18, 22


class Arc(NamedTuple):
    """An arc to draw. A root has no ``head``."""

    head: int | None
    word: int
    label: str
    kept: bool = True
    soft: bool = False
    weight: float | None = None


@dataclass
class Segment:
    """The part of an arc that lies in one row.

    Attributes:
        first: The word at its start; before the row, if the arc comes from an earlier one.
        last: The word at its end; likewise after the row.
        start: Where its first leg stands, or the row's edge.
        end: The same for its last.
        level: Its height, from 1.
        middle: Where its label is centred.
    """

    arc: Arc
    first: int
    last: int
    start: float = 0
    end: float = 0
    level: int = 1
    middle: float = 0


@dataclass
class Row:
    """One line of words, each with its centre, and the arcs above them."""

    words: range
    segments: list[Segment]
    centres: dict[int, float] = field(default_factory=dict)
    width: float = 0


def text_width(text: str, size: float) -> float:
    """A little more than ``text`` takes in Arial and its like."""

    def ems(character: str) -> float:
        if unicodedata.combining(character):
            return 0
        if unicodedata.east_asian_width(character) in "WF" or character in "MW@%—…":
            return 1.25 if ord(character) > 0xFFFF else 1.03
        if character in "iljftI.,:;!'|()[]-r/ ":
            return 0.34
        return 0.86 if character in "mw" else 0.76 if character.isupper() else 0.6

    return size * sum(map(ems, text))


def rows(
    words: Sequence[str], sentences: Sequence[Span], arcs: Sequence[Arc], width: float
) -> Iterator[Row]:
    """The sentences in rows of at most ``width``, as far as single words allow."""
    touching: dict[int | None, list[Arc]] = {}
    for arc in arcs:
        for end in {arc.head, arc.word}:
            touching.setdefault(end, []).append(arc)

    def spread(start: int, stop: int) -> Row:
        own = dict.fromkeys(arc for word in range(start, stop) for arc in touching.get(word, ()))
        return _spread(words, range(start, stop), [*own])

    for sentence in sentences:
        start = sentence.start
        while start < sentence.end:
            row = spread(start, start + 1)
            while row.words.stop < sentence.end:
                if (longer := spread(start, row.words.stop + 1)).width > width:
                    break
                row = longer
            _stack(row)
            yield row
            start = row.words.stop


def _spread(words: Sequence[str], own: range, arcs: Sequence[Arc]) -> Row:
    """Place the words from left to right, far enough apart for the labels between them."""
    ends = [sorted((arc.word, arc.word if arc.head is None else arc.head)) for arc in arcs]
    row = Row(own, [Segment(arc, *pair) for arc, pair in zip(arcs, ends, strict=True)])
    edge = 0.0
    for word in own:
        # The legs on a word stand so that nested arcs do not cross.
        arriving = sorted((s for s in row.segments if s.last == word), key=_leg_order)
        leaving = sorted((s for s in row.segments if s.first == word < s.last), key=_leg_order)
        legs = [*arriving, *leaving[::-1]]
        shifts = [(i - (len(legs) - 1) / 2) * _PORT_GAP for i in range(len(legs))]
        size = max(text_width(words[word], WORD_SIZE), len(legs) * _PORT_GAP)
        centre = edge + (size + _WORD_GAP) / 2
        for segment, shift in zip(arriving, shifts, strict=False):
            room = _room(segment, own)
            centre = max(
                centre, (room / 2 if segment.first == word else segment.start + room) - shift
            )
        for segment, shift in zip(legs, shifts, strict=True):
            if segment.first == word:
                segment.start = centre + shift
            if segment.last == word:
                segment.end = centre + shift
        row.centres[word], edge = centre, centre + (size + _WORD_GAP) / 2
    cut = [segment for segment in row.segments if segment.last not in own]
    roots = [s.start + _room(s, own) / 2 for s in row.segments if s.arc.head is None]
    row.width = max([edge, *roots, *(segment.start + _room(segment, own) for segment in cut)])
    for segment in cut:
        segment.end = row.width
    return row


def _leg_order(segment: Segment) -> tuple[bool, int, int]:
    return segment.arc.head is None, segment.last - segment.first, segment.arc.word


def _room(segment: Segment, own: range) -> float:
    is_cut = segment.first not in own or segment.last not in own
    return text_width(segment.arc.label, LABEL_SIZE) + _LABEL_ROOM + _EDGE_ROOM * is_cut


def _stack(row: Row) -> None:
    """Put each segment above the shorter ones that it overlaps, and its label clear of legs."""

    def extent(segment: Segment) -> tuple[float, float]:
        half = _room(segment, row.words) / 2 if segment.arc.head is None else 0
        return segment.start - half, segment.end + half

    placed: list[Segment] = []
    for segment in sorted(row.segments, key=lambda s: (s.arc.head is None, s.end - s.start)):
        start, end = extent(segment)
        below = (s.level for s in placed if extent(s)[0] < end and start < extent(s)[1])
        segment.level = max(below, default=0) + 1
        placed.append(segment)
    for segment in placed:
        start = segment.start + _EDGE_ROOM * (segment.first not in row.words)
        end = segment.end - _EDGE_ROOM * (segment.last not in row.words)
        legs = (x for s in placed if s.level > segment.level for x in (s.start, s.end))
        posts = [start, *sorted(x for x in legs if start < x < end), end]
        left, right = max(pairwise(posts), key=lambda gap: gap[1] - gap[0])
        fits = right - left >= text_width(segment.arc.label, LABEL_SIZE)
        segment.middle = (left + right) / 2 if fits else (start + end) / 2
