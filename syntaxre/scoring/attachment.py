"""Counting the arcs of trees."""

from collections.abc import Iterable, Sequence

import numpy as np

from syntaxre.scoring.tally import Tally
from syntaxre.text.document import Document

Arcs = Sequence[tuple[int | None, str]]


class AttachmentTally(Tally):
    """The rules of `AttachmentScore`."""

    name, field = "attachment", "heads"

    def __init__(self, labels: Iterable[str] = (), **options: object) -> None:
        super().__init__(map(_universal, labels), **options)
        self._start("attached")

    def update(self, predicted: Sequence[Arcs], gold: Sequence[Arcs]) -> None:
        """Add sentences, each as a ``(head, label)`` for every word."""
        rows = zip(predicted, gold, strict=True)
        pairs = [pair for found, wanted in rows for pair in zip(found, wanted, strict=True)]
        self._add("attached", sum(found[0] == wanted[0] for found, wanted in pairs))
        self.count(
            [(_universal(label), (i, head)) for i, ((head, label), _) in enumerate(pairs)],
            [(_universal(label), (i, head)) for i, (_, (head, label)) in enumerate(pairs)],
        )

    def _row(self, document: Document) -> Arcs:
        return [*zip(document.heads or (), document.deprels or (), strict=True)]

    def _figures(self) -> dict[str, np.ndarray]:
        result = super()._figures()
        words = max(result["counts"][:, 2].sum(), 1)
        return {"uas": 100 * self._total("attached") / words, "las": result["f1"], **result}


def _universal(label: str) -> str:
    return label.partition(":")[0]
