"""The form that the spellings of one name share."""

import re
import unicodedata

# People, places and firms differ by what would elsewhere be a plural or a spelling.
_PROPER = re.compile(
    r"(?i)per(son)?s?|peop(le)?|loc(ation)?s?|gpe|city|country|org(ani[sz]ation)?s?"
)
_SEPARATORS = re.compile(r"[\s_,\"\u201c\u201d\u2010-\u2015]+|(?<=\w)-(?=\w)|(?<=[^\W\d])\.")
_INITIALS = re.compile(r"\b(?:[^\W\d]\. ?){2,}")
_NUMBER_AFTER = re.compile(r"(?<=[^\W\d])(?=\d)")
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
        r"(?<=\w\w[^sui])s$": "",
    }.items()
]
_SPELLINGS = {"ae": "e", "oe": "e", "our": "or", "is": "iz", "ph": "f", "re": "er"}
_BRITISH = re.compile(
    r"[ao]e(?=\w\w|a$)|(?<=\w{3})our(?=$|al|ed|ing)|(?<=\w{3})is(?=e|ation|ing)|(?<=sul)ph|(?<=\w\w[bt])re$"
)


def normalised(name: str, type: str | None = None) -> str:
    """``name`` without case, accents, hyphens, an article, a plural or British spelling."""
    plain = unicodedata.normalize(
        "NFC", _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", name))
    )
    plain = _ARTICLE.sub("", _POSSESSIVE.sub("", plain).strip())
    plain = _INITIALS.sub(lambda own: re.sub("[. ]", "", own[0]) + " ", plain)
    words = _NUMBER_AFTER.sub(" ", _SEPARATORS.sub(" ", plain)).split() or [name]
    if _PROPER.fullmatch(type or ""):
        return " ".join(words).casefold()
    # A short word that ends in a capital is an abbreviation: AIDS, but SEIZURES and MRIs.
    stems = (
        w.casefold() if len(w) < 6 and w[-1].isupper() else _singular(w.casefold()) for w in words
    )
    return " ".join(_BRITISH.sub(lambda part: _SPELLINGS[part[0]], stem) for stem in stems)


def _singular(word: str) -> str:
    changed = (rule.sub(ending, word) for rule, ending in _PLURALS if rule.search(word))
    return next(changed, word)
