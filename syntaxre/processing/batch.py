"""What passes from a processor to a model."""

from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypedDict, TypeVar

import numpy as np

from syntaxre.processing.edges import Edges
from syntaxre.text.document import Document

IGNORED = -100  # the target that cross_entropy skips
TEXT, PADDING = 0, -1  # in a batch's ``groups``
MOST_WIDTH = 30  # of spans, by default: one stray span should not set the cost of all sentences

Array = TypeVar("Array")
Trees = TypeVar("Trees")


class Opaque:
    """Plain values in a batch. It is no list, since Lightning would search one for tensors."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.values = [*values]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Opaque | list) and self.values == [*other]

    def __getitem__(self, index: int) -> Any:
        return self.values[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def __len__(self) -> int:
        return len(self.values)


class Batch(TypedDict, Generic[Array, Trees], total=False):
    """A dict of numpy arrays as a `Processor` makes it, and of tensors as a `Task` gets it.

    A row is one pass of the backbone, and a view is a row under one graph. Add any key of your own.

    Attributes:
        input_ids: ``[rows, pieces]``. Ids beyond the vocabulary are markers.
        attention_mask: ``[rows, pieces]``, 1 at real pieces.
        word_ids: ``[rows, pieces]``, each piece's word, or -1.
        token_type_ids: ``[rows, pieces]``, each piece's text in a pair, from a `GraphCollator`.
        added_ids: ``[rows, pieces]``, a marker to add to a piece's embedding, or 0.
        groups: ``[rows, pieces]`` with appended markers: 0 in the text, a pair's number at its
            markers, and -1 in the padding.
        positions: ``[rows, pieces]``, then the place in the text that each piece stands at.
        word_mask: ``[views, words]``, true at real words.
        piece_counts: With a graph: empty, ``[0, pieces in words, real pieces]``. Its shape spares a
            GPU a wait; remove it if you change the mask or the words.
        word_places: ``[views, words]``, each word's place in its document, or -1.
        documents: Each view's document. Only a processor has them, to look up a feature of its own.
        rows: ``[views]``, each view's row, if some share one.
        graph: The views' `Graph`, if there are trees.
        span_masks: ``[views, spans, words]``, true within each of a target's spans.
        head_mask: ``[pairs, words]``, true within the head entity.
        tail_mask: The same for the tail.
        pair_rows: ``[pairs]``, each pair's view, if pairs share one.
        marker_pieces: ``[pairs, 4]``, its markers in its row: the head's two, then the tail's.
        marker_words: ``[pairs, 4]``, the first and the last word of the head, and of the tail.
        pair_types: ``[pairs, 2]`` with the marking ``none``: 1 + the id of each type, or 0.
        sides: ``[pairs, 2]`` with the marking ``subject``: the head's side and the tail's. The five
            keys above are then of sides, with the subject in the head's place.
        object_types: ``[sides]``, the id of each object's type, or -100.
        swapped: ``[pairs]``, true where the two changed places, to be read in text order.
        surface_ids: ``[pairs, features]``, hashed features, for a model with a surface model.
        stitch: ``[sentences, words]``, each word's place among the flattened views of its windows.
        sentence_mask: ``[sentences, words]``, true at real words.
        predicates: ``[sentences]``, for roles: each row's predicate among its words.
        text_stitch: Like ``stitch``, for the unmarked sentences whose predicates are sought.
        predicate_labels: In that shape: 1 at a predicate, 0 at other words, and -100 if unknown.
        earlier_states: ``[words, dim]`` from a first stage, into which ``stitch`` counts on. In
            extraction, ``[views, words, dim]``.
        sense_ids: ``[sentences, candidates, 2]``, the rows of each sense and of its number.
        sense_priors: ``[sentences, candidates]``, the log of how often training has each.
        sense_labels: ``[sentences]``, the gold sense among the candidates, or -100.
        mention_words: ``[concepts, mentions, 2]``, for facts: the first and the last word of each
            mention, among the flattened ``states``.
        mention_mask: ``[concepts, mentions]``, true at real mentions.
        concept_pairs: ``[pairs, 2]``, the numbers of the head and the tail.
        nearest_words: ``[pairs, 4]``, the last words of the two nearest mentions, the word before
            those between them, and the last of those.
        pair_bins: ``[pairs, 6]``, ids for how near, how often and how early the two are mentioned.
        mention_pieces: ``[rows, mentions]``, the first piece of each mention in a window.
        mention_shares: ``[rows, concepts, mentions]``, the mean over a concept's mentions there.
        window_pairs: ``[rows, pairs, 2]``, the pairs of those that take their context there.
        context_places: ``[pairs]``, each pair's place among those, flattened, or -1.
        labels: The gold label ids, in the shape that the task states.
        heads: ``[sentences, words]``, gold heads; a root heads itself.
        pos: ``[sentences, words]``, the ids of gold parts of speech.
        gold: Each target's right answer, for `Task.score`.
        targets: The targets themselves, where the processor's ``decode`` reads them.
        sheet: In validation, the documents that the batch completes, for `Task.score`.
        threshold: In prediction, the one to decode with.
        pair_labels: In extraction's training, the labels of the gold entities' pairs.
        pairs: Then their own batch, unless they share the rows of this one.
        states: The word states that the head read. `Task.encoded` leaves them here for the loss.
        pair_states: Likewise ``[pairs, width]``, what the classifier of pairs read. With the
            marking ``subject``, that is the head's side and then the tail's.
        attention_states: See `Encoder.watch_attention`; ``[rows, heads, pieces, width]`` each.
        text_states: Those of ``text_stitch``.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> task = RelationTask(WordEncoder(backbone), ["leads", "no_relation"])
        >>> document = Document.from_marked("<e1>Mia</e1> runs <e2>Zorbo</e2>", "leads")
        >>> task.collate([document])["tail_mask"]
        tensor([[False, False,  True]])
    """

    input_ids: Array
    attention_mask: Array
    word_ids: Array
    token_type_ids: Array
    added_ids: Array
    groups: Array
    positions: Array
    word_mask: Array
    piece_counts: Array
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
    pair_types: Array
    sides: Array
    object_types: Array
    swapped: Array
    surface_ids: Array
    stitch: Array
    sentence_mask: Array
    predicates: Array
    text_stitch: Array
    predicate_labels: Array
    earlier_states: Array
    sense_ids: Array
    sense_priors: Array
    sense_labels: Array
    mention_words: Array
    mention_mask: Array
    concept_pairs: Array
    nearest_words: Array
    pair_bins: Array
    mention_pieces: Array
    mention_shares: Array
    window_pairs: Array
    context_places: Array
    labels: Array
    heads: Array
    pos: Array
    gold: Any
    targets: Any
    sheet: Any
    threshold: float
    pair_labels: Array
    pairs: "Batch[Array, Trees]"
    states: Array
    pair_states: Array
    attention_states: tuple[Array, Array]
    text_states: Array


ArrayBatch = Batch[np.ndarray, Edges]
