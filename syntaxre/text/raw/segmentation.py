"""Provisional words and sentences for raw text, and moving between characters and words."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from syntaxre import limits
from syntaxre.errors import InputError
from syntaxre.text.raw.sentences import sentence_places

Offsets = Sequence[tuple[int, int]]

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese: one character a word
_LETTER = rf"[^\W{_UNSPACED}]"
_WORD = re.compile(
    rf"(?:[^\W\d_{_UNSPACED}]\.){{2,}}|\d+(?:[.,:]\d+)+|{_LETTER}+(?:['\u2019]{_LETTER}+)*|\.+|\S"
)
_INSIDE = re.compile(rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f]){{2}}")
# Thai, Lao, Myanmar, Khmer and Hangul join names to their neighbours, so each letter is a word.
_JOINING = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\uac00-\ud7a3"
_NOT = r"(?i:n['\u2019]t$)"  # as treebanks have it: do n't
_PARTS = re.compile(
    rf"{_NOT}|(?i:['\u2019](?:s|d|m|re|ve|ll)$)|['\u2019_{_JOINING}]|\d+(?:[.,:]\d+)*"
    rf"|(?:(?!{_NOT})[^'\u2019_\d{_JOINING}])+"
)

# A soft hyphen with the line end that it allows, and marks of no width.
_INVISIBLE = re.compile(r"\u00ad *\r?\n *(?=\w)|[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


class VisibleText:
    """A text as a reader sees it, and the way back to the offsets of the one that was given."""

    def __init__(self, given: str) -> None:
        self.text = visible(given)
        self._gaps: list[int] = []
        self._shifts = [0]
        for match in _INVISIBLE.finditer(given):
            self._gaps.append(match.start() - self._shifts[-1])
            self._shifts.append(self._shifts[-1] + len(match[0]))

    def given_place(self, at: int) -> int:
        return at + self._shifts[bisect_right(self._gaps, at)]

    def given_span(self, start: int, end: int) -> tuple[int, int]:
        return self.given_place(start), self.given_place(end - 1) + 1

    def given_offsets(self, offsets: list[tuple[int, int]]) -> list[tuple[int, int]]:
        return [self.given_span(*word) for word in offsets] if self._gaps else offsets


def visible(text: str) -> str:
    return text if text.isascii() else _INVISIBLE.sub("", text)


def rough_words(text: str) -> list[tuple[int, int]]:
    """Character offsets of words, split at white space and punctuation."""
    seen = VisibleText(text)
    return seen.given_offsets(_rough_words(seen.text))


def fine_words(text: str) -> list[tuple[int, int]]:
    """`rough_words`, cut wherever an entity may end: at apostrophes, underscores and digits."""
    seen = VisibleText(text)
    offsets: list[tuple[int, int]] = []
    for first, end in _rough_words(seen.text):
        for part in _PARTS.finditer(seen.text, first, end):
            joins = part.start() > first and _is_mark(seen.text[part.start()])
            offsets.append((offsets.pop()[0] if joins else part.start(), part.end()))
    return seen.given_offsets(offsets)


def sentence_starts_in(text: str, offsets: Offsets, passages: Sequence[int] = ()) -> list[int]:
    """The words that start a sentence. One starts at each of the characters ``passages``."""
    seen = VisibleText(text)
    return sorted(
        words_from(offsets, [*map(seen.given_place, sentence_places(seen.text)), *passages])
    )


def words_from(offsets: Offsets, places: Iterable[int]) -> set[int]:
    """The first word at or after each of these characters."""
    starts = {bisect_left(offsets, place, key=lambda word: word[0]) for place in places}
    return starts - {len(offsets)}


def split_at(text: str, offsets: Offsets, boundaries: Iterable[int]) -> list[tuple[int, int]]:
    """Cut every word that one of the character ``boundaries`` falls inside."""
    cuts = sorted(set(boundaries))
    result = []
    for start, end in offsets:
        for stop in [*cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end]:
            if visible(text[start:stop]).strip():
                result.append((start, stop))
            start = stop
    return result


def cuts_word(text: str, at: int) -> bool:
    """Whether the character boundary ``at`` has letters or digits on both sides."""
    return at > 0 and bool(_INSIDE.match(text, at - 1))


def words_between(offsets: Offsets, start: int, end: int) -> tuple[int, int]:
    """The half-open range of words that overlap the characters ``start`` to ``end``."""
    return (
        bisect_right(offsets, start, key=lambda word: word[1]),
        bisect_left(offsets, end, key=lambda word: word[0]),
    )


def locate_words(text: str, words: Iterable[str]) -> list[tuple[int, int]] | None:
    """Character offsets of ``words``, or None unless they spell ``text`` but for white space."""
    offsets, cursor = [], 0
    for word in words:
        while not text.startswith(word, cursor):
            if not text[cursor : cursor + 1].isspace():
                return None
            cursor += 1
        offsets.append((cursor, cursor + len(word)))
        cursor += len(word)
    return offsets


def _rough_words(text: str) -> list[tuple[int, int]]:
    offsets: list[tuple[int, int]] = []
    for match in _WORD.finditer(text):
        start, end = match.span()
        # `\w` leaves out combining marks, which would cut accented and Indic words apart.
        touches = offsets and offsets[-1][1] == start
        if touches and (
            _is_mark(text[start]) or (_is_mark(text[start - 1]) and text[start].isalpha())
        ):
            start = offsets.pop()[0]
        offsets.append((start, end))
        if len(offsets) > limits.DOCUMENT_WORDS:
            raise InputError(
                f"the text is over the limit of {limits.DOCUMENT_WORDS:,} words; split the document"
            )
    return offsets


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
