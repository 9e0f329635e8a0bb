"""A row of a picture: arcs above its words, and entities and roles below."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from syntaxre.drawing.layout import LABEL_SIZE, WORD_SIZE, Arc, Row, Segment, text_width
from syntaxre.drawing.svg import Canvas

_LEVEL, _LANE, _CORNER = 19, 22, 5
_KEPT, _DROPPED, _DROPPED_LABEL = "#1f4e79", "#cfcfcf", "#8a8a8a"


class Mark(NamedTuple):
    """A labelled band under the words ``start`` to ``end``."""

    start: int
    end: int
    label: str
    colour: str


class Painter:
    """Paints rows from top to bottom.

    Attributes:
        y: Where the next row begins.
    """

    def __init__(self, canvas: Canvas, words: Sequence[str], heaviest: float) -> None:
        self.canvas, self.words, self.heaviest = canvas, words, heaviest
        self.y = 0.0
        self.cuts: dict[Arc, int] = {}

    def row(self, row: Row, groups: Sequence[Sequence[Mark]]) -> None:
        """Paint ``row``, and under it each group of marks in lanes of its own."""
        levels = max((segment.level for segment in row.segments), default=0)
        self.y += levels * _LEVEL + 10 * bool(levels)
        for segment in sorted(row.segments, key=lambda segment: segment.arc.kept):
            self._segment(segment, row.words)
        for word, centre in row.centres.items():
            self.canvas.text(centre, self.y + WORD_SIZE + 1, self.words[word], WORD_SIZE)
        self.y += WORD_SIZE + 9
        for marks in groups:
            self._marks(row.centres, [m for m in marks if row.centres.keys() & {*range(*m[:2])}])
        self.y += 12

    def _segment(self, segment: Segment, own: range) -> None:
        arc, start, end, floor = segment.arc, segment.start, segment.end, self.y
        top = floor - segment.level * _LEVEL
        colour = _KEPT if arc.kept else _DROPPED
        share = (arc.weight or 0) / (self.heaviest or 1)
        thickness = 1.1 if arc.weight is None else 0.6 + 3.9 * share
        # A line ends inside its arrowhead.
        feet = [floor - 5 * (word == arc.word) for word in (segment.first, segment.last)]
        steps = [("M", start, top + 7), ("L", start, feet[0])]
        if arc.head is not None:
            rising = [("M", start, feet[0]), ("L", start, top + _CORNER), ("Q", start, top)]
            falling = [("L", end - _CORNER, top), ("Q", end, top), ("", end, top + _CORNER)]
            steps = [("M", start + 16, top)]
            if segment.first in own:
                steps = [*rising, ("", start + _CORNER, top)]
            steps += (
                [*falling, ("L", end, feet[1])] if segment.last in own else [("L", end - 16, top)]
            )
        tip = "" if arc.weight is None else f"{arc.label}: attention {arc.weight:.3f}"
        dashes = {"stroke_dasharray": "4 3"} if arc.soft else {}
        self.canvas.path(steps, tip, stroke=colour, stroke_width=f"{thickness:.2f}", **dashes)

        if arc.word in own:
            x, half = start if arc.word == segment.first else end, 2.6 + thickness / 3
            head = [("M", x - half, floor - 7), ("L", x + half, floor - 7), ("L", x, floor)]
            self.canvas.path(head, fill=colour)
        ink = _KEPT if arc.kept else _DROPPED_LABEL
        if arc.label:
            half = text_width(arc.label, LABEL_SIZE) / 2 + 1
            self.canvas.box(segment.middle - half, segment.middle + half, top - 6, 12, "#fff")
            self.canvas.text(segment.middle, top + 3.5, arc.label, LABEL_SIZE, fill=ink)
        if segment.first not in own or segment.last not in own:  # a number joins its two parts
            number = self.cuts.setdefault(arc, len(self.cuts) + 1)
            x = end - 7 if segment.first in own else start + 7
            self.canvas.text(x, top + 3, str(number), 9, fill=ink, font_style="italic")

    def _marks(self, centres: Mapping[int, float], marks: Sequence[Mark]) -> None:
        lanes: list[float] = []  # how far each is filled
        for mark in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
            first, last = max(mark.start, min(centres)), min(mark.end - 1, max(centres))
            left = centres[first] - text_width(self.words[first], WORD_SIZE) / 2 - 2
            right = centres[last] + text_width(self.words[last], WORD_SIZE) / 2 + 2
            half = text_width(mark.label, LABEL_SIZE) / 2
            middle = min(max((left + right) / 2, half), self.canvas.width - half)
            begin = min(left, middle - half)
            lane = next((i for i, filled in enumerate(lanes) if filled + 4 <= begin), len(lanes))
            lanes[lane : lane + 1] = [max(right, middle + half)]
            top = self.y + lane * _LANE
            self.canvas.box(left, right, top, 4, mark.colour)
            self.canvas.text(middle, top + 16, mark.label, LABEL_SIZE, fill=mark.colour)
        self.y += len(lanes) * _LANE
