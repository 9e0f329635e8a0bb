"""The metric for dependency trees."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from syntaxre.metrics.counts import CountingF1

Arcs = Sequence[tuple[int | None, str]]


class AttachmentScore(CountingF1):
    """UAS and LAS over all words, punctuation too. The words are given, so ``f1`` is LAS.

    As in CoNLL 2018, a label's subtype, after a colon, is not compared.
    """

    name = "attachment"
    attached: Tensor

    def __init__(self, labels: Iterable[str] = (), **options: object) -> None:
        super().__init__(map(_universal, labels), **options)
        self.add_state("attached", torch.tensor(0), "sum")

    def update(self, predicted: Sequence[Arcs], gold: Sequence[Arcs]) -> None:
        """Add sentences, each as a ``(head, label)`` for every word."""
        rows = zip(predicted, gold, strict=True)
        pairs = [pair for found, wanted in rows for pair in zip(found, wanted, strict=True)]
        self.attached += sum(found[0] == wanted[0] for found, wanted in pairs)
        self.count(
            [(_universal(label), (i, head)) for i, ((head, label), _) in enumerate(pairs)],
            [(_universal(label), (i, head)) for i, (_, (head, label)) in enumerate(pairs)],
        )

    def compute(self) -> dict[str, Tensor]:
        result = super().compute()
        words = result["counts"][:, 2].sum().clamp_min(1)
        return {"uas": 100 * self.attached.cpu().double() / words, "las": result["f1"], **result}


def _universal(label: str) -> str:
    return label.partition(":")[0]
