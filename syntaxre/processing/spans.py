"""Entities as classified spans, which may nest and overlap."""

import warnings
from collections.abc import Iterable, Sequence

import numpy as np

from syntaxre.decoding.thresholds import EVEN, best_classes
from syntaxre.errors import InputError, InputWarning
from syntaxre.processing.base import Arrays
from syntaxre.processing.batch import IGNORED, MOST_WIDTH, ArrayBatch, Opaque
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Example, Purpose, warn_of
from syntaxre.processing.tagging import Found, NERProcessor, Tagged, from_sentence_start
from syntaxre.text.annotations import Json, Span
from syntaxre.text.bio import outermost
from syntaxre.text.document import Document

_ALWAYS_KEPT = 16
_USUAL_WIDTH = 10  # until there is data


class SpanProcessor(NERProcessor):
    """Classifies every span of a sentence. Its arguments are `SpanNERTask`'s.

    A batch has ``labels``, ``[sentences, words, max_width]``: 0 for no entity, else 1 + the
    label's id, and -100 for a span that is no candidate.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> processor = SpanNERTask(WordEncoder(backbone), ["PER"], max_width=2).processor
        >>> examples = processor.examples([Document(["Mia", "runs"], entities=[Span(0, 1, "PER")])])
        >>> processor.collate(examples)["labels"].tolist()
        [[[1, 0], [0, -100]]]
    """

    learns_around_gaps = True

    def __init__(
        self,
        collator: Collator,
        labels: list[str],
        max_width: int | None,
        nested: bool | None,
        context: int,
        threshold: float = EVEN,
    ) -> None:
        super().__init__(collator, labels, threshold=threshold)
        if (max_width is not None and max_width < 1) or context < 0:
            raise InputError("max_width must be 1 or more, and context 0 or more")
        given = {"max_width": max_width, "nested": nested}
        self.left_open = frozenset(name for name in given if given[name] is None)
        self.max_width, self.nested = max_width or _USUAL_WIDTH, nested is None or nested
        self.context = context

    def settings_from(self, documents: Sequence[Document]) -> dict[str, Json]:
        return span_options(documents)

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        examples = []
        for document, sentence, _, targets in super().examples(documents, purpose):
            words = self.collator.widened(document, sentence, self.context)
            examples.append(
                Example(document, words, sum(self.piece_counts(document, words)), targets)
            )
        return examples

    def collate(self, examples: Sequence[Example]) -> ArrayBatch:
        batch = self.collator.sentences(examples)
        targets: list[Tagged] = [example.targets[0] for example in examples]
        # Only the sentence's own words go on, and not those of its context.
        sizes = np.array([t.sentence.end - t.sentence.start for t in targets])[:, None]
        firsts = np.array([e.targets[0].sentence.start - e.context.start for e in examples])
        words = np.arange(sizes.max())
        own = firsts[:, None] + np.minimum(words, sizes - 1)
        batch["stitch"] = np.take_along_axis(batch["stitch"], own, 1)
        batch["sentence_mask"] = words < sizes
        labels = batch["labels"] = np.where(self._fits(sizes[:, 0], len(words)), 0, IGNORED)
        for row, target in enumerate(targets):
            if target.has_gap:
                labels[row] = IGNORED
            for start, end, label in from_sentence_start(self.reachable(target), target):
                if label in self.labels:
                    labels[row, start, end - start - 1] = 1 + self.labels.index(label)
        batch["gold"] = Opaque(from_sentence_start(target.spans, target) for target in targets)
        return batch

    def decode(self, logits: Arrays, batch: ArrayBatch, threshold: float) -> list[list[Found]]:
        """Each sentence's spans in order. One that overlaps a likelier one stays only if spans are
        ``nested``, and if it needs no help from a low threshold.
        """
        sizes = batch["sentence_mask"].sum(1)
        best, chances = best_classes(logits, 0, threshold)
        rows: list[dict[Found, bool]] = [{} for _ in sizes]
        for row, start, extra in np.argwhere(
            (best > 0) & self._fits(sizes, best.shape[1])
        ).tolist():
            label, chance = self.labels[best[row, start, extra] - 1], chances[row, start, extra]
            # Below even odds, it is mostly another guess at the likelier one's boundaries.
            may_overlap = self.nested and bool(logits[row][start, extra].argmax())
            rows[row][start, start + extra + 1, label, float(chance)] = may_overlap
        return [_likeliest(_apart(row), n) for row, n in zip(rows, sizes.tolist(), strict=True)]

    def reachable(self, target: Tagged) -> list[Span]:
        first, end = target.sentence.start, target.sentence.end
        inside = (s for s in target.spans if first <= s.start and s.end <= end)
        return [
            *{(s.start, s.end): s for s in inside if s.end - s.start <= self.max_width}.values()
        ]

    def _warn_unreached(self, documents: list[Document], fate: str) -> None:
        causes = "have more words than max_width, leave their sentence or have a second label"
        warn_of(documents, f"gold spans {causes}, and {fate}")

    def _fits(self, sizes: np.ndarray, words: int) -> np.ndarray:
        return np.arange(words)[:, None] + np.arange(self.max_width) < sizes[:, None, None]


def span_options(documents: Sequence[Document]) -> dict[str, Json]:
    """The ``max_width`` and ``nested`` that suit the documents' entities."""
    rows = [document.entities for document in documents]
    widest = max((span.end - span.start for row in rows for span in row), default=1)
    nested = any(len(outermost(row)) < len({*row}) for row in rows)
    return {"max_width": min(widest, MOST_WIDTH), "nested": nested}


def _likeliest(spans: list[Found], words: int) -> list[Found]:
    """An untrained model finds entities everywhere, and their pairs would never end."""
    if len(spans) <= (most := max(words, _ALWAYS_KEPT)):
        return spans
    message = "a sentence got more entities than it has words; only that many are kept"
    warnings.warn(message, InputWarning, stacklevel=2)
    return sorted(sorted(spans, key=lambda span: -span[3])[:most])


def _apart(may_overlap: dict[Found, bool]) -> list[Found]:
    kept, taken = [], set[int]()
    for span in sorted(may_overlap, key=lambda span: -span[3]):
        if taken.isdisjoint(words := range(*span[:2])) or may_overlap[span]:
            taken.update(words)
            kept.append(span)
    return sorted(kept)
