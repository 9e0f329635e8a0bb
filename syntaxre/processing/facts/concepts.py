"""A document's concepts as the arrays of a batch, and as edges of its graph."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from syntaxre.alignment.aligner import pad_rows
from syntaxre.processing.batch import ArrayBatch
from syntaxre.processing.edges import arcs_of, length_mask
from syntaxre.text.annotations import SoftHead, Span
from syntaxre.text.concepts import Concept, nearest_mentions
from syntaxre.text.document import Document
from syntaxre.text.trees import span_head

LINKS = NEXT_SENTENCE, SAME_CONCEPT = "next-sentence", "same-concept"
_LINKED_MENTIONS = 4  # before each; all of them would be a square
_POOLED_MENTIONS = 64

# The largest value in each bin but the last, for each thing that `_places` measures.
_COUNTS, _FIRSTS = (1, 2, 4, 8), (0, 1, 3, 6)
_EDGES = ((-33, -13, -6, -3, 0, 2, 5, 12, 32, 80), (0, 1, 2, 3), _COUNTS, _COUNTS, _FIRSTS, _FIRSTS)
*_FIRST_BINS, BINS = accumulate((len(edges) + 1 for edges in _EDGES), initial=0)


class Candidates(NamedTuple):
    """A target: a text's ``concepts`` by id, and the ``pairs`` of their numbers to classify."""

    concepts: dict[str, Concept]
    pairs: Sequence[tuple[int, int]]


def linked(document: Document, concepts: Mapping[str, Concept]) -> Document:
    """With arcs from each sentence's root to the next, and between the mentions of a concept."""
    arcs: list[list[SoftHead]] = [[] for _ in document.words]
    for word, head, label, weight in arcs_of(document):
        arcs[word].append(SoftHead(head, label, weight))
    heads = document.heads or ()
    for earlier, later in pairwise(word for word, head in enumerate(heads) if head is None):
        arcs[later].append(SoftHead(earlier, NEXT_SENTENCE, 1.0))
    for concept in concepts.values():
        words = sorted({span_head(heads, span) for span in concept.mentions})
        for i, word in enumerate(words):
            before = words[max(i - _LINKED_MENTIONS, 0) : i]
            arcs[word] += [SoftHead(other, SAME_CONCEPT, 1.0) for other in before]
    return document.replace(soft_heads=arcs)


def pair_arrays(targets: Sequence[Candidates], starts: Sequence[int], width: int) -> ArrayBatch:
    """Each concept's mentions among the flattened rows of ``width`` words, and the pairs."""
    words, pairs, nearest, bins = list[list[int]](), [], [], []
    for row, (target, start) in enumerate(zip(targets, starts, strict=True)):
        first, own, shift = len(words), [*target.concepts.values()], row * width - start
        for concept in own:
            spans = concept.mentions[:_POOLED_MENTIONS]
            words.append([word + shift for s in spans for word in (s.start, s.end - 1)])
        for head, tail in target.pairs:
            a, b = nearest_mentions(own[head], own[tail])
            last = min(a.end, b.end) - 1
            between = last, max(a.start - 1, b.start - 1, last)
            pairs.append((first + head, first + tail))
            nearest.append([word + shift for word in (a.end - 1, b.end - 1, *between)])
            bins.append(_places(own[head], own[tail], b.start - a.start))
    return ArrayBatch(
        mention_words=pad_rows(words, 0).reshape(len(words), -1, 2),
        mention_mask=length_mask([len(own) // 2 for own in words]),
        concept_pairs=np.array(pairs, np.int64),
        nearest_words=np.array(nearest, np.int64),
        pair_bins=np.array(bins, np.int64),
    )


def window_arrays(
    targets: Sequence[Candidates],
    windows: Sequence[range],
    batch: ArrayBatch,
    markers: Mapping[str | None, int],
) -> ArrayBatch:
    """The markers of mentions, and for each pair the window where both are mentioned most."""
    added = np.zeros_like(batch["input_ids"])
    pieces, owners, shown, places = list[list[int]](), [], [], []
    for target, rows in zip(targets, windows, strict=True):
        counts, first_row = np.zeros((len(target.concepts), len(rows)), np.int64), len(pieces)
        spans = [(s, n) for n, own in enumerate(target.concepts.values()) for s in own.mentions]
        spans.sort(key=lambda item: item[0].start)
        for column, row in enumerate(rows):
            found = _in_window(spans, batch["word_places"][row], batch["word_ids"][row])
            for span, number, at in found:
                added[row, at] = markers.get(span.label, markers[None])
                counts[number, column] += 1
            pieces.append([own[0] for *_, own in found])
            owners.append([number for _, number, _ in found])
            shown.append(dict[tuple[int, int], int]())
        for head, tail in target.pairs:
            both = counts[head] * counts[tail]
            row = first_row + int(both.argmax())
            key = min(head, tail), max(head, tail)
            places.append(
                (row, shown[row].setdefault(key, len(shown[row]))) if both.any() else None
            )

    local = [{number: i for i, number in enumerate(dict.fromkeys(own))} for own in owners]
    shares = np.zeros(
        (len(pieces), max(1, *map(len, local)), max(1, *map(len, pieces))), np.float32
    )
    pairs = np.zeros((len(pieces), max(1, *map(len, shown)), 2), np.int64)
    for row, (numbers, own) in enumerate(zip(local, owners, strict=True)):
        shares[row, [numbers[number] for number in own], range(len(own))] = 1
        for (head, tail), column in shown[row].items():
            pairs[row, column] = numbers[head], numbers[tail]
    return ArrayBatch(
        added_ids=added,
        mention_pieces=pad_rows([own or [0] for own in pieces], 0),
        mention_shares=shares / shares.sum(2, keepdims=True).clip(1),
        window_pairs=pairs,
        context_places=np.array([at[0] * pairs.shape[1] + at[1] if at else -1 for at in places]),
    )


def _in_window(
    spans: Sequence[tuple[Span, int]], word_places: np.ndarray, word_ids: np.ndarray
) -> list[tuple[Span, int, np.ndarray]]:
    """Those of the sorted mentions that start in a window, each with its pieces there."""
    places = np.where(word_ids >= 0, word_places[word_ids], -1)
    bounds = word_places[0], word_places.max() + 1
    first, end = (bisect_left(spans, word, key=lambda item: item[0].start) for word in bounds)
    return [
        (span, number, np.flatnonzero((span.start <= places) & (places < span.end)))
        for span, number in spans[first:end]
    ]


def _places(head: Concept, tail: Concept, distance: int) -> list[int]:
    """Bins of their distance, their shared sentences, their mentions and their first sentences."""
    values = distance, len(head.sentences & tail.sentences)
    own = len(head.mentions), len(tail.mentions), min(head.sentences), min(tail.sentences)
    rows = zip(_FIRST_BINS, _EDGES, (*values, *own), strict=True)
    return [start + bisect_left(edges, value) for start, edges, value in rows]
