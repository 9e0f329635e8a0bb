"""Training progress on stderr, and the curve that it leaves with the model."""

import logging
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor
from tqdm import tqdm

from syntaxre.tasks.base import Task
from syntaxre.text.annotations import Json


class Progress(Callback):
    """A bar on a terminal, and everywhere a line for each epoch, which ``provenance`` keeps."""

    bar: tqdm | None = None
    loss: Tensor | float = 0.0
    steps = 0

    def on_train_batch_start(
        self, trainer: Trainer, pl_module: LightningModule, batch: object, batch_idx: int
    ) -> None:
        if self.bar is not None:
            return
        self.title = f"epoch {trainer.current_epoch + 1}/{trainer.max_epochs}"
        self.started = time.monotonic()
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
        self.loss += outputs["loss"].detach() * trainer.accumulate_grad_batches
        self.steps += 1
        if self.bar is not None:
            self.bar.update()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.bar is None:
            return
        self.bar.close()
        task, loss = cast(Task, pl_module), float(self.loss) / max(self.steps, 1)
        self.bar, self.loss, self.steps = None, 0.0, 0
        score = task.reports.get("val", {}).get(task.monitor)
        figures = {
            "train_loss": loss,
            "val_loss": trainer.callback_metrics.get("val_loss"),
            f"val_{task.monitor}": score,
        }
        known = {name: float(value) for name, value in figures.items() if value is not None}
        row = {name: round(value, 4) for name, value in known.items() if math.isfinite(value)}
        task.provenance.setdefault("curve", []).append({"epoch": trainer.current_epoch + 1, **row})
        parts = [f"loss {loss:.3f}"]
        if score is not None:
            parts.append(f"validation {task.monitor} {score:.2f}")
        self._say(trainer, f"{', '.join(parts)}, {time.monotonic() - self.started:.0f} s")

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.should_stop and hasattr(self, "title"):
            self._say(trainer, "stopped early")

    def state_dict(self) -> dict[str, Json]:
        return {"loss": float(self.loss), "steps": self.steps}

    def load_state_dict(self, state_dict: dict[str, Json]) -> None:
        self.loss, self.steps = state_dict["loss"], state_dict["steps"]

    def _say(self, trainer: Trainer, text: str) -> None:
        if trainer.is_global_zero:
            print(f"{self.title}: {text}", file=sys.stderr, flush=True)


@contextmanager
def without_banners() -> Iterator[None]:
    """Lightning greets each Trainer with a few lines, and a study has dozens."""
    names = "pytorch_lightning", "lightning_fabric", "lightning.pytorch", "lightning.fabric"
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    try:
        for logger in levels:
            logger.setLevel(max(logger.level, logging.WARNING))
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
