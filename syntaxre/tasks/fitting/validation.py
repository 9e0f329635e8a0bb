"""What a task scores and logs under a Trainer."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from syntaxre.data.base import DataModule
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.metrics.reports import report_of
from syntaxre.scoring.tally import count_unplaced
from syntaxre.tasks.fitting.checks import check_monitor

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task


def log_train_loss(task: "Task", loss: Tensor, batch: TensorBatch) -> None:
    # Lightning waits for the device to read whatever is meant for a bar, even with no bar.
    on_bar = getattr(task._trainer, "progress_bar_callback", None) is not None
    task.log("train_loss", loss, prog_bar=on_bar, batch_size=_size(batch))


def score_batch(task: "Task", batch: TensorBatch) -> None:
    """Add a batch to the metric, and log ``val_loss``. An empty one keeps processes in step."""
    trainer = task._trainer
    logs = task.logs_val_loss and trainer and (trainer.validating or trainer.sanity_checking)
    loss, size = torch.zeros((), device=task.device), 0
    if batch:
        logits, size = task(batch), _size(batch)
        if logs:  # unknown labels may be all that a batch has
            loss = task.loss(logits, batch).float().nan_to_num(0.0)
        task.score(task.decode(logits, batch), batch)
    if logs:
        task.log("val_loss", loss, batch_size=size, sync_dist=True)


def log_report(task: "Task", split: str) -> None:
    """Keep the metric's report in ``task.reports``, log its figures, and empty the metric."""
    data = getattr(task.trainer, "datamodule", None)
    if isinstance(data, DataModule) and task.trainer.is_global_zero:
        count_unplaced(task.metric, data.documents[split])
    report = report_of(task.metric, task.monitor)
    task.metric.reset()
    check_monitor(task, report)
    if not task.trainer.sanity_checking:
        task.reports[split] = report
    for name, value in report.items():
        if isinstance(value, float):
            # The counts are summed already; syncing again only keeps Lightning from warning.
            on_bar = name == task.monitor
            task.log(f"{split}_{name}", value, prog_bar=on_bar, sync_dist=True, reduce_fx="max")


def _size(batch: TensorBatch) -> int:
    return len(batch["gold"] if "gold" in batch else batch["word_mask"])
