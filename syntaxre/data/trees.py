"""Giving documents their trees, from a parser or from files."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from syntaxre.errors import InputError, InputWarning
from syntaxre.formats import attach_trees
from syntaxre.text.document import Document

Parser = Callable[[list[Document]], Sequence[Document]]

IDLE_PARSER = "the documents keep their own trees; to have the parser's, ask to reparse"
_CHUNK_WORDS = 20_000


def check_parser(parser: object) -> None:
    if parser is not None and not callable(parser):
        raise InputError(f"the parser must be callable, such as SpacyParser({parser!r})")


def chunks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Runs of documents that are large enough to batch well, and small enough to hold."""
    chunk: list[Document] = []
    words = 0
    for document in documents:
        chunk.append(document)
        words += len(document.words) + 1
        if words >= _CHUNK_WORDS:
            yield chunk
            chunk, words = [], 0
    if chunk:
        yield chunk


def parse_where(
    documents: Sequence[Document], parser: Parser, wanted: Callable[[Document], bool]
) -> list[Document]:
    """The documents, with the ``wanted`` ones passed through ``parser``."""
    chosen = [i for i, document in enumerate(documents) if wanted(document)]
    parsed = list(parser([documents[i] for i in chosen])) if chosen else []
    if len(parsed) != len(chosen):
        raise InputError(f"the parser returned {len(parsed)} documents for {len(chosen)}")
    replacements = dict(zip(chosen, parsed, strict=True))
    return [replacements.get(i, document) for i, document in enumerate(documents)]


def with_trees(documents: Sequence[Document], trees: Any) -> list[Document]:
    """The documents with the trees of the same sentences in ``trees``; warns of those without."""
    attached, unmatched = attach_trees(documents, trees)
    if unmatched:
        places = "; ".join(document.where for document in unmatched[:3])
        warnings.warn(
            f"{len(unmatched)} of {len(attached)} documents match no sentence of the trees, and "
            f"need a parser if they have no tree of their own. The first: {places}",
            InputWarning,
            stacklevel=2,
        )
    return attached
