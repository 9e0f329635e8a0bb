"""Noticing that a run has learnt nothing, and why that may be."""

import warnings
from copy import copy

from syntaxre.data.base import DataModule
from syntaxre.errors import InputWarning
from syntaxre.prediction.predictor import Predictor
from syntaxre.prediction.sheets import with_examples
from syntaxre.tasks.base import Task
from syntaxre.tasks.fitting.optimization import default_rates

_NOTHING, _CLEARLY_SOMETHING = 1.0, 10.0  # F1
_SAMPLE_WORDS = 3000
_FEW_STEPS = 100


def why_nothing_was_learnt(task: Task, data: DataModule, steps: int) -> str | None:
    """The likely cause, if the task cannot even answer a sample of its own training data."""
    if not hasattr(getattr(task, "metric", None), "has_gold"):  # another metric's scale is unknown
        return None
    if task.reports.get("val", {}).get("f1", 0) >= _CLEARLY_SOMETHING:
        return None
    sample, words = [], 0
    for document in data.annotated("train", task.processor.negative):
        sample.append(copy(document))
        if (words := words + len(document.words)) >= _SAMPLE_WORDS:
            break
    if not sample:
        return "no training document has a label to learn; check the data with syntaxre check"
    with warnings.catch_warnings(action="ignore", category=InputWarning), task.scoring() as report:
        scored = with_examples(task.processor, sample, "evaluate", lambda _: None)
        Predictor(task).answers(*scored, scored=True)
        f1 = report().get("f1", 0)
    return None if f1 >= _NOTHING else _likely_cause(task, steps)


def _likely_cause(task: Task, steps: int) -> str:
    if steps < _FEW_STEPS:
        return (
            f"it took too few steps ({steps}); leave out --epochs and --batch-size, or train longer"
        )
    for name, usual in default_rates(task.encoder.dim).items():
        if not usual / 5 <= (rate := task.fit_options[name]) <= usual * 3:
            side = "low" if rate < usual else "high"
            return f"{name}={rate:g} is probably too {side}; leave it out"
    return "the labels may not follow from the text; run syntaxre check, or try another backbone"
