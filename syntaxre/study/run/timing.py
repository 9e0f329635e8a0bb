"""How long training took, and how long it will take."""

import time
from typing import cast

from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.plugins import Precision

from syntaxre.data.base import DataModule
from syntaxre.data.batches import LengthBuckets
from syntaxre.tasks.base import Task

_FORWARD_SHARE = 1 / 3  # of a training step


class Stopwatch(Callback):
    """Adds up the training epochs, without validation, where checkpoints keep the sum."""

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.last = time.monotonic()

    on_train_start = on_train_epoch_start  # a run may resume within an epoch

    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, *_: object) -> None:
        before, self.last = self.last, time.monotonic()
        provenance = cast(Task, pl_module).provenance
        provenance["seconds"] = provenance.get("seconds", 0) + self.last - before


def estimate_seconds(
    task: Task, data: DataModule, precision: Precision, epochs: int, batch_size: int, tests: int
) -> float:
    """The time of a run with ``tests`` passes over the test data, from two typical steps."""
    precision.convert_module(task)
    examples = {split: data.examples(task, split) for split in ("train", "val", "test")}
    sizes = [example.size for example in examples["train"]]
    buckets = [*LengthBuckets(sizes, batch_size)]
    typical = buckets[len(buckets) // 2]
    times = []
    for _ in range(3):  # the first step pays for what is set up once
        started = time.monotonic()
        batch = task.collate([examples["train"][i] for i in typical])
        batch = task.transfer_batch_to_device(precision.convert_input(batch), task.device, 0)
        with precision.train_step_context():
            loss = task.step_loss(batch, 0)
        loss.backward()
        loss.item()  # waits for the device
        times.append(time.monotonic() - started)
    train, val, test = (sum(example.size for example in split) for split in examples.values())
    pieces = epochs * train + _FORWARD_SHARE * (epochs * val + tests * test)
    return min(times[1:]) * pieces / sum(sizes[i] for i in typical)


def in_words(seconds: float) -> str:
    if seconds < 90:
        return "a minute"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
