"""A document as passages short enough to parse, and their analyses as a document again."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from syntaxre.errors import InputError
from syntaxre.formats.spacy_docs import UNSPECIFIED, join_trees
from syntaxre.parsing.boundaries import Starts, likely_starts
from syntaxre.parsing.tokenization import Norms, encodable
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

PASSAGE_WORDS = 1000
_ESCAPES = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "\\/": "/",
    "\\*": "*",
}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)), re.IGNORECASE | re.ASCII)
_JOINS_LEFT = re.compile(r"[.,;:!?%)\]}]+|-|['\u2019](s|re|ve|ll|d|m)|n['\u2019]t", re.IGNORECASE)
_JOINS_RIGHT = frozenset("([{$-")


class Passage(NamedTuple):
    """All that a pipeline is shown at once, and so the key to its analysis."""

    words: list[str]
    spaces: list[bool]
    norms: list[str | None]
    starts: Starts

    def to_spacy(self, vocab: Vocab) -> Doc:
        from spacy.tokens import Doc

        doc = Doc(vocab, words=self.words, spaces=self.spaces, sent_starts=[*self.starts])
        for token, norm in zip(doc, self.norms, strict=True):
            if norm is not None:
                token.norm_ = norm
        return doc


class Analysis(NamedTuple):
    """What a pipeline made of a passage. A label that it did not give is the empty string."""

    heads: list[int | None]
    deprels: list[str]
    pos: list[str]
    starts: Starts
    entities: list[tuple[int, int, str]]

    @classmethod
    def from_spacy(cls, doc: Doc, passage: Passage) -> Analysis:
        if len(doc) != len(passage.words):
            raise InputError(
                "a component of the pipeline merges or splits words; disable it, or declare it "
                "with retokenizes=True"
            )
        return cls(
            [None if token.head.i == token.i else token.head.i for token in doc],
            [token.dep_ for token in doc],
            [token.pos_ for token in doc],
            [token.is_sent_start for token in doc],
            [(entity.start, entity.end, entity.label_) for entity in doc.ents],
        )


def split(document: Document, starts: Starts, norms: Norms) -> Iterator[Passage]:
    """The passages of a document: from each known start of a sentence to the next."""
    words = [_ESCAPE.sub(lambda m: _ESCAPES[m[0].upper()], encodable(w)) for w in document.words]
    if document.text is not None and document.offsets is not None:
        spaces = [document.text[end : end + 1].isspace() for _, end in document.offsets]
        normed = [*map(norms.get, document.offsets)]
    else:
        spaces, normed = _likely_spaces(words), [None] * len(words)
    for a, b in pairwise([*_cuts(document, starts), len(words)]):
        yield Passage(words[a:b], spaces[a:b], normed[a:b], [True, *starts[a + 1 : b]])


def merge(
    document: Document, starts: Starts, analyses: Iterable[Analysis], *, entities: bool
) -> Document:
    """The document with the analyses of its passages. What they lack stays as it was."""
    heads: list[int | None] = []
    deprels: list[str] = []
    pos: list[str] = []
    chosen: list[bool | None] = []
    found: list[Span] = []
    for analysis in analyses:
        shift = len(heads)
        heads += [None if head is None else head + shift for head in analysis.heads]
        deprels += analysis.deprels
        pos += analysis.pos
        chosen += analysis.starts
        found += [Span(a + shift, b + shift, label or None) for a, b, label in analysis.entities]

    # Each word is decided by the first that has an opinion: the input, the pipeline, punctuation.
    chosen = [ours if ours is not None else its for ours, its in zip(starts, chosen, strict=True)]
    likely = likely_starts(document) if None in chosen else set()
    firsts = [w for w, start in enumerate(chosen) if (w in likely if start is None else start)]
    parsed = any(deprels)
    if parsed:
        join_trees(heads, deprels, firsts)
    return document.replace(
        heads=heads if parsed else document.heads,
        deprels=[deprel or UNSPECIFIED for deprel in deprels] if parsed else document.deprels,
        pos=[tag or "X" for tag in pos] if any(pos) else document.pos,
        sentence_starts=firsts,
        entities=document.entities or (found if entities else ()),
    )


def _likely_spaces(words: list[str]) -> list[bool]:
    # The parser reads spaces too. With one after every word, three times as many heads differ from
    # those of the raw text.
    return [
        not (after is None or word in _JOINS_RIGHT or _JOINS_LEFT.fullmatch(after))
        for word, after in zip_longest(words, words[1:])
    ]


def _cuts(document: Document, starts: Starts) -> Iterator[int]:
    likely = likely_starts(document) if len(starts) > PASSAGE_WORDS else set()
    known = [word for word, start in enumerate(starts) if start]
    for cut, end in pairwise([*known, len(starts)]):
        yield cut
        while end - cut > PASSAGE_WORDS:
            reach = range(cut + 1, cut + PASSAGE_WORDS + 1)
            cut = max(reach, key=lambda word: (starts[word] is None, word in likely, word))
            yield cut
