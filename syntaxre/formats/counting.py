"""Which characters a file's offsets mean: browsers count an emoji twice, and line ends change."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import accumulate, product
from typing import NamedTuple

from syntaxre.formats.report import Report
from syntaxre.text.raw.segmentation import cuts_word

Counting = Callable[[int], int]
"""From a file's offset to the index of a character."""

_WIDE = re.compile("[\U00010000-\U0010ffff]")
_ACCENT = re.compile("[\u0300-\u036f\u3099\u309a]")  # composed, part of the letter before


class Mention(NamedTuple):
    """An entity as a file gives it: offsets, and perhaps the text that they cover."""

    id: Hashable
    fragments: Sequence[tuple[int, int]]
    label: str | None = None
    quoted: str = ""
    where: str | None = None
    score: float | None = None

    @property
    def bounds(self) -> tuple[int, int]:
        return min(self.fragments)[0], max(end for _, end in self.fragments)

    def counted(self, counting: Counting) -> "Mention":
        return self._replace(fragments=[(counting(a), counting(b)) for a, b in self.fragments])

    def covered(self, text: str) -> str:
        return " ".join(text[start:end] for start, end in self.fragments)

    def is_inside(self, text: str) -> bool:
        return all(0 <= start < end <= len(text) for start, end in self.fragments)

    def fits(self, text: str) -> bool:
        if not (self.quoted and self.is_inside(text)):
            return self.is_inside(text)
        covered = self.covered(text)
        return alike(self.quoted, covered) or _is_folded(self.quoted, covered)

    def is_whole_words(self, text: str) -> bool:
        cut = any(cuts_word(text, edge) for edge in self.bounds)
        return self.is_inside(text) and not cut and not self.covered(text).isspace()


def alike(a: str, b: str) -> bool:
    """Whether two texts differ only in white space, letter case and how accents are composed."""
    a, b = (unicodedata.normalize("NFD", "".join(text.split()).casefold()) for text in (a, b))
    return a == b


def from_utf16(text: str) -> Counting:
    return _counting(text, True, {})


def to_utf16(text: str) -> Sequence[int]:
    """Where each character starts, and the text ends, in UTF-16 units."""
    return _edges(text, True, {})


def counting_of(
    text: str, mentions: Sequence[Mention], report: Report, where: str | None, utf16: bool = False
) -> Counting:
    """The counting under which ``mentions`` fit best; ``utf16`` says which is the format's own."""
    usual = _counting(text, utf16, {})
    if any(mention.quoted for mention in mentions):
        best, most = usual, -1
        for counting in _countings(text, utf16):
            if (fitting := sum(m.counted(counting).fits(text) for m in mentions)) > most:
                best, most = counting, fitting
            if most == len(mentions):
                break
        return best
    if composed := composed_counting(text, mentions, report, where, utf16):
        return composed
    if not _WIDE.search(text):
        return usual
    other = _counting(text, not utf16, {})
    ours, theirs = ([m.counted(counting) for m in mentions] for counting in (usual, other))
    if all(alike(a.covered(text), b.covered(text)) for a, b in zip(ours, theirs, strict=True)):
        return other if not utf16 and not all(m.is_inside(text) for m in ours) else usual
    whole, whole_otherwise = (_are_whole(text, mentions, c) for c in (usual, other))
    names = ("characters", "UTF-16 units")
    if whole_otherwise and not whole:
        report.note(f"offsets after an emoji were read as {names[not utf16]}, which fit", where)
        return other
    if whole == whole_otherwise:
        report.note(
            f"offsets after an emoji were read as {names[utf16]}, but may be {names[not utf16]}; "
            'give each span its "text" to have them checked',
            where,
        )
    return usual


def composed_counting(
    text: str, mentions: Sequence[Mention], report: Report, where: str | None, utf16: bool
) -> Counting | None:
    """The counting from before the text's accents were taken apart, if only that one fits."""
    if accents := _accents(text):
        usual, composed = _counting(text, utf16, {}), _counting(text, utf16, accents)
        if _are_whole(text, mentions, composed) and not _are_whole(text, mentions, usual):
            report.note("offsets were read as counting a letter and its accents as one", where)
            return composed
    return None


def _is_folded(quoted: str, text: str) -> bool:
    """Whether ``quoted`` has ASCII for each other character, as PubTator quotes Greek letters."""
    if not quoted.isascii() or len(quoted) != len(text):
        return False
    kept = [(a, b) for a, b in zip(quoted, text, strict=True) if b.isascii()]
    # Any word of another script would fit a quote of its length.
    return all(a == b for a, b in kept) and (bool(kept) or len(text) == 1)


def _are_whole(text: str, mentions: Sequence[Mention], counting: Counting) -> bool:
    return all(mention.counted(counting).is_whole_words(text) for mention in mentions)


def _accents(text: str) -> dict[str, int]:
    return dict.fromkeys(_ACCENT.findall(text), 0)


def _countings(text: str, utf16: bool) -> Iterator[Counting]:
    line_ends = {"\r": 0} if "\r\n" in text else {"\n": 2}
    for widths, wide in product([{}, line_ends, _accents(text)], (utf16, not utf16)):
        yield _counting(text, wide, widths)
    yield _counting(text, False, {c: len(c.encode(errors="surrogatepass")) for c in {*text}})


def _counting(text: str, utf16: bool, widths: dict[str, int]) -> Counting:
    if not widths and not (utf16 and _WIDE.search(text)):
        return int
    edges = _edges(text, utf16, widths)
    # An offset outside the text stays outside.
    return lambda at: bisect_right(edges, at) - 1 + max(at - edges[-1], 0)


def _edges(text: str, utf16: bool, widths: dict[str, int]) -> list[int]:
    return [*accumulate((widths.get(c, 1 + (utf16 and c > "\uffff")) for c in text), initial=0)]
