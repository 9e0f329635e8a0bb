"""Abbreviations that a text defines, found as by Schwartz and Hearst (2003)."""

import re
from collections.abc import Iterator

_BRACKETED = re.compile(r"[(\[]\s*([^\W_][^()\[\],;]{1,9}?)\s*[)\],;]")
_CLAUSE_START = re.compile(r".*(?:[.!?;:]\s|[()\n])", re.DOTALL)
_LOOK_BACK = 300  # characters


def definitions(text: str) -> Iterator[tuple[str, int, int]]:
    """For each "long form (SF)": the short form, and the characters of the long one."""
    for match in _BRACKETED.finditer(text):
        short, first = match[1], max(match.start() - _LOOK_BACK, 0)
        if len(short.split()) > 2 or not any(map(str.isalpha, short)):
            continue
        end = first + len(text[first : match.start()].rstrip())
        clause = _CLAUSE_START.match(text, first, end)
        words = [*re.compile(r"\S+").finditer(text, clause.end() if clause else first, end)]
        words = words[-min(len(short) + 5, 2 * len(short)) :]
        start = _spelt_from(short, text, words[0].start(), end) if words else None
        if start is None or end - start <= len(short):
            continue
        if not (short.istitle() and text[start:end].istitle()):  # "Northern Opera Academy (Nora)"
            yield short, start, end


def _spelt_from(short: str, text: str, first: int, end: int) -> int | None:
    """The last word from which the text has the short form's letters in order."""
    letters, at = [c.lower() for c in short if c.isalnum()], end
    while letters:
        at -= 1
        if at < first:
            return None
        starts_word = at == 0 or not text[at - 1].isalnum()
        if text[at].lower() == letters[-1] and (len(letters) > 1 or starts_word):
            letters.pop()
    return at
