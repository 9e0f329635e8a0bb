"""Precision, recall and F1 from counts per label."""

from collections import Counter
from collections.abc import Hashable, Iterable

import torch
from torch import Tensor
from torchmetrics import Metric

from syntaxre.metrics.reports import Report

UNSEEN = "(unseen)"
Item = tuple[str, Hashable]


class CountingF1(Metric):
    """Micro-averaged F1, from 0 to 100. Subclasses turn their input into calls of `count`.

    Args:
        labels: The labels to report one by one. Others count too, together as ``(unseen)``.

    Attributes:
        latest: The predicted and the gold items of the latest `count`.
    """

    name = "micro-f1"
    is_differentiable = False
    higher_is_better = True
    full_state_update = False
    counts: Tensor

    def __init__(self, labels: Iterable[str] = (), **options: object) -> None:
        super().__init__(**options)
        self.labels = [*dict.fromkeys(labels), UNSEEN]
        self._rows = {label: row for row, label in enumerate(self.labels)}
        self.latest: tuple[Counter[Item], Counter[Item]] = Counter(), Counter()
        # Columns: correct, predicted, gold.
        self.add_state("counts", torch.zeros(len(self.labels), 3, dtype=torch.long), "sum")

    def count(self, predicted: Iterable[Item], gold: Iterable[Item]) -> None:
        """Add ``(label, identity)`` items. A prediction is correct if gold has the same item."""
        found, wanted = self.latest = Counter(predicted), Counter(gold)
        table = [[0, 0, 0] for _ in self.labels]
        for column, items in enumerate((found & wanted, found, wanted)):
            for (label, _), number in items.items():
                table[self._rows.get(label, -1)][column] += number
        self.counts += torch.tensor(table, device=self.counts.device)

    @property
    def has_gold(self) -> bool:
        return bool(self.counts[:, 2].any())

    def average(self, counts: Tensor) -> Tensor:
        """Precision, recall and F1 from ``[labels, 3]`` counts."""
        return scores(counts.sum(0))

    def compute(self) -> dict[str, Tensor]:
        """``precision``, ``recall`` and ``f1``, and the ``counts`` that they come from."""
        counts = self.counts.cpu().clone()
        precision, recall, f1 = self.average(counts)
        return {"f1": f1, "precision": precision, "recall": recall, "counts": counts}

    def report(self) -> Report:
        """The scores as plain numbers, with those of each label that occurred under ``labels``."""
        result = self.compute()
        counts = result["counts"]
        names = ("precision", "recall", "f1", "correct", "predicted", "gold")
        rows = zip(self.labels, scores(counts).tolist(), counts.tolist(), strict=True)
        return {
            "metric": self.name,
            **{name: result[name].item() for name in result if name != "counts"},
            "labels": {
                label: dict(zip(names, figures + numbers, strict=True))
                for label, figures, numbers in rows
                if any(numbers)
            },
        }


def scores(counts: Tensor) -> Tensor:
    """Correct, predicted and gold to precision, recall and F1: ``[..., 3]`` in and out."""
    correct, predicted, gold = counts.double().unbind(-1)
    bases = torch.stack([predicted, gold, (predicted + gold) / 2], -1)
    return 100 * correct[..., None] / bases.clamp_min(0.5)
