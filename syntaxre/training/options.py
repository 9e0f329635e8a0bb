"""The options of `train` for the Trainer and for a treebank."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import torch
from lightning_fabric.utilities.exceptions import MisconfigurationException
from pytorch_lightning import Callback, LightningModule, Trainer, loggers
from pytorch_lightning.callbacks import EarlyStopping, Timer
from pytorch_lightning.loggers import Logger

from syntaxre.data.base import Source
from syntaxre.errors import InputError
from syntaxre.metrics.reports import lower_is_better
from syntaxre.parsing.parsers import Parser
from syntaxre.tasks.base import Task
from syntaxre.tasks.precision import best_device
from syntaxre.text.annotations import Json
from syntaxre.training.cluster import environment
from syntaxre.training.resuming import SafeCheckpointIO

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
class TrainerOptions:
    """How long, where and how `train` runs. Pass each to it as a keyword.

    Attributes:
        epochs: Passes over the data; by default they follow from the number of examples.
        patience: Stop after this many epochs without a better validation score.
        max_time: Stop after this long, such as ``"1h30m"``, and save the best model so far.
        accumulate: Add up the gradients of this many batches for each step.
        logger: ``csv``, ``tensorboard``, ``wandb``, ``mlflow``, a Lightning logger, or a list.
        seed: Seeds weights, dropout and the order of batches, but not the validation split.
        devices: Processes on each machine.
        nodes: Machines.
        accelerator: Lightning's, such as ``cpu`` or ``cuda``.
        precision: Lightning's, such as ``32-true``. By default ``bf16-mixed`` on a GPU or a
            processor that has it, and a resumed run keeps its own.
        checkpoint_minutes: Save within an epoch too, after this long. Ctrl-C and SIGTERM also save,
            and then raise `SystemExit` with 128 + the signal.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> task = train("ner", "corpus/train", "tagger", backbone=backbone, epochs=2, seed=3)
        >>> task.provenance["run"]["trainer"]["seed"]
        3
    """

    epochs: int | None = None
    patience: int | None = None
    max_time: str | timedelta | None = None
    accumulate: int = 1
    logger: Logging | None = None
    seed: int = 0
    devices: int = 1
    nodes: int = 1
    accelerator: str = "auto"
    precision: str | int | None = None
    checkpoint_minutes: float = 30

    def __post_init__(self) -> None:
        for name in ("epochs", "patience", "accumulate", "devices", "nodes"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= 1):
                raise InputError(f"{name} must be a whole number, 1 or more; got {value!r}")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"the seed must be from 0 to below 2**32, got {self.seed}")
        if not self.checkpoint_minutes >= 0:
            raise InputError(f"checkpoint_minutes must be 0 or more, got {self.checkpoint_minutes}")
        if self.max_time is not None:
            _duration(self.max_time)
        for logger in self._loggers:
            if isinstance(logger, str) and logger not in _LOGGERS:
                raise InputError(f"unknown logger {logger!r}; choose one of {', '.join(_LOGGERS)}")

    @property
    def processes(self) -> int:
        return self.devices * self.nodes

    @property
    def batches_a_step(self) -> int:
        return self.processes * self.accumulate

    @property
    def device(self) -> torch.device:
        """The kind of device that Lightning will choose."""
        kind = self.accelerator
        if kind in ("auto", "gpu"):
            return torch.device(best_device())
        available = kind in ("cuda", "mps") and torch.get_device_module(kind).is_available()
        return torch.device(kind if available else "cpu")  # the Trainer refuses the rest

    def loggers(self, out: Path) -> list[Logger]:
        """A logger whose package is missing raises here."""
        return [_logger(own, out) if isinstance(own, str) else own for own in self._loggers]

    def stoppers(self, task: Task, validates: bool) -> list[Callback]:
        """The callbacks that end a run early."""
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


@dataclass(frozen=True)
class TreebankOptions:
    """How `train` has the backbone learn to parse as well. Pass each to it as a keyword.

    Attributes:
        treebank: Trees to learn, such as a CoNLL-U file; the name of a treebank to download, which
            is ``"en"`` (``en_ewt``) or ``"pt"`` (``pt_bosque``); or ``"parser"`` for the parser's
            trees of the training text.
        treebank_parser: Learn this parser's trees of those sentences, which may be plain text.
        treebank_masked: Learn to guess masked words of those sentences, and not their trees. This
            is the control that a study adds.
        treebank_epochs: Passes over the trees before the task. The cache keeps the result.
        treebank_weight: Weight of the parsing loss, which each of the task's steps adds.
        treebank_batch_size: The sentences that each of those steps parses. By default as many as
            the task's batch has examples, up to 16.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> options = {"treebank": "corpus/test", "treebank_epochs": 0, "treebank_weight": 0.5}
        >>> task = train("ner", "corpus/train", "taught", backbone=backbone, epochs=1, **options)
        >>> task.encoder.needs_trees  # the trees served in training only
        False
    """

    treebank: Source | None = None
    treebank_parser: Parser | str | None = None
    treebank_masked: bool = False
    treebank_epochs: int = 1
    treebank_weight: float = 0.3
    treebank_batch_size: int | None = None

    def __post_init__(self) -> None:
        epochs, weight = self.treebank_epochs, self.treebank_weight
        numbers = type(epochs) is int and isinstance(weight, int | float)
        if not (numbers and min(epochs, weight) >= 0 and (epochs or weight)):
            raise InputError(
                "treebank_epochs and treebank_weight must be 0 or more, and not both 0; got "
                f"{epochs!r} and {weight!r}"
            )
        if not isinstance(self.treebank_masked, bool):
            raise InputError(f"treebank_masked must be true or false; got {self.treebank_masked!r}")
        if (size := self.treebank_batch_size) is not None and not (type(size) is int and size > 0):
            raise InputError(f"treebank_batch_size must be a whole number, 1 or more; got {size!r}")


def checked_trainer(**options: Any) -> Trainer:
    """A Trainer, by default without a logger. What Lightning refuses is an `InputError`."""
    plugins = [SafeCheckpointIO(), *environment(options["devices"] * options.get("num_nodes", 1))]
    try:
        return Trainer(plugins=plugins, **{"logger": False, **options})  # type: ignore[arg-type]
    except (MisconfigurationException, ValueError) as error:
        raise InputError(" ".join(str(error).split())) from error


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
