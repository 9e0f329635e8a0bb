"""Relations whose arguments are given as text, without offsets."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from syntaxre.formats import standoff
from syntaxre.formats.counting import Mention
from syntaxre.formats.report import Report
from syntaxre.text.annotations import Span, Unplaced
from syntaxre.text.document import Document
from syntaxre.text.segmentation import cuts_word

_MOST_PLACES = 100
_SPACE = re.compile(r"\s")  # a name may stand with a no-break space, or across lines


class Name(NamedTuple):
    text: str
    label: str | None = None
    bounds: tuple[int, int] | None = None  # where the file gives them after all


Triple = tuple[Name, str | None, Name]


def document(
    text: str, triples: Iterable[Triple], report: Report, where: str | None, id: str | None
) -> Document:
    """The text with the names that occur in it once, and their triples. The rest is `Unplaced`."""
    mentions: dict[Name, Mention] = {}
    links: dict[standoff.Link, None] = {}
    unplaced: list[Unplaced] = []
    spaced = _SPACE.sub(" ", text)

    @cache
    def places(name: Name) -> list[Span]:
        starts = [] if name.bounds else _find(spaced, _SPACE.sub(" ", name.text))
        spans = [Span(start, start + len(name.text), name.label) for start in starts]
        if name.bounds or len(spans) == 1:
            bounds = name.bounds or (spans[0].start, spans[0].end)
            mentions[name] = Mention(name, [bounds], name.label, name.text)
        else:
            unplaced.append(Unplaced("entities", name.label, spans))
        return spans

    for head, label, tail in triples:
        heads, tails = places(head), places(tail)
        if (link := standoff.Link(head, tail, label)) in links:
            report.note("a repeated triple was read once", where)
        elif head not in mentions or tail not in mentions:
            note_unplaced(
                {len(places(n)) for n in (head, tail) if n not in mentions}, report, where
            )
            unplaced.append(Unplaced("relations", label, heads, tails))
        links[link] = None
    placed = [link for link in links if link.head in mentions and link.tail in mentions]
    found = [*mentions.values()]
    return standoff.document(text, found, placed, report, where, id=id, unplaced=unplaced)


def note_unplaced(counts: set[int], report: Report, where: str | None) -> None:
    """Report a relation by how often its two names occur."""
    problem = "is not in the text" if 0 in counts else "occurs more than once, which is ambiguous"
    report.note(f"a relation can only be missed, as an argument {problem}; give offsets", where)


def _find(text: str, name: str) -> list[int]:
    """Where ``name`` stands as whole words."""
    starts: list[int] = []
    at = text.find(name) if name.strip() else -1
    while at >= 0 and len(starts) < _MOST_PLACES:
        if not cuts_word(text, at) and not cuts_word(text, at + len(name)):
            starts.append(at)
        at = text.find(name, at + 1)
    return starts
