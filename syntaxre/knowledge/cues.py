"""The words that deny or hedge, and where a text has them."""

import os
import re
import sys
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from syntaxre.errors import InputError
from syntaxre.text.annotations import STATUSES

CueTable = Mapping[str, Sequence[str]] | str | os.PathLike[str]
MARKING = (*STATUSES, "contrasting", "conditional")
_KINDS = (*MARKING, "turning", "relative", "reporting", "ending", "ignored")
_ENGLISH = Path(__file__).with_name("cues.toml")
_WORD_GAP = re.compile(r"[_/.-]|(?<=[a-z])(?=[A-Z])")


class Cue(NamedTuple):
    """The kinds that the table lists it under, its words, and their characters."""

    kinds: frozenset[str]
    text: str
    start: int
    end: int


class Cues:
    """Finds the cues of a table, which lists them by kind. By default it is the English one."""

    def __init__(self, table: CueTable | None = None) -> None:
        self.is_english = table is None
        listed = table if isinstance(table, Mapping) else _read(Path(table or _ENGLISH))
        for kind, phrases in listed.items():
            is_list = isinstance(phrases, list | tuple)
            if not (kind in _KINDS and is_list and all(map(_is_phrase, phrases))):
                where = None if isinstance(table, Mapping) else str(table)
                problem = f"{kind!r:.40} must be one of {', '.join(_KINDS)}, and list words"
                raise InputError(problem, where)
        cues = sorted(((p, k) for k in listed for p in listed[k]), key=lambda cue: -len(cue[0]))
        self._patterns = [(re.compile(_pattern(phrase)), kind) for phrase, kind in cues]
        choices = "|".join(pattern.pattern for pattern, _ in self._patterns) or "(?!)"
        self._any = re.compile(rf"(?=\S)(?!(?<=\w)\w)(?:{choices})")
        self._kinds: dict[str, frozenset[str]] = {}

    def __call__(self, text: str, start: int = 0, end: int = sys.maxsize) -> Iterator[Cue]:
        for match in self._any.finditer(text, start, end):
            words = " ".join(match[0].split())
            if words not in self._kinds:
                kinds = (kind for pattern, kind in self._patterns if pattern.fullmatch(words))
                self._kinds[words] = frozenset(kinds)
            if "ignored" not in self._kinds[words]:
                yield Cue(self._kinds[words], words.removeprefix(", "), *match.span())

    def kinds_in(self, label: str) -> set[str]:
        """Those that are part of a label's meaning, as in ``ruled_out`` or ``mayTreat``."""
        return {kind for cue in self(_WORD_GAP.sub(" ", label).lower()) for kind in cue.kinds}


def _read(path: Path) -> dict[str, Sequence[str]]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        remedy = 'give a TOML file in UTF-8, with lines such as negated = ["not", "never"]'
        raise InputError(f"cannot be read ({error}); {remedy}", str(path)) from None


def _is_phrase(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip("* "))


def _pattern(phrase: str) -> str:
    pattern = r"\s+".join(map(re.escape, phrase.split()))
    whole_word = r"(?!\w)" * bool(re.search(r"[\w*]$", phrase))
    pattern = pattern.replace(r"\*", r"\w{0,20}").replace("'", "['\u2019]") + whole_word
    return f"(?i:{pattern})" if phrase == phrase.lower() else pattern
