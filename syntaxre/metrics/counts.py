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
    """Micro-F1 without the ``negative`` label, as for TACRED and ACE05.

    Examples:
        >>> metric = MicroF1(["leads", "owns", "none"], negative="none")
        >>> metric.update(["leads", "owns", "none"], gold=["leads", "none", "owns"])
        >>> metric.report()["f1"]
        50.0
    """


class SemEvalF1(SemEvalTally, MicroF1):
    """The official score of SemEval-2010 Task 8.

    F1 is averaged over the relations that occur in the gold answers, without ``Other``. A
    prediction in the wrong direction is wrong.

    Examples:
        >>> metric = SemEvalF1()
        >>> gold = ["Cause-Effect(e1,e2)", "Cause-Effect(e2,e1)"]
        >>> metric.update(["Cause-Effect(e1,e2)"] * 2, gold)
        >>> metric.report()["f1"]
        50.0
    """


class SpanF1(SpanTally, CountingF1):
    """Micro-F1 over spans whose label and both ends match.

    Examples:
        >>> metric = SpanF1(["PER"])
        >>> metric.update([[Span(0, 1, "PER"), Span(3, 4, "PER")]], [[Span(0, 1, "PER")]])
        >>> metric.report()["precision"]
        50.0
    """


class RoleF1(RoleTally, SpanF1):
    """The argument score of CoNLL-2005.

    ``V`` is left out. A ``C-X`` span continues the last ``X`` before it, and the argument must
    match whole; with no ``X`` before it, it counts as ``X``. ``R-X`` is a role of its own.

    Examples:
        >>> metric = RoleF1(["ARG1"])
        >>> metric.update([[Span(0, 1, "ARG1")]], [[Span(0, 1, "ARG1"), Span(3, 5, "C-ARG1")]])
        >>> metric.report()["f1"]
        0.0
    """


class AttachmentScore(AttachmentTally, CountingF1):
    """UAS and LAS over all words, punctuation too. The words are given, so ``f1`` is LAS.

    As in CoNLL 2018, a label's subtype, after a colon, is not compared.

    Examples:
        >>> metric = AttachmentScore(["nsubj", "obj", "root"])
        >>> metric.update([[(1, "obj"), (None, "root")]], [[(1, "nsubj"), (None, "root")]])
        >>> metric.report()["uas"], metric.report()["las"]
        (100.0, 50.0)
    """


class ExtractionF1(TripleTally, CountingF1):
    """Ent (a span and its type), Rel (both spans and the label) and Rel+ (their types too).

    ``f1`` is Rel+. A relation with a ``symmetric`` label counts once, in either direction.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> model = train("extraction", "corpus/train", "extractor", backbone=backbone, epochs=1)
        >>> isinstance(model.metric, ExtractionF1)
        True
        >>> [name for name in model.evaluate("corpus/test") if name.endswith("f1")]
        ['f1', 'entity_f1', 'relation_f1']
    """


class FactF1(FactTally, CountingF1):
    """Micro-F1 over all of a document's facts, each of which counts once.

    ``within_f1`` is that of the facts whose concepts share a sentence, ``across_f1`` that of the
    others, and ``pair_f1`` that of the related pairs, whatever their label.

    Examples:
        >>> spans = [Span(0, 1, concepts=["mia"]), Span(2, 3, concepts=["zorbo"])]
        >>> facts = [Fact("mia", "zorbo", "leads")]
        >>> gold = Document(["Mia", "runs", "Zorbo"], entities=spans, facts=facts)
        >>> metric = FactF1(["leads", "owns"])
        >>> metric.update([[Fact("mia", "zorbo", "owns")]], [gold])
        >>> metric.report()["f1"], metric.report()["pair_f1"]
        (0.0, 100.0)
    """
