"""Names that a document shortens: "Ms. Varga" after "Ilse Varga", or "Hexa" after "Hexa Ltd"."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from syntaxre.knowledge.names import words_of

_TITLES = {"Mr", "Ms", "Miss", "Dr", "Prof", "Professor", "Sir", "Dame", "Sen", "Rep", "Gov"}
_LEGAL_FORMS = {"Inc", "Corp", "Corporation", "Co", "Company", "Ltd", "LLC", "GmbH", "AG", "plc"}
_PARTICLES = {"de", "da", "del", "della", "di", "du", "la", "le", "van", "von", "der", "bin", "al"}
# West Virginia is not Virginia, and Mrs. Varga may be the wife of the Varga who was named.
_DIVIDING = {"New", "Old", "Upper", "Lower", "Inner", "Central", "Great", "Little", "Latin", "Mrs"}
_DIVIDING |= {point + end for point in ("North", "South", "East", "West") for end in ("", "ern")}
_MOST_NAMESAKES = 50


def full_names(names: Collection[str], things: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each surname or shortened name that fits exactly one longer name, with that one.

    The ``names`` have one type, and come in the order of their first mention. Those among the
    ``things`` are written as no person is.
    """
    namesakes: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for name in names:
        words = words_of(name)
        words = words[1:] if words[0] in _TITLES and words[1:] else words
        if words[0].istitle() and name not in things:
            last = words[-2] if words[-1] in _LEGAL_FORMS and words[1:] else words[-1]
            namesakes[last][name] = words
    for group in namesakes.values():
        titles = {words_of(name)[0] for name in group}
        if len(group) > _MOST_NAMESAKES or ("Mr" in titles and titles & {"Ms", "Miss"}):
            continue
        for name, words in group.items():
            longer = [other for other in group if _shortens(words, group[other])]
            full = max(longer, key=lambda other: len("".join(group[other])))
            is_only = all(_shortens(group[other], group[full]) for other in longer)
            if is_only and (longer[0] != name or words[0] == group[full][0]):
                yield name, full


def _shortens(short: Sequence[str], full: Sequence[str]) -> bool:
    """Whether ``full`` adds only given names, middle names or a legal form."""
    wanted = [*short]
    for word in reversed(full):
        if wanted and wanted[-1] in (word, word[0]):
            wanted.pop()
        elif word in _DIVIDING or not (word.istitle() or word in _PARTICLES | _LEGAL_FORMS):
            return False
    return not wanted and (len(short) == 1 or short[0][0] == full[0][0])
