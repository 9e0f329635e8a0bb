"""A pipeline's words in place of provisional ones."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from syntaxre.errors import InputError
from syntaxre.text.document import Document
from syntaxre.text.raw.segmentation import VisibleText, locate_words

if TYPE_CHECKING:
    from spacy.language import Language

Norms = dict[tuple[int, int], str]

# Tokenizers take quadratic time on long runs of punctuation, and some refuse long texts. A piece
# ends at white space, failing that after a Chinese or Japanese stop, failing that anywhere.
_PIECE = re.compile(r".{1,2000}(?!\S)|.{1,2000}[\u3002\uff01\uff1f]|.{1,2000}", re.DOTALL)
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def encodable(text: str) -> str:
    """``text`` at the same length without lone surrogates, on which spaCy fails."""
    return _SURROGATE.sub("\ufffd", text)


def tokenize(nlp: Language, document: Document) -> tuple[Document, Norms]:
    """The document in the tokenizer's words, and the norms that it gave them, by their offsets.

    A norm, such as "not" for "n't", is one of the parser's features.
    """
    offsets, norms = [], {}
    seen = VisibleText(encodable(document.text or ""))
    for piece in _PIECE.finditer(seen.text):
        tokens = [token for token in nlp.tokenizer(piece[0]) if not token.is_space]
        located = locate_words(piece[0], [token.text for token in tokens])
        if located is None or piece[0][located[-1][1] if located else 0 :].strip():
            raise InputError(
                "the pipeline's tokenizer changes the text; give the document as words",
                document.where,
            )
        for token, (start, end) in zip(tokens, located, strict=True):
            offsets.append(seen.given_span(piece.start() + start, piece.start() + end))
            if token.norm != nlp.vocab[token.orth].norm:
                norms[offsets[-1]] = token.norm_
    return document.retokenized(offsets), norms
