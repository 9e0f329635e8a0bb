"""Documents to what an encoder reads, without the encoder."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from syntaxre.alignment.aligner import Aligner, Alignment, pad_rows
from syntaxre.alignment.windows import covering_windows, window_around
from syntaxre.errors import InputError
from syntaxre.processing.batch import ArrayBatch
from syntaxre.processing.edges import edges_of, length_mask
from syntaxre.processing.examples import Example, excerpt, origin_of
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document
from syntaxre.text.pruning import pruned

UNNAMED_DEPRELS = (
    "the layer knows only the number of its deprels, so it cannot read documents; build it with "
    "their names, such as data.deprels"
)


class _Marking(Protocol):
    def size(self, spans: Sequence[Span]) -> int: ...
    def align(self, words: Sequence[str], spans: Sequence[Span]) -> Alignment: ...


@dataclass
class Collator:
    """Makes an encoder's batches in numpy. Get it from `Encoder.collator`.

    Attributes:
        aligner: Splits words into pieces.
        max_pieces: The longest input.
        budget: The pieces that words and markers may fill.
        needs_trees: Whether the encoder reads a graph.
        deprels: The labels that its layer knows; None if it knows only their number.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> WordEncoder(backbone).collator.collate([Document(["Mia", "runs"])])["word_ids"]
        array([[-1,  0,  1, -1]])
    """

    aligner: Aligner
    max_pieces: int
    budget: int
    needs_trees: bool
    deprels: Sequence[str] | None

    def collate(
        self,
        documents: Sequence[Document],
        alignments: Sequence[Alignment] | None = None,
        rows: Sequence[int] | None = None,
    ) -> ArrayBatch:
        """Whole documents that fit the backbone. Arguments are `Encoder.collate`'s."""
        check_documents(documents)
        alignments = alignments or [self.aligner.align(document.words) for document in documents]
        for document, row in zip(documents, rows or range(len(alignments)), strict=True):
            if (size := len(alignments[row].ids)) > self.max_pieces:
                raise InputError(
                    f"{size} pieces are more than the {self.max_pieces} that fit; "
                    "split the document, or use a task, which cuts windows",
                    document.where,
                )
        ids, attention_mask, word_ids = self.aligner.padded(alignments)
        batch = ArrayBatch(input_ids=ids, attention_mask=attention_mask, word_ids=word_ids)
        batch["word_mask"] = length_mask([len(document.words) for document in documents])
        origins = [*map(origin_of, documents)]
        batch["documents"] = [whole for whole, _ in origins]
        batch["word_places"] = pad_rows([places for _, places in origins], -1)
        if len(alignments) < len(documents):
            batch["rows"] = np.array(rows, np.int64)
        if self.needs_trees or all(document.heads is not None for document in documents):
            if self.deprels is None:
                raise InputError(UNNAMED_DEPRELS)
            batch["graph"] = edges_of(documents, self.deprels)
        return batch

    def sentences(
        self, examples: Sequence[Example], anchors: Sequence[int | None] = (), marker: int = 0
    ) -> ArrayBatch:
        """Every word of each example, in windows that `Task.encoded` joins again.

        If an example has an anchor, that word of its document is in all its windows, and gets
        ``marker`` added. The batch has ``stitch`` and ``sentence_mask``.
        """
        views: list[Document] = []
        marked, places = [], []
        for number, (document, sentence, _, _) in enumerate(examples):
            anchor = anchors[number] if anchors else None
            anchor = None if anchor is None else anchor - sentence.start
            sizes = self.aligner.sizes(document.words[sentence.start : sentence.end])
            own: list[tuple[int, int]] = []
            for words, answered in covering_windows(sizes, self.budget, anchor):
                first = words.index(answered.start)
                own += [(len(views), first + i) for i in range(len(answered))]
                views.append(excerpt(document, [sentence.start + word for word in words]))
                marked.append([len(words) if anchor is None else words.index(anchor)])
            places.append(own)

        batch = self.collate(views)
        if anchors:
            batch["added_ids"] = (np.asarray(batch["word_ids"]) == pad_rows(marked, 0)) * marker
        width = batch["word_mask"].shape[1]
        batch["stitch"] = pad_rows([[row * width + i for row, i in own] for own in places], 0)
        batch["sentence_mask"] = length_mask([*map(len, places)])
        return batch

    def spans(
        self,
        examples: Sequence[Example],
        spans: Sequence[Sequence[Span]],
        marking: _Marking,
        graph: str = "full",
    ) -> ArrayBatch:
        """A view for each target: its spans marked, in a window around them, on the pruned tree.

        The targets of one example share its row, which is marked for the first. The batch has
        ``span_masks``.

        Args:
            examples: Their ``size`` includes the marking's pieces.
            spans: The one or two spans of each of their targets, in the words of its document.
            marking: An attached `Marking`.
            graph: The arcs to keep; see `prune`.
        """
        views, alignments, rows, bounds, remaining = [], [], [], [], iter(spans)
        for document, words, size, targets in examples:
            start, context = words.start, excerpt(document, range(words.start, words.end))
            for number in range(len(targets)):
                own = [Span(s.start - start, s.end - start, s.label) for s in next(remaining)]
                view = pruned(context, own[0], own[-1], graph) if self.needs_trees else context
                if size > self.budget:
                    view, own = self.windowed(view, own, marking.size(own))
                if number == 0:
                    alignments.append(marking.align(view.words, own))
                views.append(view)
                rows.append(len(alignments) - 1)
                bounds.append([[span.start, span.end] for span in own])

        batch = self.collate(views, alignments, rows)
        batch["span_masks"] = span_masks(bounds, batch["word_mask"].shape[1])
        return batch

    def windowed(
        self, view: Document, spans: list[Span], reserved: int
    ) -> tuple[Document, list[Span]]:
        """The words around the spans that fit beside ``reserved`` pieces, and the spans there."""
        kept = window_around(self.aligner.sizes(view.words), self.budget - reserved, spans)
        moved = [Span(bisect_left(kept, s.start), bisect_left(kept, s.end), s.label) for s in spans]
        return excerpt(view, kept), moved

    def widened(self, document: Document, words: Span, pieces: int) -> Span:
        """The words with their neighbours, evenly on both sides, up to ``pieces`` in all."""
        if not pieces:
            return words
        start, end, all_words = words.start, words.end, document.words
        # A quarter is left for markers.
        room = min(pieces, 3 * self.budget // 4) - sum(self.aligner.sizes(all_words[start:end]))
        while start > 0 or end < len(all_words):
            leftwards = start > 0 and (
                end == len(all_words) or words.start - start <= end - words.end
            )
            room -= len(self.aligner.pieces(all_words[start - 1 if leftwards else end]))
            if room < 0:
                break
            start, end = (start - 1, end) if leftwards else (start, end + 1)
        return Span(start, end)


def span_masks(bounds: Sequence[Sequence[Sequence[int]]], words: int) -> np.ndarray:
    """``[targets, spans, words]``, from the start and the end of each span."""
    edges, places = np.array(bounds), np.arange(words)
    return (edges[..., :1] <= places) & (places < edges[..., 1:])


def check_documents(items: Iterable[object], *others: type) -> None:
    if strays := [own for own in items if not isinstance(own, (Document, *others))]:
        remedy = "make them with Document(words), Document.from_text or a parser"
        raise InputError(f"expected a list of Documents, got {strays[0]!r:.40}; {remedy}")
