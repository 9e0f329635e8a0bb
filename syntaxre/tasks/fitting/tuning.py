"""What a task settles on validation data once it is trained: its threshold, and its scores."""

import warnings
from typing import TYPE_CHECKING, Any

from pytorch_lightning import Callback, LightningModule, Trainer

from syntaxre.data.base import DataModule
from syntaxre.errors import InputWarning
from syntaxre.prediction.calibration import fit_curves
from syntaxre.prediction.predictor import Predictor
from syntaxre.processing.fields import field_named
from syntaxre.tasks.fitting.thresholds import choose_threshold
from syntaxre.text.document import Document

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task

# A model that has seen few relations is too shy of them.
_FEW_ANNOTATIONS, _BOLD = 500, 0.15


class Tuning(Callback):
    """After ``fit``, chooses a threshold that was left open, and calibrates the scores."""

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        task: Any = pl_module
        data = getattr(trainer, "datamodule", None)
        if not isinstance(data, DataModule) or trainer.fast_dev_run:  # type: ignore[attr-defined]
            return
        processor, home = task.processor, task.device
        documents = data.documents["val"] if "val" in task.reports else []
        is_open = processor.has_threshold and task.hparams.get("threshold", 0.5) is None
        task.to(trainer.strategy.root_device)  # Lightning has taken it off by now
        if is_open and documents and data.can_choose(processor.negative):
            task.reports["val"] |= choose_threshold(task, documents)
        elif is_open and data.positives_learnt(task) < _FEW_ANNOTATIONS:
            task.decision_threshold = _BOLD
            if documents:
                task.reports["val"] |= choose_threshold(task, documents, [_BOLD])
        if documents and processor.gives_probabilities:
            calibrate(task, documents)
        task.to(home)


def calibrate(task: "Task", documents: list[Document]) -> None:
    """Fit the task's scores to its precision on these parsed documents."""
    with warnings.catch_warnings(action="ignore", category=InputWarning):  # validation gave them
        answered = Predictor(task).answered(documents, "evaluate")
    compared = (task.processor.compared(*own) for own in answered)
    fills = field_named(task.field).fills
    task.provenance["calibration"] = fit_curves(compared, fills, task.processor)
