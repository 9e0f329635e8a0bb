"""Documents' trees as the arrays of a `Graph`."""

import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from syntaxre.errors import InputError, InputWarning
from syntaxre.text.document import Document

# Edge types. An arc of label id `r` gives the type LABELLED + 2r to the edge that its head reads,
# and the next type to the edge that its dependent reads. So do the two kinds before it.
SELF_LOOP, UNLABELLED, WORDPIECE, LABELLED = 0, 1, 3, 5
MOST_UNLABELLED, _FEW_ARCS = 0.05, 10

Arc = tuple[int, int | None, str, float]  # the dependent, its head, the label and the weight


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
    is_soft = any(document.soft_heads is not None for document in documents)
    lengths = [len(document.words) for document in documents]
    return edges_from([*map(arcs_of, documents)], lengths, deprels, is_soft)


def edges_from(
    graphs: Sequence[Iterable[Arc]], lengths: Sequence[int], deprels: Sequence[str], is_soft: bool
) -> Edges:
    ids = {label: LABELLED + 2 * i for i, label in enumerate(deprels)}
    arcs, strengths, first = [], [], 0
    for own, length in zip(graphs, lengths, strict=True):
        for word, head, label, weight in own:
            if head is not None:
                arcs.append((first + head, first + word, ids.get(label, UNLABELLED)))
                strengths.append(weight)
        first += length
    heads, words, kinds = np.array(arcs, np.int64).reshape(-1, 3).T
    loops = np.arange(first, dtype=np.int64)
    targets = np.concatenate([loops, heads, words])
    order = targets.argsort(kind="stable")
    sources = np.concatenate([loops, words, heads])[order]
    types = np.concatenate([np.full_like(loops, SELF_LOOP), kinds, kinds + 1])[order]
    weights = np.array([1.0] * first + 2 * strengths, np.float32)[order] if is_soft else None
    mask = length_mask(lengths)
    return Edges(mask, np.flatnonzero(mask), targets[order], sources, types, weights, (*deprels,))


def warn_if_unlabelled(types: np.ndarray, deprels: Sequence[str]) -> None:
    """A rare label may be missing from a list, but a list that misses many is the wrong one."""
    unlabelled, labelled = (types == UNLABELLED).sum(), (types >= LABELLED).sum() / 2
    if deprels and unlabelled > max(MOST_UNLABELLED * (unlabelled + labelled), _FEW_ARCS):
        message = "many arcs have a label that is not among the deprels, and so count as unlabelled"
        warnings.warn(f"{message}; list the labels of all your data", InputWarning, stacklevel=3)


def length_mask(lengths: Sequence[int]) -> np.ndarray:
    """``[rows, longest]``, true within each row's length."""
    return np.arange(max(lengths, default=0)) < np.array(lengths)[:, None]


def arcs_of(document: Document) -> list[Arc]:
    if document.heads is None:
        raise InputError("has no tree; parse it, as with SpacyParser()", document.where)
    if document.soft_heads is not None:
        return [(word, *arc) for word, arcs in enumerate(document.soft_heads) for arc in arcs]
    labels = document.deprels or [""] * len(document.heads)
    return [(word, head, labels[word], 1.0) for word, head in enumerate(document.heads)]
