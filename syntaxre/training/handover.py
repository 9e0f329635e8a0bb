"""What follows ``fit``, done where the model trained and handed back to the caller.

With several devices in a notebook, Lightning forks, and returns only the weights to its caller.
"""

import json
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from pytorch_lightning import Callback, LightningModule, Trainer

from syntaxre.tasks.base import Task


class Handover(Callback):
    """Runs ``steps`` after ``fit``. `collect` gives the task what a forked process has found."""

    def __init__(self, task: Task, *steps: Callable[[Trainer], None]) -> None:
        self.task, self.steps, self.caller = task, steps, os.getpid()

    def __enter__(self) -> Self:
        self.scratch = TemporaryDirectory()
        self.file = Path(self.scratch.name, "found.json")
        return self

    def __exit__(self, *_: object) -> None:
        self.scratch.cleanup()

    def teardown(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        for step in self.steps if stage == "fit" else ():
            step(trainer)
        if trainer.is_global_zero and os.getpid() != self.caller:
            found = self.task.provenance, self.task.reports, self.task.decision_threshold
            self.file.write_text(json.dumps(found), "utf-8")

    def collect(self) -> None:
        if self.file.exists():
            task = self.task
            task.provenance, task.reports, task.decision_threshold = json.loads(
                self.file.read_bytes()
            )
