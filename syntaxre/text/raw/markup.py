"""Entity markers in raw text: ``<e1>Mia</e1> runs <e2>Zorbo</e2>``."""

import re

from syntaxre.errors import InputError
from syntaxre.text.annotations import Span

MARKER = re.compile(r"</?e[12]>", re.IGNORECASE)
_PAIRS = (("<e1>", "</e1>"), ("<e2>", "</e2>"))


def has_pair(text: str) -> bool:
    return len(MARKER.findall(text)) == 4


def strip_markers(marked: str, where: str | None = None) -> tuple[str, list[Span]]:
    """The text without its markers, and its entities in characters: none, one or two."""
    found: list[tuple[str, int]] = []
    removed = 0
    for match in MARKER.finditer(marked):
        found.append((match[0].lower(), match.start() - removed))
        removed += len(match[0])
    if not found:
        return marked, []
    at = dict(found)
    plain, pairs = MARKER.sub("", marked), _PAIRS[: len(found) // 2]
    whole = sorted(name for name, _ in found) == sorted(name for pair in pairs for name in pair)
    if not whole or not all(plain[at[a] : at[b]].strip() for a, b in pairs):
        raise InputError(
            f"found the markers {' '.join(name for name, _ in found[:8])}; mark one entity as "
            "<e1>...</e1> and any other as <e2>...</e2>, neither of them empty",
            where or f'"{marked:.60}"',
        )
    return plain, [Span(at[a], at[b]) for a, b in pairs]
