"""Relations whose arguments are given as text, without offsets."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from syntaxre.formats import standoff
from syntaxre.formats.counting import Mention
from syntaxre.formats.report import Report
from syntaxre.text.annotations import Fact, Unplaced
from syntaxre.text.concepts import is_no_relation
from syntaxre.text.document import Document
from syntaxre.text.raw.segmentation import cuts_word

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
    """The text with every mention of a name, which is its concept, and the triples as facts.

    A triple is a relation too if both its names occur once. If not, it is also `Unplaced`.
    """
    mentions: list[Mention] = []
    members: list[tuple[str, int]] = []
    unplaced: list[Unplaced] = []
    spaced = _SPACE.sub(" ", text)

    @cache
    def places(name: Name) -> list[int]:
        starts = [] if name.bounds else _find(spaced, _SPACE.sub(" ", name.text))
        bounds = [name.bounds] if name.bounds else [(at, at + len(name.text)) for at in starts]
        numbers = range(len(mentions), len(mentions) + len(bounds))
        for number, own in zip(numbers, bounds, strict=True):
            mentions.append(Mention(number, [own], name.label, name.text))
            members.append((name.text, number))
        if not bounds:
            unplaced.append(Unplaced("entities", name.label))
        return [*numbers]

    links: dict[Triple, standoff.Link | standoff.Vague] = {}
    for head, label, tail in triples:
        heads, tails = places(head), places(tail)
        if (head, label, tail) in links:
            report.note("a repeated triple was read once", where)
        elif len(heads) == len(tails) == 1:
            links[head, label, tail] = standoff.Link(heads[0], tails[0], label)
        else:
            links[head, label, tail] = standoff.Vague(label, heads, tails)
            if not (heads and tails):
                note_unplaced({0}, report, where)
    facts = {
        Fact(head.text, tail.text, label): None
        for head, label, tail in links
        if head.text and tail.text and label and not is_no_relation(label)
    }
    return standoff.document(
        text,
        mentions,
        links.values(),
        report,
        where,
        id=id,
        unplaced=unplaced,
        members=members,
        facts=facts,
    )


def note_unplaced(counts: set[int], report: Report, where: str | None) -> None:
    """Report a relation by how often its two names occur."""
    problem = "is not in the text" if 0 in counts else "occurs more than once, which is ambiguous"
    report.note(f"a relation will count as missed, as an argument {problem}; give offsets", where)


def _find(text: str, name: str) -> list[int]:
    """Where ``name`` stands as whole words."""
    starts: list[int] = []
    at = text.find(name) if name.strip() else -1
    while at >= 0 and len(starts) < _MOST_PLACES:
        if not cuts_word(text, at) and not cuts_word(text, at + len(name)):
            starts.append(at)
        at = text.find(name, at + 1)
    return starts
