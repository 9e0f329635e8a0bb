"""Training progress on stderr."""

import sys
import time
from typing import Any

from pytorch_lightning import Callback, Trainer
from tqdm import tqdm


class Progress(Callback):
    """A bar on a terminal, and everywhere a line for each epoch."""

    def on_train_epoch_start(self, trainer: Trainer, pl_module: Any) -> None:
        self.title = f"epoch {trainer.current_epoch + 1}/{trainer.max_epochs}"
        self.started, self.loss, self.steps = time.monotonic(), 0.0, 0
        hidden = None if trainer.is_global_zero else True  # None: unless on a terminal
        total = trainer.num_training_batches
        self.bar = tqdm(total=total, desc=self.title, unit="batch", leave=False, disable=hidden)

    def on_train_batch_end(self, trainer: Trainer, pl_module: Any, outputs: Any, *_: Any) -> None:
        self.loss += outputs["loss"].detach()
        self.steps += 1
        self.bar.update()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: Any) -> None:
        if not hasattr(self, "bar") or not trainer.is_global_zero:
            return
        self.bar.close()
        parts = [f"loss {self.loss / max(self.steps, 1):.3f}"]
        if report := pl_module.reports.get("val"):
            parts.append(f"validation {pl_module.monitor} {report[pl_module.monitor]:.2f}")
        seconds = time.monotonic() - self.started
        print(f"{self.title}: {', '.join(parts)}, {seconds:.0f} s", file=sys.stderr, flush=True)
