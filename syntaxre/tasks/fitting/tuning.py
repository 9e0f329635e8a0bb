"""What is settled on validation data once the weights are final: the threshold, and the scores."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, NamedTuple

from pytorch_lightning import Callback, LightningModule, Trainer

from syntaxre.data.base import DataModule, Split
from syntaxre.metrics.reports import lower_is_better, report_of
from syntaxre.prediction.calibration import fit_curves
from syntaxre.prediction.chunks import chunks
from syntaxre.prediction.predictor import Predictor, Runtime
from syntaxre.processing.examples import Answers, Example
from syntaxre.processing.fields import field_named
from syntaxre.scoring.tally import Report
from syntaxre.text.document import Document

# Even steps of the logit, from the middle outwards: of equals, the first wins.
THRESHOLDS = [round(1 / (1 + math.exp(-k / 2)), 3) for k in sorted(range(-8, 9), key=abs)]
# A model that has seen few relations is too shy of them, unless its mentions were swapped.
_FEW_ANNOTATIONS, _BOLD = 500, 0.15


class Tuning(Callback):
    """After ``fit``, chooses a threshold that was left open, and calibrates the scores."""

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        task: Any = pl_module
        data = getattr(trainer, "datamodule", None)
        if not isinstance(data, DataModule) or trainer.fast_dev_run:  # type: ignore[attr-defined]
            return
        processor, is_validated = task.processor, "val" in task.reports
        thresholds: Sequence[float] = ()
        if task.chooses_threshold is not False and processor.has_threshold:
            learnt = data.positives("train", processor.negative) * data.split(task, "train").share
            if is_validated and (task.chooses_threshold or data.can_choose(processor.negative)):
                thresholds = THRESHOLDS
            elif learnt < _FEW_ANNOTATIONS * data.example_size and not getattr(
                processor, "swap", 0
            ):
                processor.set_threshold(_BOLD)
                thresholds = [_BOLD]
        if not (is_validated and (thresholds or processor.gives_probabilities)):
            return
        with on_its_device(task, trainer):
            outcomes = scored(task, data.split(task, "val"), thresholds or [processor.threshold])
        sign = -1 if lower_is_better(task.metric, task.monitor) else 1
        best = max(outcomes, key=lambda outcome: sign * outcome.report.get(task.monitor, 0))
        processor.set_threshold(best.threshold)
        task.reports["val"] |= best.report | ({"threshold": best.threshold} if thresholds else {})
        if processor.gives_probabilities:
            compared = (processor.compared(*answered) for answered in best.answered)
            processor.calibration = fit_curves(compared, field_named(task.field).fills, processor)


class Outcome(NamedTuple):
    threshold: float
    report: Report
    answered: list[tuple[Document, Answers]]


def scored(task: Any, split: Split, thresholds: Sequence[float]) -> list[Outcome]:
    """The task's score and answers at each threshold, from one pass of the model."""
    examples: dict[int, list[Example]] = {id(document): [] for document in split.documents}
    for example in split.examples:
        examples[id(example.document)].append(example)
    # A subclass may update the parts of its metric under names of their own.
    parts, threshold = {*task.metric.modules()}, task.decision_threshold
    metrics = {name: module for name, module in task._modules.items() if module in parts}
    with task.scoring():
        trials: list[Any] = [(t, deepcopy(metrics), []) for t in thresholds]
        try:
            for documents in chunks(split.documents):
                predictor, asked = _Replaying(task), [e for d in documents for e in examples[id(d)]]
                for task.processor.threshold, copies, answered in trials:
                    task._modules.update(copies)
                    answered += predictor.answers(documents, asked, scored=True)
        finally:
            task._modules.update(metrics)
            task.processor.threshold = threshold
    return [Outcome(t, report_of(own["metric"], task.monitor), found) for t, own, found in trials]


@contextmanager
def on_its_device(module: LightningModule, trainer: Trainer) -> Iterator[None]:
    """Lightning has moved it to the CPU before ``fit`` ends."""
    home = module.device
    module.to(trainer.strategy.root_device)
    yield
    module.to(home)


class _Replaying(Predictor):
    """Runs the model in its first call of `answers`, and in later ones gives those logits again.

    A threshold acts on the last stage alone, so the same examples always make the same batches.
    """

    def __init__(self, model: Runtime) -> None:
        super().__init__(model)
        self.processor, self.known = model.processor, list[tuple[Any, Any]]()

    def answers(self, *args: Any, **options: Any) -> list[tuple[Document, Answers]]:
        self.replayed = iter([*self.known])
        return super().answers(*args, **options)

    def outputs(self, examples: Sequence[Example]) -> tuple[Any, Any]:
        if (outputs := next(self.replayed, None)) is None:
            self.known.append(outputs := super().outputs(examples))
        return outputs
