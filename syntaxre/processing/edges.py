"""Documents' trees as the arrays of a `Graph`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from syntaxre.errors import InputError
from syntaxre.text.document import Document

# Edge types. An arc of label id `r` gives the type LABELLED + 2r to the edge that its head reads,
# and the next type to the edge that its dependent reads. So do the two kinds before it.
SELF_LOOP, UNLABELLED, WORDPIECE, LABELLED = 0, 1, 3, 5


class Edges(NamedTuple):
    """A `Graph`'s fields in numpy, and the ``deprels`` that its types stand for."""

    mask: np.ndarray
    rows: np.ndarray
    targets: np.ndarray
    sources: np.ndarray
    types: np.ndarray
    weights: np.ndarray | None
    deprels: tuple[str, ...]


def edges_of(documents: Sequence[Document], deprels: Sequence[str]) -> Edges:
    """The documents' trees, or their soft heads as weighted edges."""
    ids = {label: LABELLED + 2 * i for i, label in enumerate(deprels)}
    arcs, strengths, first = [], [], 0
    for document in documents:
        for word, head, label, weight in _arcs(document):
            if head is not None:
                arcs.append((first + head, first + word, ids.get(label, UNLABELLED)))
                strengths.append(weight)
        first += len(document.words)
    heads, words, kinds = np.array(arcs, np.int64).reshape(-1, 3).T
    loops = np.arange(first, dtype=np.int64)
    targets = np.concatenate([loops, heads, words])
    order = targets.argsort(kind="stable")
    sources = np.concatenate([loops, words, heads])[order]
    types = np.concatenate([np.full_like(loops, SELF_LOOP), kinds, kinds + 1])[order]
    weights = None
    if any(document.soft_heads is not None for document in documents):
        weights = np.array([1.0] * first + 2 * strengths, np.float32)[order]
    mask = length_mask([len(document.words) for document in documents])
    return Edges(mask, np.flatnonzero(mask), targets[order], sources, types, weights, (*deprels,))


def length_mask(lengths: Sequence[int]) -> np.ndarray:
    """``[rows, longest]``, true within each row's length."""
    return np.arange(max(lengths, default=0)) < np.array(lengths)[:, None]


def _arcs(document: Document) -> list[tuple[int, int | None, str, float]]:
    """Each arc's dependent, head, label and weight."""
    if document.heads is None:
        raise InputError("has no tree; parse it, as with SpacyParser()", document.where)
    if document.soft_heads is not None:
        return [(word, *arc) for word, arcs in enumerate(document.soft_heads) for arc in arcs]
    labels = document.deprels or [""] * len(document.heads)
    return [(word, head, labels[word], 1.0) for word, head in enumerate(document.heads)]
