"""Checkpoints that survive a kill, and from which a run goes on exactly."""

import pickle
import random
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.plugins import TorchCheckpointIO
from torch import Tensor

from syntaxre.errors import InputError
from syntaxre.files import current_file, replacing_files
from syntaxre.storage.model_folder import (
    CHECKPOINT,
    check_free,
    current_checkpoint,
    is_model,
    read_config,
)
from syntaxre.tasks.precision import FULL
from syntaxre.text.annotations import Json
from syntaxre.training.stopping import Listener, Stopped

_WEIGHTS_A_SECOND = 1_500_000  # of training between two checkpoints, so that writing is about 5%


class SafeCheckpointIO(TorchCheckpointIO):
    """Writes beside the target and renames. Lightning's own goes by way of another folder."""

    def save_checkpoint(
        self, checkpoint: dict[str, Json], path: str | Path, storage_options: object = None
    ) -> None:
        # Lightning writes these in the middle of a step, and under SLURM loads them unasked.
        if not Path(path).name.startswith("hpc_ckpt_"):
            with replacing_files(Path(path).parent) as staging:
                torch.save(checkpoint, staging / Path(path).name)


class Stamp(NamedTuple):
    """A stored run's record, its next ``(epoch, batch)``, and each process's RNGs."""

    run: Mapping[str, Json]
    position: tuple[int, int] = (0, 0)
    generators: list[list[Tensor]] | None = None
    precision: str | int = FULL


class Resumable(Callback):
    """Seeds each epoch by its number, and saves within an epoch when time is up or a signal came.

    Args:
        path: The checkpoint.
        stamp: That of the checkpoint to go on from, with this run's settings.
        minutes: The time between checkpoints.
        listener: Whose signals to put off until a checkpoint is written.

    Attributes:
        saver: The callback that saves at an epoch's end, unless a large model has just been saved.
    """

    def __init__(self, path: Path, stamp: Stamp, minutes: float, listener: Listener) -> None:
        self.path, self.stamp, self.minutes, self.listener = path, stamp, minutes, listener
        self.saver = ModelCheckpoint(
            path.parent, path.stem, enable_version_counter=False, save_on_train_epoch_end=True
        )

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.saved_at, self.listener.deferring = time.monotonic(), True
        self.listener.listen()

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.saver.save_top_k:  # the last epoch's checkpoint is written
            self._stop_if_asked(trainer)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        wait = sum(weights.numel() for weights in pl_module.parameters()) // _WEIGHTS_A_SECOND
        due = time.monotonic() - self.saved_at >= min(wait, 60 * self.minutes)
        is_last = trainer.should_stop or trainer.current_epoch + 1 == trainer.max_epochs
        self.saver.save_top_k = int(any(_highest(trainer, self.listener.pending, due, is_last)))

    def on_train_batch_start(
        self, trainer: Trainer, pl_module: LightningModule, batch: object, batch_idx: int
    ) -> None:
        if batch_idx == 0:
            name = (
                f"{self.stamp.run['trainer']['seed']}/{trainer.current_epoch}/{trainer.global_rank}"
            )
            torch.manual_seed(random.Random(name).getrandbits(63))
        elif self.stamp.generators:
            host, *device = self.stamp.generators[trainer.global_rank]
            torch.set_rng_state(host)
            if device and pl_module.device.type != "cpu":
                torch.get_device_module(pl_module.device).set_rng_state(*device, pl_module.device)
        self._forget_position()

    def on_train_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: object,
        batch: object,
        batch_idx: int,
    ) -> None:
        if batch_idx + 1 >= trainer.num_training_batches:  # the epoch's own checkpoint follows
            return
        if (batch_idx + 1) % trainer.accumulate_grad_batches:  # a checkpoint holds no gradients
            return
        due = time.monotonic() - self.saved_at >= 60 * self.minutes
        asked, due_somewhere = _highest(trainer, self.listener.pending, due)
        if asked or due_somewhere:
            position = trainer.current_epoch, batch_idx + 1
            self.stamp = self.stamp._replace(position=position, generators=_generators(trainer))
            trainer.save_checkpoint(self.path, weights_only=False)
            self._forget_position()
        if asked:
            raise Stopped(asked)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._stop_if_asked(trainer)
        self.listener.deferring = False

    def on_test_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.listener.listen()

    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Json]
    ) -> None:
        checkpoint.update(self.stamp._asdict())
        self.saved_at = time.monotonic()

    def _forget_position(self) -> None:
        self.stamp = self.stamp._replace(position=(0, 0), generators=None)

    def _stop_if_asked(self, trainer: Trainer) -> None:
        if asked := _highest(trainer, self.listener.pending)[0]:
            raise Stopped(asked)


def stamp_in(folder: Path, *, resume: bool, overwrite: bool) -> Stamp | None:
    """That of the run to go on from, finished or not; None for a new one, if the folder is free."""
    checkpoint = current_file(folder, CHECKPOINT)
    if resume and checkpoint.exists():
        return _read_stamp(checkpoint)
    if overwrite:
        return None
    if resume and is_model(folder):
        return Stamp(_record(read_config(folder)["provenance"], folder))
    check_free(folder, "ask to overwrite it")
    if checkpoint.exists():
        raise InputError(
            "holds an unfinished run; go on with --resume, or start anew with --overwrite",
            str(folder),
        )
    return None


def _read_stamp(path: Path) -> Stamp:
    try:
        saved = torch.load(path, "cpu", weights_only=True, mmap=True)
    except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(
            "is cut short or damaged; start anew with --overwrite", str(path)
        ) from error
    saved = current_checkpoint(saved, str(path))
    generators = [[state.clone() for state in own] for own in saved.get("generators") or ()]
    epoch, batch = saved.get("position", (0, 0))
    position = (epoch, batch) if batch else (saved["epoch"] + 1, 0)  # else it ended an epoch
    return Stamp(_record(saved, path), position, generators, saved["precision"])


def _record(stored: dict[str, Json], path: Path) -> dict[str, Json]:
    if "run" not in stored:
        raise InputError(
            "was not written by train, so it cannot be resumed; start anew with --overwrite",
            str(path),
        )
    return stored["run"]


def _highest(trainer: Trainer, *values: int) -> list[int]:
    """Each value's maximum over the processes, so that all save and stop at one step."""
    if trainer.world_size == 1:
        return [*values]
    own = torch.tensor(values, dtype=torch.long, device=trainer.strategy.root_device)
    return trainer.strategy.reduce(own, reduce_op="max").tolist()


def _generators(trainer: Trainer) -> list[list[Tensor]]:
    device, own = trainer.strategy.root_device, [torch.get_rng_state()]
    if device.type != "cpu":
        own.append(torch.get_device_module(device).get_rng_state(device))
    states = [own] * trainer.world_size
    if trainer.world_size > 1:
        torch.distributed.all_gather_object(states, own)
    return states
