"""The tallies of `syntaxre.scoring` as torchmetrics."""

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric

from syntaxre.scoring.attachment import AttachmentTally
from syntaxre.scoring.facts import FactTally
from syntaxre.scoring.relations import PairTally, SemEvalTally
from syntaxre.scoring.spans import RoleTally, SpanTally
from syntaxre.scoring.tally import Tally
from syntaxre.scoring.triples import TripleTally


class CountingF1(Tally, Metric):
    """A `Tally` whose counts are summed over processes."""

    is_differentiable = False
    higher_is_better = True
    full_state_update = False

    def average(self, counts: Tensor) -> Tensor:
        """Precision, recall and F1 from ``[labels, 3]`` counts."""
        return torch.tensor(self._average(counts.cpu().numpy()))

    def compute(self) -> dict[str, Tensor]:
        """``precision``, ``recall`` and ``f1``, and the ``counts`` that they come from."""
        return {name: torch.tensor(figure) for name, figure in self._figures().items()}

    def _overall(self, counts: np.ndarray) -> np.ndarray:
        return np.array([*map(float, self.average(torch.tensor(counts)))])

    def _start(self, name: str, *shape: int) -> None:
        self.add_state(name, torch.zeros(shape, dtype=torch.long), "sum")

    def _add(self, name: str, amount: np.ndarray | int) -> None:
        getattr(self, name).add_(torch.as_tensor(amount, device=getattr(self, name).device))

    def _total(self, name: str) -> np.ndarray:
        return getattr(self, name).cpu().numpy()


class MicroF1(PairTally, CountingF1):
    """Micro-F1 without the ``negative`` label, as for TACRED and ACE05."""


class SemEvalF1(SemEvalTally, MicroF1):
    """The official score of SemEval-2010 Task 8.

    F1 is averaged over the relations that occur in the gold answers, without ``Other``. A
    prediction in the wrong direction is wrong.
    """


class SpanF1(SpanTally, CountingF1):
    """Micro-F1 over spans whose label and both ends match."""


class RoleF1(RoleTally, SpanF1):
    """The argument score of CoNLL-2005.

    ``V`` is left out. A ``C-X`` span continues the last ``X`` before it, and the argument must
    match whole; with no ``X`` before it, it counts as ``X``. ``R-X`` is a role of its own.
    """


class AttachmentScore(AttachmentTally, CountingF1):
    """UAS and LAS over all words, punctuation too. The words are given, so ``f1`` is LAS.

    As in CoNLL 2018, a label's subtype, after a colon, is not compared.
    """


class ExtractionF1(TripleTally, CountingF1):
    """Ent (a span and its type), Rel (both spans and the label) and Rel+ (their types too).

    ``f1`` is Rel+. A relation with a ``symmetric`` label counts once, in either direction.
    """


class FactF1(FactTally, CountingF1):
    """Micro-F1 over all of a document's facts, each of which counts once.

    ``within_f1`` is that of the facts whose concepts share a sentence, ``across_f1`` that of the
    others, and ``pair_f1`` that of the related pairs, whatever their label.
    """
