"""Checkpoints that survive a kill, and from which a run goes on exactly."""

import pickle
import random
from pathlib import Path

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.plugins import TorchCheckpointIO

from syntaxre.errors import InputError
from syntaxre.files import replacing_files
from syntaxre.tasks.arguments import arguments_of, make_plain
from syntaxre.text.annotations import Json

CHECKPOINT = "last.ckpt"


class SafeCheckpointIO(TorchCheckpointIO):
    """Writes beside the target and renames. Lightning's own goes by way of another folder."""

    def save_checkpoint(
        self, checkpoint: dict[str, Json], path: str | Path, storage_options: object = None
    ) -> None:
        with replacing_files(Path(path).parent) as staging:
            torch.save(checkpoint, staging / Path(path).name)


class Resumable(Callback):
    """Seeds each epoch by its number, and stamps checkpoints with the run's ``settings``."""

    def __init__(self, settings: dict[str, Json]) -> None:
        self.settings = settings

    def on_train_batch_start(
        self, trainer: Trainer, pl_module: LightningModule, batch: object, batch_idx: int
    ) -> None:
        if batch_idx == 0:
            name = f"{self.settings['seed']}/{trainer.current_epoch}/{trainer.global_rank}"
            torch.manual_seed(random.Random(name).getrandbits(63))

    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Json]
    ) -> None:
        checkpoint["settings"] = self.settings


def checkpoint_settings(path: Path) -> dict[str, Json]:
    """The settings that a checkpoint was stamped with."""
    try:
        return torch.load(path, "cpu", weights_only=True, mmap=True).get("settings", {})
    except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise InputError("is cut short or damaged; start anew with overwrite", str(path)) from error


def check_same_run(
    saved: dict[str, Json], settings: dict[str, Json], task: type, path: Path
) -> None:
    """Raise unless the run at ``path`` had these settings.

    A setting that it lacks is newer than the run. So a default must be what happened before.
    """
    defaults = {
        name: p.default for name, p in arguments_of(task).items() if p.default is not p.empty
    }
    make_plain(defaults)
    saved = {"auxiliaries": [], **defaults, **saved}
    for name, value in settings.items():
        if saved.get(name) != value:
            change = "different" if name == "data" else f"{saved.get(name)!r}, not {value!r}"
            raise InputError(
                f"comes from a run whose {name} was {change}; resume with the same settings, or "
                "start anew with overwrite",
                str(path),
            )
