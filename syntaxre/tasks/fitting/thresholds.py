"""Choosing the threshold on validation data."""

import math
import warnings
from collections.abc import Sequence
from copy import copy, deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np

from syntaxre.data.base import DataModule
from syntaxre.errors import InputError, InputWarning
from syntaxre.metrics.reports import lower_is_better, on_this_process, report_of
from syntaxre.prediction.predictor import Predictor
from syntaxre.processing.base import Arrays
from syntaxre.processing.batch import ArrayBatch
from syntaxre.processing.examples import Answer, Example
from syntaxre.scoring.tally import Report, count_unplaced
from syntaxre.tasks.inference import on_device
from syntaxre.text.document import Document

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task

AUTO = "auto"
# Even steps of the logit, from the middle outwards: of equals, the first wins.
_CANDIDATES = [round(1 / (1 + math.exp(-k / 2)), 3) for k in sorted(range(-8, 9), key=abs)]


def check_choosable(task: "Task", data: DataModule) -> None:
    """Raise before training, and not after it."""
    if not data.documents["val"]:
        raise InputError(
            "the threshold is chosen on validation data; give some with --val (in Python, val=)"
        )
    own, task.decision_threshold = task.decision_threshold, _CANDIDATES[-1]  # which it may refuse
    task.decision_threshold = own


class _Sweep:
    """A runtime that scores each batch at every threshold, from one pass of the model."""

    def __init__(self, task: "Task", thresholds: Sequence[float]) -> None:
        self.task = copy(task)  # with the same weights, and a processor and metrics of its own
        self.task._modules = dict(task._modules)
        self.task.processor = copy(task.processor)
        with on_this_process(task.metric):
            self.metrics = {threshold: deepcopy(task.metric) for threshold in thresholds}
        self.run = task._run

    def __getattr__(self, name: str) -> Any:
        return getattr(self.task, name)

    def answer(self, examples: Sequence[Example], *, scored: bool = False) -> list[Answer]:
        task, further = self.task, dict[tuple[bytes, ...], Arrays]()

        def run_once(batch: ArrayBatch) -> Arrays:
            key = tuple(part.tobytes() for part in batch.values() if isinstance(part, np.ndarray))
            return further[key] if key in further else further.setdefault(key, self.run(batch))

        vars(task)["_run"] = run_once
        with on_device(task, task.processor.collate(examples)) as batch:
            logits = task(batch)
            for task.decision_threshold, task.metric in self.metrics.items():
                task.score(predictions := task.decode(logits, batch), batch)
        return predictions


def choose_threshold(
    task: "Task", documents: list[Document], among: Sequence[float] = _CANDIDATES
) -> Report:
    """Give the task the threshold that scores best on parsed documents, and return that score."""
    sweep = _Sweep(task, among)
    with warnings.catch_warnings(action="ignore", category=InputWarning):  # validation gave them
        Predictor(sweep).answered(documents, "evaluate")
    metrics, own = sweep.metrics, task.metric
    for metric in metrics.values():
        count_unplaced(metric, documents)
    reports = {threshold: report_of(metric, task.monitor) for threshold, metric in metrics.items()}
    best = min if lower_is_better(own, task.monitor) else max
    task.decision_threshold = best(reports, key=lambda threshold: reports[threshold][task.monitor])
    return reports[task.decision_threshold] | {"threshold": task.decision_threshold}
