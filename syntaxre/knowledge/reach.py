"""Which cue of a sentence bears on a pair of its entities, after NegEx (Chapman et al. 2001)."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from syntaxre.knowledge.cues import MARKING, Cues
from syntaxre.text.annotations import HEDGED, NEGATED

NAME = "\0"  # stands for each character of an entity, since a name holds no cue
TWICE_NEGATED = "twice negated"  # as in "did not deny"
_PRECEDENCE = ("conditional", TWICE_NEGATED, NEGATED, HEDGED)
_CLOSING = {"turning", "relative", "contrasting"}
_WORD = re.compile(r"\0[\0\w]*(?:[-/]\0[\0\w]*)*|\w+|[,()]")
# In words, as chosen on the training sets of ChemProt and CoNLL04.
_REACH, _CONTRAST_REACH, _BACKWARD_REACH, _CONDITION_REACH = 20, 3, 3, 8


class Verdict(NamedTuple):
    """One of the kinds in ``_PRECEDENCE``, and the words of its cue."""

    kind: str
    cue: str


class _Word(NamedTuple):
    """A word, a comma, a bracket, a whole name or a whole cue."""

    start: int
    text: str
    kinds: frozenset[str] = frozenset()


class Sentence:
    """The characters ``start`` to ``end`` of a text whose names are masked."""

    def __init__(self, text: str, start: int, end: int, cues: Cues) -> None:
        self.words, at = list[_Word](), start
        for cue in cues(text, start, end):
            self.words += _words(text, at, cue.start)
            word, at = _Word(cue.start, cue.text, cue.kinds), cue.end
            if self.words and NEGATED in self.words[-1].kinds & cue.kinds:
                first = self.words.pop()
                word = _Word(first.start, f"{first.text} {cue.text}", frozenset([TWICE_NEGATED]))
            self.words.append(word)
        self.words += _words(text, at, end)
        self.asides = _asides(self.words)

    def verdicts(self, *characters: int) -> list[Verdict]:
        """On the two entities that start at these characters, the weightiest first."""
        a, b = sorted(bisect_right(self.words, at, key=lambda w: w.start) - 1 for at in characters)
        seen = (None, self.asides[a], self.asides[b])
        before, between, after = (
            [self.words[i] for i in part if self.asides[i] in seen]
            for part in (
                range(max(a - _REACH, 0), a),
                range(max(a + 1, b - _REACH), b),
                range(b + 1, min(b + _REACH, len(self.words))),
            )
        )
        found = [*_between(between), *_around(before, between, after)]
        if _has(after[:2], {"ending"}):
            found = [verdict for verdict in found if verdict.kind != NEGATED]
        return sorted(found, key=lambda verdict: _PRECEDENCE.index(verdict.kind))


def _between(words: Sequence[_Word]) -> Iterator[Verdict]:
    for cue, gap in _reaching(words):
        is_near = len(_plain(gap)) <= _CONTRAST_REACH and not (_has_comma(gap) and _plain(gap)[1:])
        if is_near or "contrasting" not in cue.kinds:
            yield _verdict(cue, gap)


def _around(
    before: Sequence[_Word], between: Sequence[_Word], after: Sequence[_Word]
) -> Iterator[Verdict]:
    """Cues outside a pair count only if they govern a clause that holds both entities."""
    is_clause = bool(_plain(between)) and not _has(between, _CLOSING)
    for cue, gap in _reaching(before) if is_clause else ():
        if "conditional" in cue.kinds:
            governs = not _has_comma([*gap, *between])
        else:
            governs = not gap or (_has([cue, *gap[:2]], {"reporting"}) and not _has_comma(gap))
        if governs:
            yield _verdict(cue, gap)
    for cue, gap in _reaching(after[::-1]):
        if "conditional" in cue.kinds:
            governs = is_clause and len(gap) <= _CONDITION_REACH and not _has_comma(gap)
        else:  # "A blocked B, whereas C did not"
            is_near = len(gap) <= _BACKWARD_REACH and not cue.kinds & _CLOSING
            governs = is_near and _has(between, {"turning"})
        if governs:
            yield _verdict(cue, ())


def _reaching(words: Sequence[_Word]) -> Iterator[tuple[_Word, Sequence[_Word]]]:
    """The cues that nothing closes before the end of ``words``, each with the words after it."""
    last = max((i for i, word in enumerate(words) if word.kinds & _CLOSING), default=0)
    for i in range(last, len(words)):
        if words[i].kinds & {*MARKING, TWICE_NEGATED}:
            yield words[i], words[i + 1 :]


def _verdict(cue: _Word, gap: Sequence[_Word]) -> Verdict:
    kind = next((kind for kind in _PRECEDENCE if kind in cue.kinds), NEGATED)
    # "Did not say that" leaves open what "denied that" rules out.
    is_open = kind == NEGATED and _has(gap[1:2], {"reporting"})
    return Verdict(HEDGED if is_open else kind, cue.text)


def _words(text: str, start: int, end: int) -> Iterator[_Word]:
    return (_Word(word.start(), word[0]) for word in _WORD.finditer(text, start, end))


def _asides(words: Sequence[_Word]) -> list[int | None]:
    """For a word in brackets, or in a relative clause between commas: where that begins."""
    marks = "".join(
        "r" if "relative" in word.kinds else word.text if word.text in ",()" else "w"
        for word in words
    )
    asides: list[int | None] = [None] * len(words)
    for aside in re.finditer(r"\([^()]*\)|,r[^,]*,", marks):
        asides[aside.start() : aside.end()] = [aside.start()] * len(aside[0])
    return asides


def _plain(words: Iterable[_Word]) -> list[_Word]:
    return [word for word in words if word.text[0] not in f"{NAME},()"]


def _has(words: Iterable[_Word], kinds: set[str]) -> bool:
    return any(word.kinds & kinds for word in words)


def _has_comma(words: Iterable[_Word]) -> bool:
    return any(word.text == "," for word in words)
