"""What passes from a processor to a model."""

from typing import Generic, Self, TypedDict, TypeVar

import numpy as np

from syntaxre.processing.edges import Edges
from syntaxre.processing.examples import Answer, Target
from syntaxre.text.document import Document

IGNORED = -100  # the target that cross_entropy skips
TEXT, PADDING = 0, -1  # in a batch's ``groups``

Array = TypeVar("Array")
Trees = TypeVar("Trees")


class Opaque(list[Answer]):
    """Plain values. With a ``to`` of their own, Lightning does not search them for tensors."""

    def to(self, *_: object, **__: object) -> Self:
        return self


class Batch(TypedDict, Generic[Array, Trees], total=False):
    """A dict of numpy arrays as a `Processor` makes it, and of tensors as a `Task` gets it.

    A row is one pass of the backbone, and a view is a row under one graph. Add any key of your own.

    Attributes:
        input_ids: ``[rows, pieces]``. Ids beyond the vocabulary are markers.
        attention_mask: ``[rows, pieces]``, 1 at real pieces.
        word_ids: ``[rows, pieces]``, each piece's word, or -1.
        token_type_ids: ``[rows, pieces]``, each piece's text in a pair, from a `GraphCollator`.
        added_ids: ``[rows, pieces]``, a marker to add to a piece's embedding, or 0.
        groups: ``[rows, pieces]`` with packed markers: 0 in the text, a pair's number at its
            markers, and -1 in the padding.
        positions: ``[rows, pieces]``, then the place in the text that each piece stands at.
        word_mask: ``[views, words]``, true at real words.
        word_places: ``[views, words]``, each word's place in its document, or -1.
        documents: Each view's document. Only a processor has them, to look up a feature of its own.
        rows: ``[views]``, each view's row, if some share one.
        graph: The views' `Graph`, if there are trees.
        span_masks: ``[views, spans, words]``, true within each of a target's spans.
        head_mask: ``[pairs, words]``, true within the head entity.
        tail_mask: The same for the tail.
        pair_rows: ``[pairs]``, each pair's row, with packed markers. Rows are then the views.
        marker_pieces: ``[pairs, 4]``, its markers in that row: the head's two, then the tail's.
        marker_words: ``[pairs, 4]``, the words that they stand at.
        swapped: ``[pairs]``, true where the two changed places, to be read in text order.
        stitch: ``[sentences, words]``, each word's place among the flattened views of its windows.
        sentence_mask: ``[sentences, words]``, true at real words.
        labels: The gold label ids, in the shape that the task states.
        heads: ``[sentences, words]``, gold heads; a root heads itself.
        pos: ``[sentences, words]``, the ids of gold parts of speech.
        gold: Each target's right answer, for `Task.score`.
        targets: The targets themselves, where the processor's ``decode`` reads them.
        pair_labels: In extraction's training, the labels of the gold entities' pairs.
        pairs: Then their own batch, unless they share the rows of this one.
        states: The word states that the head read. `Task.encoded` leaves them here for the loss.
    """

    input_ids: Array
    attention_mask: Array
    word_ids: Array
    token_type_ids: Array
    added_ids: Array
    groups: Array
    positions: Array
    word_mask: Array
    word_places: Array
    documents: list[Document]
    rows: Array
    graph: Trees
    span_masks: Array
    head_mask: Array
    tail_mask: Array
    pair_rows: Array
    marker_pieces: Array
    marker_words: Array
    swapped: Array
    stitch: Array
    sentence_mask: Array
    labels: Array
    heads: Array
    pos: Array
    gold: list[Answer]
    targets: list[Target]
    pair_labels: Array
    pairs: "Batch[Array, Trees]"
    states: Array


ArrayBatch = Batch[np.ndarray, Edges]
