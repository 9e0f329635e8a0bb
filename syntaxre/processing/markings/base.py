"""What markings share: a pass for each target, nesting, and tokens of their own."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import ClassVar, Self

import numpy as np

from syntaxre.alignment.aligner import Aligner, Alignment
from syntaxre.processing.batch import ArrayBatch
from syntaxre.processing.collator import Collator, span_masks
from syntaxre.processing.examples import Example, excerpt
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document


class Marking:
    """How the backbone is shown a target's spans. This base leaves the text as it is.

    A subclass that marks the text writes `tokens`, `around` or `instead`. A span's ``role`` is its
    place in the target: 0 for a head entity, and 1 for a tail. One whose targets share a pass of
    the backbone writes `passes` and `rows`.

    Args:
        entity_types: The labels that spans may have.

    Attributes:
        aligner: Gives the pieces of ordinary words, once attached.
        ids: The id of each of `tokens`, once attached.
        prunes: Each target can have its own pruned tree.
        appends_markers: Its rows have ``positions``, ``groups`` and ``marker_pieces``.
        has_sides: It reads a pair from each of its entities, and its rows have ``sides``.
        reads_text_unmarked: The words get the states that they would have with no target, so
            extraction can find entities in the same pass.
        reads_once: Its pairs need nothing of the backbone but those states.
        shows_types: The model sees the spans' types.
        has_type_tokens: It needs ``entity_types``, which `train` takes from the data.
        hides_words: The spans' words are replaced, so the head gets a hidden layer by default.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> class Quoted(Marking):
        ...     def around(self, role, span):
        ...         return [*self.aligner.pieces("[")], [*self.aligner.pieces("]")]
        >>> task = RelationTask(WordEncoder(backbone), ["leads", "no_relation"], marking=Quoted())
        >>> batch = task.collate([Document.from_marked("<e1>Mia</e1> runs <e2>it</e2>", "leads")])
        >>> task.encoder.tokenizer.decode(batch["input_ids"][0])
        '[CLS] [ mia ] runs [ it ] [SEP]'
    """

    aligner: Aligner
    ids: dict[str, int]
    prunes: ClassVar[bool] = True
    appends_markers: ClassVar[bool] = False
    has_sides: ClassVar[bool] = False
    reads_text_unmarked: ClassVar[bool] = False
    reads_once: ClassVar[bool] = False
    shows_types: ClassVar[bool] = False
    has_type_tokens: ClassVar[bool] = False
    hides_words: ClassVar[bool] = False

    def __init__(self, entity_types: Sequence[str] = ()) -> None:
        self.entity_types = entity_types

    def tokens(self) -> list[str]:
        """The names of the new tokens that it needs."""
        return []

    def around(self, role: int, span: Span) -> tuple[list[int], list[int]]:
        """The ids to put before a span, and after it."""
        return [], []

    def instead(self, role: int, span: Span) -> int | None:
        """An id to stand for each of a span's words, or None to keep them."""
        return None

    def passes(
        self, collator: Collator, whole: Example, spans: Sequence[Sequence[Span]]
    ) -> Iterator[Example]:
        """Split the targets of one text, whose ``spans`` are given, into an example a pass."""
        for target, own in zip(whole.targets, spans, strict=True):
            yield whole._replace(size=whole.size + self.size(own), targets=[target])

    def count_rows(self, example: Example) -> int:
        """The passes of the backbone that one of its examples takes."""
        return 1

    def rows(
        self,
        collator: Collator,
        examples: Sequence[Example],
        spans: Sequence[Sequence[Span]],
        graph: str = "full",
    ) -> ArrayBatch:
        """The encoder's batch for such examples, with ``span_masks``; see `Collator.spans`."""
        return collator.spans(examples, spans, self, graph)

    def idle_pairs(self, batch: ArrayBatch) -> ArrayBatch:
        """The least that a head of pairs needs to run on a batch of plain text."""
        return ArrayBatch(head_mask=batch["word_mask"], tail_mask=batch["word_mask"])

    def attached(self, aligner: Aligner, add_markers: Callable[[list[str]], list[int]]) -> Self:
        """A copy for one encoder. `Task.attach` calls it."""
        marking, names = copy(self), self.tokens()
        marking.aligner, marking.ids = aligner, dict(zip(names, add_markers(names), strict=True))
        return marking

    def size(self, spans: Sequence[Span]) -> int:
        """The pieces that marking adds."""
        return sum(len(ids) for role, span in enumerate(spans) for ids in self.around(role, span))

    def align(self, words: Sequence[str], spans: Sequence[Span]) -> Alignment:
        """The pieces of ``words``. Where the spans nest, so do their markers."""
        shown: list[str | int] = [*words]
        before: dict[int, list[int]] = {}
        after: dict[int, list[int]] = {}
        for role, span in sorted(enumerate(spans), key=lambda s: s[1].start - s[1].end):
            opening, closing = self.around(role, span)
            before[span.start] = before.get(span.start, []) + opening
            after[span.end - 1] = closing + after.get(span.end - 1, [])
            if (mask := self.instead(role, span)) is not None:
                shown[span.start : span.end] = [mask] * (span.end - span.start)
        return self.aligner.align(shown, before=before, after=after)


def shared_text(
    collator: Collator, example: Example, pairs: Sequence[Sequence[Span]], markers: int = 0
) -> tuple[Document, list[tuple[Span, Span]]]:
    """The words that an example's pairs are read in, and the pairs among those.

    An example that is too long has just two entities, and gets a window that fits its ``markers``.
    """
    start, end = example.context.start, example.context.end
    text = excerpt(example.document, range(start, end))
    spans = [span for pair in pairs for span in pair]
    if start:
        spans = [Span(span.start - start, span.end - start, span.label) for span in spans]
    if example.size > collator.budget:
        text, spans = collator.windowed(text, spans, markers)
    return text, [*zip(spans[::2], spans[1::2], strict=True)]


def pair_places(pairs: Sequence[tuple[Span, Span]], words: int) -> ArrayBatch:
    """Where the pairs' entities are in their views, which have this many ``words``."""
    bounds = [[[span.start, span.end] for span in pair] for pair in pairs]
    ends = (np.array(bounds, np.int64) - [0, 1]).reshape(-1, 4)
    return ArrayBatch(marker_words=ends, span_masks=span_masks(bounds, words))
