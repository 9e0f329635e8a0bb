"""A document as a picture: arcs over the words, and entities and roles under them."""

from __future__ import annotations

import os
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from syntaxre.drawing import layout
from syntaxre.drawing.layout import LABEL_SIZE, Arc, text_width
from syntaxre.drawing.painting import Mark, Painter
from syntaxre.drawing.svg import Canvas
from syntaxre.errors import InputError
from syntaxre.escaping import printable
from syntaxre.files import replacing_file
from syntaxre.text.annotations import Json, Span
from syntaxre.text.concepts import concepts_in
from syntaxre.text.document import Document
from syntaxre.text.pruning import check_graph, prune
from syntaxre.text.validation import check_span

_COLOURS = ("#b34700", "#00704f", "#8e3b8e", "#0072b2", "#8a6d00", "#b0244f")
_NOTE_SIZE, _NOTE_HEIGHT = 13, 19

_PNG_SCALE = 3  # about 300 dots an inch


@dataclass(frozen=True)
class Picture:
    """A drawing, which shows itself in a notebook.

    Examples:
        >>> draw(Document(["Mia", "runs"], [1, None])).svg[:4]
        '<svg'
    """

    svg: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as SVG, PDF or PNG, by the suffix. The last two need the extra ``figures``."""
        if (suffix := Path(path).suffix.lower()) not in (".svg", ".pdf", ".png"):
            raise InputError("a picture's name must end in .svg, .pdf or .png", os.fspath(path))
        content = f"{self.svg}\n".encode(errors="backslashreplace")
        if suffix != ".svg":
            if find_spec("vl_convert") is None:
                raise InputError('this needs vl-convert; run: pip install "syntaxre[figures]"')
            from vl_convert import svg_to_pdf, svg_to_png

            svg = content.decode()
            content = svg_to_pdf(svg) if suffix == ".pdf" else svg_to_png(svg, scale=_PNG_SCALE)
        with replacing_file(Path(path)) as draft:
            draft.write_bytes(content)

    def _repr_html_(self) -> str:
        return self.svg


def draw(
    document: Document,
    *,
    words: Span | None = None,
    graph: str = "full",
    attention: Json = None,
    title: str | None = None,
    notes: Sequence[str] = (),
    width: float = 1000,
) -> Picture:
    """A picture of a document. Soft heads are dashed, and relations are listed below.

    Args:
        document: What to draw.
        words: Draw only these words.
        graph: A pruning, for its one or two entities or its one pair. What it drops is grey.
        attention: ``[words, words]``, the weight that each drawn word gives each other. The wider
            an arc, the larger the mean of its two directions.
        title: A line above the picture.
        notes: Lines below it.
        width: The pixels at which a sentence goes on in the next row. An arc between two rows is
            cut, and both parts get the same number.

    Examples:
        >>> draw(Document(["Mia", "runs"], [1, None], ["nsubj", "root"])).save("tree.svg")
    """
    if words is not None:
        check_span(words, len(document.words), "words")
    shown = range(len(document.words)) if words is None else range(words.start, words.end)
    arcs = _weighted([*_arcs(document, shown, graph)], attention, shown)
    texts = [*map(printable, document.words)]
    bounds = ((max(s.start, shown.start), min(s.end, shown.stop)) for s in document.sentences)
    rows = [*layout.rows(texts, [Span(start, end) for start, end in bounds], arcs, width)]
    groups = _marks(document, shown)

    heaviest = max((arc.weight or 0 for arc in arcs), default=0)
    notes = [*_relations(document, shown), *notes]
    if heaviest:
        notes.append(f"Width is attention; the widest arc has {heaviest:.2f}.")
    above, below = (_wrapped(lines, width) for lines in ([title] if title else [], notes))
    needs = [row.width for row in rows]
    needs += [text_width(line, _NOTE_SIZE * 1.1) for line in above + below]
    needs += [text_width(mark.label, LABEL_SIZE) for group in groups for mark in group]
    canvas = Canvas(max(needs, default=0), _reads_leftwards(texts[shown.start : shown.stop]))

    painter = Painter(canvas, texts, heaviest)
    for line in above:
        canvas.text(None, painter.y + _NOTE_SIZE, line, _NOTE_SIZE, font_weight="bold")
        painter.y += _NOTE_HEIGHT + 2
    for row in rows:
        painter.row(row, groups)
    for line in below:
        canvas.text(None, painter.y + _NOTE_SIZE - 4, line, _NOTE_SIZE)
        painter.y += _NOTE_HEIGHT
    return Picture(canvas.svg(painter.y))


def _arcs(document: Document, shown: range, graph: str) -> Iterator[Arc]:
    check_graph(graph)
    if (heads := document.heads) is None:
        return
    kept = heads if graph == "full" else prune(heads, *_pair(document), graph)
    for word in shown:
        head, label = heads[word], printable(document.deprels[word]) if document.deprels else ""
        is_kept = graph == "full" or (head is not None and kept[word] == head)
        if head is None or head in shown:
            yield Arc(head, word, label, is_kept)
        for other, deprel, chance in document.soft_heads[word] if document.soft_heads else ():
            if other != head and other is not None and other in shown:
                yield Arc(other, word, f"{printable(deprel)} {chance:.2f}", is_kept, soft=True)


def _pair(document: Document) -> tuple[Span, Span]:
    pairs = {(relation.head, relation.tail) for relation in document.relations}
    if len(document.entities) not in (1, 2) and len(pairs) != 1:
        raise InputError("pruning needs one or two entities, or just one pair", document.where)
    head, tail = pairs.pop() if len(pairs) == 1 else (0, -1)
    return document.entities[head], document.entities[tail]


def _weighted(arcs: list[Arc], attention: Json, shown: range) -> list[Arc]:
    if attention is None:
        return arcs
    matrix = attention.tolist() if hasattr(attention, "tolist") else attention
    try:
        rows = [dict(zip(shown, map(float, row), strict=True)) for row in matrix]
        weights = dict(zip(shown, rows, strict=True))
    except (TypeError, ValueError):
        size = len(shown)
        raise InputError(f"attention must be [{size}, {size}]: one layer, one sentence") from None
    return [
        arc._replace(weight=(weights[arc.head][arc.word] + weights[arc.word][arc.head]) / 2)
        if arc.head is not None and arc.kept
        else arc
        for arc in arcs
    ]


def _marks(document: Document, shown: range) -> list[list[Mark]]:
    """The entities, and each frame, as a group."""
    named = [s.label or f"e{i}" for i, s in enumerate(document.entities, 1)]
    groups = [[(span, name, name) for span, name in zip(document.entities, named, strict=True)]]
    for frame in document.frames:
        meant = {
            role: f"{role}: {textwrap.shorten(text, 40, placeholder='…')}"
            for role, text in frame.descriptions
        }
        roles = [(span, span.label or "") for span in frame.arguments if span.label != "V"]
        predicate = (
            Span(frame.predicate, frame.predicate + 1),
            "predicate",
            frame.sense or "predicate",
        )
        groups.append([predicate, *((span, role, meant.get(role, role)) for span, role in roles)])
    colours: dict[str, str] = {"predicate": "#222"}
    return [
        [
            Mark(
                span.start,
                span.end,
                printable(text),
                colours.setdefault(label, _COLOURS[(len(colours) - 1) % len(_COLOURS)]),
            )
            for span, label, text in group
            if span.start < shown.stop and shown.start < span.end
        ]
        for group in groups
    ]


def _relations(document: Document, shown: range) -> Iterator[str]:
    for relation in document.relations:
        ends = document.entities[relation.head], document.entities[relation.tail]
        if any(end.start in shown for end in ends):
            head, tail = map(document.span_text, ends)
            score = "" if relation.score is None else f" ({relation.score:.2f})"
            # In a right-to-left script an arrow would point the wrong way.
            yield f'{relation.label or "A pair"}{score}: from "{head}" to "{tail}"'
    concepts = concepts_in(document, Span(shown.start, shown.stop))
    for fact in document.facts if not document.relations else ():
        if fact.head in concepts and fact.tail in concepts:
            head, tail = (
                document.span_text(concepts[id].mentions[0]) for id in (fact.head, fact.tail)
            )
            score = "" if fact.score is None else f" ({fact.score:.2f})"
            yield f'{fact.label}{score}: from "{head}" to "{tail}"'


def _wrapped(lines: Sequence[str], width: float) -> list[str]:
    characters = int(max(min(width, 2000), 200) / _NOTE_SIZE / 0.62)
    return [part for line in lines for part in textwrap.wrap(printable(line), characters)]


def _reads_leftwards(words: Sequence[str]) -> bool:
    kinds = Counter(unicodedata.bidirectional(character) for word in words for character in word)
    return kinds["R"] + kinds["AL"] > kinds["L"]
