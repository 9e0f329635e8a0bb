"""Choosing the threshold on validation data."""

import math
from collections.abc import Sequence
from copy import deepcopy

from pytorch_lightning.utilities import move_data_to_device

from syntaxre.data.base import DataModule
from syntaxre.errors import InputError
from syntaxre.metrics.reports import lower_is_better, on_this_process, report_of
from syntaxre.prediction.predictor import Predictor
from syntaxre.processing.examples import Example
from syntaxre.scoring.tally import Report
from syntaxre.tasks.base import Task
from syntaxre.tasks.evaluation import evaluating
from syntaxre.tasks.precision import autocast_for

AUTO = "auto"
# Even steps of the logit, from the middle outwards: of equals, the first wins.
_CANDIDATES = [round(1 / (1 + math.exp(-k / 2)), 3) for k in sorted(range(-8, 9), key=abs)]


def check_choosable(task: Task, data: DataModule) -> None:
    """Raise before training, and not after it."""
    if not data.documents["val"]:
        raise InputError("the threshold is chosen on validation data; give some as val")
    own, task.decision_threshold = task.decision_threshold, _CANDIDATES[-1]  # which it may refuse
    task.decision_threshold = own


def choose_threshold(task: Task, examples: Sequence[Example], batch_size: int) -> Report:
    """Give the task the threshold that scores best on the examples, and return that score."""
    own = task.metric
    with on_this_process(own):
        metrics = {threshold: deepcopy(own) for threshold in _CANDIDATES}
    try:
        with evaluating(task), autocast_for(task.predict_precision, task.device):
            for indices in Predictor(task, batch_size=batch_size).batches(examples):
                batch = task.collate([examples[i] for i in indices])
                logits = task(batch := move_data_to_device(batch, task.device))
                for task.decision_threshold, task.metric in metrics.items():
                    task.score(task.decode(logits, batch), batch)
    finally:
        task.metric = own
    reports = {threshold: report_of(metric, task.monitor) for threshold, metric in metrics.items()}
    best = min if lower_is_better(own, task.monitor) else max
    task.decision_threshold = best(reports, key=lambda threshold: reports[threshold][task.monitor])
    return reports[task.decision_threshold] | {"threshold": task.decision_threshold}
