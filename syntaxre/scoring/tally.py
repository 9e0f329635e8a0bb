"""Precision, recall and F1 from counts per label."""

import math
import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from syntaxre.errors import InputWarning
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document
from syntaxre.text.labels import unplaced_labels

UNSEEN = "(unseen)"
_FEW, _DRAWS = 300, 500
Item = tuple[str, Hashable]
Report = dict[str, Json]
_OF_GOLD = ("f1", "recall", "relation_f1")


class Tally:
    """Micro-averaged F1, from 0 to 100. A subclass's `update` turns its input into items.

    Args:
        labels: The labels to report one by one. Others count too, together as ``(unseen)``.
    """

    name = "micro-f1"
    field = ""  # what a task must fill, for `compare` to score it
    kind = ""  # of the `Unplaced` gold that it counts
    negative: str | None = None

    def __init__(self, labels: Iterable[str] = (), **options: object) -> None:
        super().__init__(**options)
        self.labels = [*dict.fromkeys(labels), UNSEEN]
        self._start("counts", len(self.labels), 3)  # correct, predicted, gold

    def count(self, predicted: Iterable[Item], gold: Iterable[Item]) -> None:
        """Add ``(label, identity)`` items. A prediction is correct if gold has the same item."""
        self._add("counts", counted(predicted, gold, labels=self.labels))

    def update(self, predicted: Sequence[Any], gold: Sequence[Any]) -> None:
        """Add rows of ``(label, identity)`` items."""
        for row in zip(predicted, gold, strict=True):
            self.count(*row)

    def compare(self, predicted: Sequence[Document], gold: Sequence[Document]) -> None:
        """Add gold documents, each with its prediction. `Unplaced` gold counts as missed."""
        self.update(*self._rows(predicted, gold))
        self._count_unplaced(gold)

    @staticmethod
    def group(label: str) -> str:
        """The class under which ``label`` is counted."""
        return label

    def _rows(self, predicted: Sequence[Document], gold: Sequence[Document]) -> tuple[Any, Any]:
        """The documents as `update` takes them."""
        return [*map(self._row, predicted)], [*map(self._row, gold)]

    def _row(self, document: Document) -> Any:
        return getattr(document, self.field)

    def _count_unplaced(self, documents: Sequence[Document]) -> None:
        self._miss("counts", self.labels, unplaced_labels(documents, self.kind))

    def _miss(self, table: str, rows: Sequence[str], labels: Iterable[str | None]) -> None:
        gold = [(self.group(str(label)), None) for label in labels if label != self.negative]
        self._add(table, counted((), gold, labels=rows))

    @property
    def has_gold(self) -> bool:
        return bool(self._total("counts")[:, 2].any())

    def compute(self) -> dict[str, Any]:
        """``precision``, ``recall`` and ``f1``, and the ``counts`` that they come from."""
        return self._figures()

    def report(self) -> Report:
        """The scores as plain numbers, with those of each label that occurred under ``labels``.

        On few annotations, ``f1_interval`` holds the true F1 with a chance of 95%.
        """
        result = self.compute()
        counts = np.array(result["counts"].tolist())
        return {
            "metric": self.name,
            **{name: result[name].item() for name in result if not result[name].ndim},
            **({"f1_interval": self._interval(counts)} if 0 < counts[:, 2].sum() < _FEW else {}),
            "labels": by_label(self.labels, counts),
        }

    def _interval(self, counts: np.ndarray) -> list[float]:
        """By draws from the posterior of the hits, false alarms and misses (Goutte and Gaussier
        2005), under Jeffreys' prior. It takes the annotations as independent.
        """
        outcomes, in_gold = counts - counts[:, :1] * [0, 1, 1], counts[:, 2:] > 0
        shapes = outcomes + 0.5 * in_gold / in_gold.sum()
        draws = np.random.default_rng(0).gamma(shapes, size=(_DRAWS, *shapes.shape))
        f1 = [self._average(draw)[2] for draw in draws + draws[..., :1] * [0, 1, 1]]
        found, (low, high) = self._average(counts)[2], np.percentile(f1, [2.5, 97.5])
        return [math.floor(min(low, found)), math.ceil(max(high, found))]

    def _figures(self) -> dict[str, np.ndarray]:
        counts = self._total("counts")
        precision, recall, f1 = self._overall(counts)
        return {"f1": f1, "precision": precision, "recall": recall, "counts": counts}

    def _average(self, counts: np.ndarray) -> np.ndarray:
        return scores(counts.sum(0))

    # A torchmetrics metric replaces the rest, so that its sums span processes.

    def _overall(self, counts: np.ndarray) -> np.ndarray:
        return self._average(counts)

    def _start(self, name: str, *shape: int) -> None:
        setattr(self, name, np.zeros(shape, np.int64))

    def _add(self, name: str, amount: np.ndarray | int) -> None:
        setattr(self, name, getattr(self, name) + amount)

    def _total(self, name: str) -> np.ndarray:
        return getattr(self, name)


def counted(*sides: Iterable[Item], labels: Sequence[str]) -> np.ndarray:
    """``[labels, 3]`` counts of the predicted and the gold items. The last label takes the rest."""
    found, wanted = map(Counter, sides)
    table, rows = np.zeros((len(labels), 3), np.int64), {k: row for row, k in enumerate(labels)}
    for column, items in enumerate((found & wanted, found, wanted)):
        for (label, _), number in items.items():
            table[rows.get(label, -1), column] += number
    return table


def by_label(labels: Sequence[str], counts: Any) -> Report:
    """The figures of each label that occurred, from an array or a tensor of counts."""
    names = ("precision", "recall", "f1", "correct", "predicted", "gold")
    rows = zip(labels, scores(np.array(counts.tolist())).tolist(), counts.tolist(), strict=True)
    return {
        label: dict(zip(names, figures + numbers, strict=True))
        for label, figures, numbers in rows
        if any(numbers)
    }


def scores(counts: np.ndarray) -> np.ndarray:
    """Correct, predicted and gold to precision, recall and F1: ``[..., 3]`` in and out."""
    correct, predicted, gold = np.moveaxis(counts, -1, 0)
    bases = np.stack([predicted, gold, (predicted + gold) / 2], -1)
    return 100 * correct[..., None] / bases.clip(0.5)


def check_paired(predicted: Sized, gold: Sized) -> None:
    if len(predicted) != len(gold):
        raise ValueError(f"got {len(predicted)} predictions for {len(gold)} gold answers")


def aligned(
    predicted: Sequence[Mapping[Any, Any]], gold: Sequence[Mapping[Any, Any]]
) -> tuple[list[Any], list[Any]]:
    """The two sides' values, row by row and key by key. A missing one is empty."""
    keys = [(row, key) for row in zip(predicted, gold, strict=True) for key in {**row[0], **row[1]}]
    return [row[0].get(key, ()) for row, key in keys], [row[1].get(key, ()) for row, key in keys]


def defined_scores(report: Report) -> Report:
    """The report, less the figures that need positive gold if it had none."""
    if "labels" not in report or any(row["gold"] for row in report["labels"].values()):
        return report
    message = "the input has no positive gold labels, so there is no F1 or recall of those"
    warnings.warn(message, InputWarning, stacklevel=4)
    return {name: report[name] for name in report if name not in _OF_GOLD}
