"""The form that the spellings of one name share."""

import re
import unicodedata
from functools import lru_cache

_BREAKS = re.compile(r"[\u00ad\u200b\u2060\ufeff]\s*?(?:\n\s*)?|(?<=[a-z])-\s*\n\s*(?=[a-z])")
_SEPARATORS = re.compile(
    r"[\s_,\"\u201c\u201d\u2010-\u2015]+|(?<=\w)-(?=\w|\n)|(?<=\w) - (?=\w)|(?<=[^\W\d])\."
)
_INITIALS = re.compile(r"\b(?:[^\W\d]\. ?){2,}")
_NUMBER_AFTER = re.compile(r"(?<=[^\W\d])(?=\d)")
_SYMBOL = re.compile(r"[A-Z]{2,3}")  # CO is not Co, nor WHO who
_CAPITALS_PLURAL = re.compile(r"(?<=[A-Z]{2})s\b")
_POSSESSIVE, _ARTICLE = (
    re.compile(r"['\u2019]s?(?!\w)"),
    re.compile(r"^(?:the|The|an?|An|A(?= [a-z]{3})) (?=.)"),
)
_LATIN_ACCENTS = re.compile(r"(?<=[A-Za-z])[\u0300-\u036f]+")
_PLURALS = [
    (re.compile(pattern), ending)
    for pattern, ending in {
        r"(?<=\w\w)ies$": "y",
        r"(?<=\w(?:[^dp]os|lys))es$": "is",
        r"(?:(?<=ss)|(?<=sh)|(?<=x)|(?<=[nt]ch)|(?<=[rtnp]us))es$": "",
        r"(?<=\w\w[^sui\d])s$": "",
    }.items()
]
_SPELLINGS = {"ae": "e", "oe": "e", "our": "or", "is": "iz", "ph": "f", "re": "er"}
_BRITISH = re.compile(
    r"[ao]e(?=\w\w|a$)|(?<=\w{3})our(?=$|al|ed|ing)|(?<=\w{3})is(?=e|ation|ing)|(?<=sul)ph|(?<=\w\w[bt])re$"
)


@lru_cache(2**14)
def normalised(name: str, *, common: bool = False) -> str:
    """``name`` without case, accents, hyphens or an article.

    A word in lower case also loses its plural and its British spelling. One with a capital may be
    a proper name, and keeps them unless it is known to be ``common``.
    """
    words = _NUMBER_AFTER.sub(" ", _CAPITALS_PLURAL.sub("", " ".join(words_of(name)))).split()
    keeps_case = not (name.isupper() and len(words) > 1) and not any(map(str.isdigit, name))
    return " ".join(w if keeps_case and _SYMBOL.fullmatch(w) else _stem(w, common) for w in words)


def words_of(name: str) -> list[str]:
    """As they are written, but without accents, an article or a possessive."""
    whole = unicodedata.normalize("NFKD", unbroken(name))
    plain = unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", whole))
    plain = _ARTICLE.sub("", _POSSESSIVE.sub("", plain).strip())
    plain = _INITIALS.sub(lambda own: re.sub("[. ]", "", own[0]) + " ", plain)
    return _SEPARATORS.sub(" ", plain).split() or [name]


def unbroken(name: str) -> str:
    """Without soft hyphens, and those at the end of a line."""
    return _BREAKS.sub("", name)


def _stem(word: str, common: bool) -> str:
    # A short word that ends in a capital is an abbreviation: AIDS, but SEIZURES.
    keeps_ending = not (word.islower() or common) or (len(word) < 6 and word[-1].isupper())
    word = word.casefold()
    if keeps_ending:
        return word
    singular = next((rule.sub(end, word) for rule, end in _PLURALS if rule.search(word)), word)
    return _BRITISH.sub(lambda part: _SPELLINGS[part[0]], singular)
