"""Where the sentences of running text start, by sentencex's rules for its language."""

import re
import warnings
from collections.abc import Iterator
from itertools import pairwise

import sentencex

from syntaxre.errors import InputWarning
from syntaxre.text.raw.layout import block_starts

# The library makes no cut between two marks that it takes for a pair, however far apart, nor
# after the label of an inline list. So it is shown no such marks, but for the brackets of asides.
_OPENING = "{<`\"'\u00ab\u00bb\u2018\u201a\u201b\u201c\u201e\u201f\u2039\u300a\u300c\uff08"
_CLOSING = "}>\u2019\u201d\u203a\u300b\u300d\uff09"
_QUOTE = re.compile(rf"(?!(?<=\w)['\u2019]\w)[{_OPENING}{_CLOSING}]")
_LABEL = r"(?i:\w|\d\d|[ivxlcdm]+)\)"
_BRACKET = re.compile(rf"((?:\((?!{_LABEL})|\[)[^][()]{{0,100}}[^][().!?][])])|[][()]")
# It also refuses lone surrogates, and has rules of its own for lines and bullets.
_BLANKED = re.compile(
    r"[\s\ud800-\udfff\u2022\u2043\u204c\u204d\u25a0-\u25ff\u2605\u2606\u27a2-\u27a4]"
)
_OPENERS = re.compile(rf"(?:(?<=\s)[(\[{_OPENING}]+|[\u2018\u201c\u300a\u300c\uff08]+)\Z")
_PLAIN_STOP = re.compile(r"[^.]\.\s*\Z")
_BEHIND = 8  # characters before a cut that hold its marks

_SAMPLE = 2000
_ENGLISH = re.compile(r"(?i)\b(the|and|of|that|with|from|were|which|this|have|his|she|they)\b")
_LEAD = 10  # by which another language's log-probability must beat that of English


def sentence_places(text: str) -> Iterator[int]:
    """The characters at which sentences start. Each paragraph, heading and item starts one."""
    for start, end in pairwise(sorted({0, *block_starts(text), len(text)})):
        yield start
        yield from (start + place for place in _cuts(text[start:end]))


def _cuts(block: str) -> Iterator[int]:
    shown = _QUOTE.sub(" ", _BLANKED.sub(" ", block))
    shown = _BRACKET.sub(lambda match: match[1] or " ", shown)
    shown = shown.replace("Ms. ", "Mr. ")  # a title that the library lacks
    english = _found(shown, "en")
    language = _language(block[:_SAMPLE]) if english or not block.isascii() else "en"
    for place in sorted(english if language == "en" else _found(shown, language)):
        near = max(place - _BEHIND, 0)
        # Only the rules for English know initials, and the language may be mistaken.
        if place not in english and shown[near:place].rstrip().endswith("."):
            continue
        if openers := _OPENERS.search(block, near, place):
            yield openers.start()
        elif not block[place].islower() or _PLAIN_STOP.search(block, near, place):  # "Why?" he said
            yield place


def _found(text: str, language: str) -> set[int]:
    return {found["start_index"] for found in sentencex.get_sentence_boundaries(language, text)[1:]}


def _language(text: str) -> str:
    # The identifier is slow to load, so English is told by its commonest words.
    if 50 * len(_ENGLISH.findall(text)) > len(text.split()):
        return "en"
    try:
        import py3langid
    except ModuleNotFoundError:  # an export may be served without it
        message = "sentences are cut by the rules for English; for other languages, install"
        warnings.warn(f"{message} py3langid", InputWarning, stacklevel=1)
        return "en"
    scores = dict(py3langid.rank(text.encode(errors="replace")))
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > scores["en"] + _LEAD else "en"
