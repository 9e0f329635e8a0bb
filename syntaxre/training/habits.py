"""When a run ends early, how often it steps, and where it logs."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

from pytorch_lightning import Callback, LightningModule, Trainer, loggers
from pytorch_lightning.callbacks import EarlyStopping, Timer
from pytorch_lightning.loggers import Logger

from syntaxre.errors import InputError
from syntaxre.metrics.reports import lower_is_better
from syntaxre.tasks.base import Task
from syntaxre.text.annotations import Json

Logging = str | Logger | Sequence[str | Logger]

_LOGS = "logs"
_UNITS = ("days", "hours", "minutes", "seconds")
_DURATIONS = (
    re.compile("".join(rf"(?:(\d{{1,6}}(?:\.\d+)?) ?{unit[0]} ?)?" for unit in _UNITS)),
    re.compile(r"(?:(\d{1,6}):)?(\d{1,6}):(\d\d):(\d\d)"),
)
_LOGGERS: dict[str, Callable[[Path], Logger]] = {
    "csv": partial(loggers.CSVLogger, name=_LOGS),
    "tensorboard": partial(loggers.TensorBoardLogger, name=_LOGS),
    "wandb": lambda out: loggers.WandbLogger(out.resolve().name, out),
    "mlflow": lambda out: loggers.MLFlowLogger(
        "syntaxre", out.resolve().name, os.environ.get("MLFLOW_TRACKING_URI", "sqlite:///mlflow.db")
    ),
}


@dataclass(frozen=True)
class Habits:
    """The arguments of `train` of these names."""

    patience: int | None = None
    max_time: str | timedelta | None = None
    accumulate: int | None = None
    logger: Logging | None = None

    def __post_init__(self) -> None:
        for name, value in (("patience", self.patience), ("accumulate", self.accumulate)):
            if value is not None and (type(value) is not int or value < 1):
                raise InputError(f"{name} must be a whole number, 1 or more; got {value!r}")
        if self.max_time is not None:
            _duration(self.max_time)
        for logger in self._loggers:
            if isinstance(logger, str) and logger not in _LOGGERS:
                raise InputError(f"unknown logger {logger!r}; choose one of {', '.join(_LOGGERS)}")

    def trainer_options(self, out: Path) -> dict[str, Json]:
        """Those of the Trainer. A logger whose package is missing raises here."""
        made = [_logger(own, out) if isinstance(own, str) else own for own in self._loggers]
        steps = self.accumulate or 1
        return {"logger": made or False, "log_every_n_steps": 10, "accumulate_grad_batches": steps}

    def callbacks(self, task: Task, validates: bool) -> list[Callback]:
        found: list[Callback] = []
        if self.patience:
            if not validates:
                raise InputError("patience needs validation data; give val, or leave it out")
            mode = "min" if lower_is_better(task.metric, task.monitor) else "max"
            found.append(_Patience(f"val_{task.monitor}", patience=self.patience, mode=mode))
        return found if self.max_time is None else [*found, Timer(_duration(self.max_time))]

    @property
    def _loggers(self) -> Sequence[str | Logger]:
        given = self.logger or ()
        return given if isinstance(given, list | tuple) else [given]  # type: ignore[list-item]


class _Patience(EarlyStopping):
    """Lightning's would wait as long as the checkpoint's run did, and then for one more epoch."""

    def load_state_dict(self, state_dict: dict[str, Json]) -> None:
        super().load_state_dict(state_dict | {"patience": self.patience})

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.should_stop = trainer.should_stop or self.wait_count >= self.patience


def _duration(value: object) -> timedelta:
    length = value if isinstance(value, timedelta) else timedelta()
    for pattern in _DURATIONS:
        if isinstance(value, str) and (match := pattern.fullmatch(value.strip().lower())):
            amounts = zip(_UNITS, match.groups("0"), strict=True)
            length = timedelta(**{unit: float(amount) for unit, amount in amounts})
    if length <= timedelta():
        raise InputError(f"max_time must be a time such as 45m or 1h30m, got {value!r}")
    return length


def _logger(name: str, out: Path) -> Logger:
    try:
        return _LOGGERS[name](out)
    except ModuleNotFoundError as error:
        raise InputError(f"the logger {name} needs its package; pip install {name}") from error
