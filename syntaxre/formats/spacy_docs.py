"""A spaCy ``Doc`` as a `Document`."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from syntaxre.errors import InputError
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document
from syntaxre.text.validation import check_heads

if TYPE_CHECKING:
    from spacy.tokens import Doc

ROOT, UNSPECIFIED = "ROOT", "dep"


def from_spacy(doc: Doc) -> Document:
    """The text, words and offsets of ``doc``, and any trees, tags, sentences and entities.

    White-space tokens are no words: their dependents pass to the nearest word above them, and an
    entity of nothing else has no counterpart.

    Examples:
        >>> import spacy
        >>> from_spacy(spacy.blank("en")("Mia  runs.")).words
        ('Mia', 'runs', '.')
    """
    from spacy.tokens import Doc

    if not isinstance(doc, Doc):
        raise InputError(f"expected a spaCy Doc, got {doc!r:.40}; for a Span, call its as_doc()")
    # A DocBin's bare vocabulary leaves `is_space` unset.
    tokens = [token for token in doc if not token.text.isspace()]
    kept = [token.i for token in tokens]
    position = {i: word for word, i in enumerate(kept)}

    firsts = None
    if doc.has_annotation("SENT_START") or doc.has_annotation("DEP"):
        firsts = sorted({bisect_left(kept, sentence.start) for sentence in doc.sents} - {len(kept)})
    heads = deprels = None
    if doc.has_annotation("DEP"):
        check_heads([None if token.head.i == token.i else token.head.i for token in doc])
        heads = [
            next((position[a.i] for a in t.ancestors if not a.text.isspace()), None) for t in tokens
        ]
        deprels = [
            ROOT if head is None and token.head.i != token.i else token.dep_ or UNSPECIFIED
            for token, head in zip(tokens, heads, strict=True)
        ]
        join_trees(heads, deprels, firsts or ())
    entities = [
        Span(bisect_left(kept, entity.start), bisect_left(kept, entity.end), entity.label_ or None)
        for entity in doc.ents
    ]
    return Document(
        [token.text for token in tokens],
        heads,
        deprels,
        [entity for entity in entities if entity.start < entity.end],
        text=doc.text,
        pos=[token.pos_ or "X" for token in tokens] if doc.has_annotation("POS") else None,
        sentence_starts=firsts,
        offsets=[(token.idx, token.idx + len(token)) for token in tokens],
    )


def join_trees(heads: list[int | None], deprels: list[str], firsts: Sequence[int]) -> None:
    """Make each sentence one tree, in place: further roots depend on the first."""
    for start, end in pairwise([*firsts, len(heads)]):
        sentence = range(start, end)
        root, *others = [w for w in sentence if (head := heads[w]) is None or head not in sentence]
        if heads[root] is not None:
            heads[root], deprels[root] = None, ROOT
        for word in others:
            heads[word], deprels[word] = root, UNSPECIFIED
