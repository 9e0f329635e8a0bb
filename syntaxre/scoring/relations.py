"""Counting the labels of pairs."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from syntaxre.scoring.tally import Item, Tally, aligned, check_paired, scores
from syntaxre.scoring.triples import Facts, Mention
from syntaxre.text.document import Document
from syntaxre.text.labels import DIRECTION

# For each pair: its label, its several labels, or None if it got no answer.
Answers = Sequence[str | Collection[str] | None]

SEMEVAL_RELATIONS = (
    "Cause-Effect",
    "Component-Whole",
    "Content-Container",
    "Entity-Destination",
    "Entity-Origin",
    "Instrument-Agency",
    "Member-Collection",
    "Message-Topic",
    "Product-Producer",
)


class PairTally(Tally):
    """The rules of `MicroF1`."""

    field = kind = "relations"

    def __init__(
        self, labels: Iterable[str] = (), negative: str | None = None, **options: object
    ) -> None:
        super().__init__((self.group(label) for label in labels if label != negative), **options)
        self.negative = negative

    def update(self, predicted: Answers, gold: Answers) -> None:
        """Add pairs. Each has a label, several labels, or None for no answer."""
        check_paired(predicted, gold)
        self.count(self._items(predicted), self._items(gold))

    def _rows(
        self, predicted: Sequence[Document], gold: Sequence[Document]
    ) -> tuple[Answers, Answers]:
        return aligned(*super()._rows(predicted, gold))

    def _row(self, document: Document) -> dict[tuple[Mention, Mention], list[str]]:
        labels: dict[tuple[Mention, Mention], list[str]] = {}
        for head, label, tail in Facts.of(document).triples:
            labels.setdefault((head, tail), []).append(label)
        return labels

    def _items(self, answers: Answers) -> list[Item]:
        return [
            (self.group(label), (pair, label))
            for pair, answer in enumerate(answers)
            for label in ([answer] if isinstance(answer, str) else answer or ())
            if label != self.negative
        ]


class SemEvalTally(PairTally):
    """The rules of `SemEvalF1`."""

    name = "semeval-macro-f1"

    def __init__(
        self, labels: Iterable[str] = (), negative: str | None = "Other", **options: object
    ) -> None:
        super().__init__([*SEMEVAL_RELATIONS, *labels], negative, **options)

    @staticmethod
    def group(label: str) -> str:
        return DIRECTION.sub("", label)

    def _average(self, counts: np.ndarray) -> np.ndarray:
        in_gold = counts[counts[:, 2] > 0]
        return scores(in_gold).sum(0) / max(len(in_gold), 1)
