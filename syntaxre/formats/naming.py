"""Relations whose arguments are given as text, without offsets."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from syntaxre.formats import standoff
from syntaxre.formats.counting import Mention
from syntaxre.formats.report import Report
from syntaxre.text.document import Document
from syntaxre.text.segmentation import cuts_word

_SPACE = re.compile(r"\s")  # a name may stand with a no-break space, or across lines


class Name(NamedTuple):
    text: str
    label: str | None = None
    bounds: tuple[int, int] | None = None  # where the file gives them after all


Triple = tuple[Name, str | None, Name]


def document(
    text: str, triples: Iterable[Triple], report: Report, where: str | None, id: str | None
) -> Document:
    """The text with the names that occur in it once, and the triples between those."""
    mentions: dict[Name, Mention] = {}
    links: dict[standoff.Link, None] = {}
    spaced = _SPACE.sub(" ", text)

    @cache
    def occurrences(name: Name) -> int:
        if name.bounds:
            mentions[name] = Mention(name, [name.bounds], name.label, name.text)
            return 1
        starts = _find(spaced, _SPACE.sub(" ", name.text))
        if len(starts) == 1:
            bounds = starts[0], starts[0] + len(name.text)
            mentions[name] = Mention(name, [bounds], name.label, name.text)
        return len(starts)

    for head, label, tail in triples:
        counts = {occurrences(head), occurrences(tail)}
        if counts != {1}:
            note_unplaced(counts, report, where)
        elif (link := standoff.Link(head, tail, label)) in links:
            report.note("a repeated triple was read once", where)
        else:
            links[link] = None
    return standoff.document(text, [*mentions.values()], links, report, where, id=id)


def note_unplaced(counts: set[int], report: Report, where: str | None) -> None:
    """Report a relation by how often its two names occur."""
    problem = "is not in the text" if 0 in counts else "occurs more than once, which is ambiguous"
    report.note(f"a relation was left out, as an argument {problem}; give offsets", where)


def _find(text: str, name: str) -> list[int]:
    """Where ``name`` stands as whole words, twice at most."""
    starts: list[int] = []
    at = text.find(name) if name.strip() else -1
    while at >= 0 and len(starts) < 2:
        if not cuts_word(text, at) and not cuts_word(text, at + len(name)):
            starts.append(at)
        at = text.find(name, at + 1)
    return starts
