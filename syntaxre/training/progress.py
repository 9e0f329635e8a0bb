"""Training progress on stderr."""

import sys
import time
from typing import cast

from pytorch_lightning import Callback, LightningModule, Trainer
from tqdm import tqdm

from syntaxre.tasks.base import Task
from syntaxre.text.annotations import Json


class Progress(Callback):
    """A bar on a terminal, and everywhere a line for each epoch."""

    bar: tqdm | None = None

    def on_train_batch_start(
        self, trainer: Trainer, pl_module: LightningModule, batch: object, batch_idx: int
    ) -> None:
        if self.bar is not None:
            return
        self.title = f"epoch {trainer.current_epoch + 1}/{trainer.max_epochs}"
        self.started, self.loss, self.steps = time.monotonic(), 0.0, 0
        self.bar = tqdm(
            desc=self.title,
            total=trainer.num_training_batches,
            initial=batch_idx,
            unit="batch",
            leave=False,
            disable=None if trainer.is_global_zero else True,  # None: unless on a terminal
        )

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Json, *_: object
    ) -> None:
        self.loss += outputs["loss"].detach()
        self.steps += 1
        if self.bar is not None:
            self.bar.update()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        bar, self.bar = self.bar, None
        if bar is None or not trainer.is_global_zero:
            return
        bar.close()
        parts = [f"loss {self.loss / max(self.steps, 1):.3f}"]
        task = cast(Task, pl_module)
        if (score := task.reports.get("val", {}).get(task.monitor)) is not None:
            parts.append(f"validation {task.monitor} {score:.2f}")
        seconds = time.monotonic() - self.started
        print(f"{self.title}: {', '.join(parts)}, {seconds:.0f} s", file=sys.stderr, flush=True)
