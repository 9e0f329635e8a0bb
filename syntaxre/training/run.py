"""Training from files to a model folder in one call."""

import multiprocessing
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from datetime import timedelta
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

import torch
from lightning_fabric.utilities.exceptions import MisconfigurationException
from pytorch_lightning import Callback, Trainer, seed_everything
from pytorch_lightning.callbacks import ModelCheckpoint

from syntaxre.data.base import DataModule, Source
from syntaxre.encoders.backbone import Backbone
from syntaxre.encoders.models import Model, options_of
from syntaxre.errors import InputError, InputWarning
from syntaxre.files import check_room, current_file
from syntaxre.overriding import Default, is_built_in
from syntaxre.parsing.parsers import Parser
from syntaxre.storage.model_folder import CHECKPOINT, check_free, is_model, read_config
from syntaxre.tasks.arguments import arguments_of, is_object
from syntaxre.tasks.base import Task
from syntaxre.tasks.catalogue import task_class
from syntaxre.tasks.precision import FULL, best_device, default_precision
from syntaxre.text.annotations import Json
from syntaxre.text.fingerprints import fingerprint
from syntaxre.training.cluster import check_slurm, claiming, environment, under_slurm
from syntaxre.training.habits import Habits, Logging
from syntaxre.training.progress import Progress
from syntaxre.training.recipe import Recipe
from syntaxre.training.resuming import (
    Resumable,
    SafeCheckpointIO,
    Stamp,
    check_same_run,
    read_stamp,
)
from syntaxre.training.stopping import stoppable
from syntaxre.training.teaching import Teacher
from syntaxre.training.thresholds import AUTO, check_choosable, choose_threshold

# Two checkpoints, while one replaces the other, each with the weights, the best weights and
# AdamW's two moments.
_COPIES_ON_DISK = 8
_UNNAMED = Default(FULL)
_GPU_WORKERS = 2
_NEEDLESS_ADVICE = (
    "many workers",
    "exists and is not empty",
    "LeafSpec",
    "ended before the epoch",
    "smaller than the logging interval",
)


def train(
    task: str | type[Task],
    train: Source,
    out: str | os.PathLike[str],
    *,
    model: Model | None = None,
    backbone: Backbone = "FacebookAI/roberta-base",
    soft_heads: int | None = None,
    treebank: Source | None = None,
    treebank_parser: Parser | str | None = None,
    treebank_epochs: int = 1,
    treebank_weight: float = 0.3,
    threshold: float | str | None = None,
    epochs: int = 5,
    patience: int | None = None,
    max_time: str | timedelta | None = None,
    accumulate: int | None = None,
    logger: Logging | None = None,
    seed: int = 0,
    devices: int = 1,
    nodes: int = 1,
    accelerator: str = "auto",
    precision: str | int = _UNNAMED,
    resume: bool = False,
    overwrite: bool = False,
    checkpoint_minutes: float = 30,
    callbacks: Sequence[Callback] = (),
    **options: Any,
) -> Task:
    """Train, save the best validation epoch in ``out``, and score it on ``test`` if given.

    Args:
        task: ``relation``, ``srl``, ``ner``, ``parsing``, ``extraction``, or your own class or
            ``module:Class``.
        train: The training data, as a DataModule takes it.
        out: The model folder. It holds ``last.ckpt`` until the run is complete.
        model: ``plain``, ``gcn``, ``gat``, ``agcn``, ``agcn+``, ``late`` or ``joint``. By
            default ``agcn+``, or ``plain`` for parsing and extraction. For your own, see
            `build_encoder`.
        backbone: A Hub name, a folder or a loaded model.
        soft_heads: Have a ``parser`` of our own give each word up to this many heads.
        treebank: Trees that the backbone learns to parse as well, such as a CoNLL-U file; or
            ``"parser"`` for the parser's trees of the training text.
        treebank_parser: Teach this parser's trees of those sentences; ``chain`` is the control.
        treebank_epochs: Passes over them before the task. The cache keeps the result.
        treebank_weight: That of their loss beside the task's, on a batch at each step.
        threshold: The `Task.decision_threshold`, or ``"auto"`` for the best on validation data.
        epochs: Passes over the data.
        patience: Stop after this many epochs without a better validation score.
        max_time: Stop after this long, such as ``"1h30m"``, and save the best model so far.
        accumulate: Add up the gradients of this many batches for each step.
        logger: ``csv``, ``tensorboard``, ``wandb``, ``mlflow``, a Lightning logger, or a list.
        seed: Seeds weights, dropout and the order of batches, but not the validation split.
        devices: Processes on each machine.
        nodes: Machines.
        accelerator: Lightning's, such as ``cpu`` or ``cuda``.
        precision: Lightning's, such as ``32-true``. Unless named, it is ``bf16-mixed`` on a GPU
            that has it, and a resumed run keeps its own.
        resume: Go on from the checkpoint in ``out``, if there is one.
        overwrite: Replace what ``out`` holds.
        checkpoint_minutes: Save within an epoch too, after this long. Ctrl-C and SIGTERM also save,
            and then raise `SystemExit` with 128 + the signal.
        callbacks: More of Lightning's.
        options: Arguments of the DataModule, the task, the encoder or the layer, such as ``val``,
            ``test``, ``parser``, ``lr`` or ``num_layers``. A parser may be a name; if the model
            needs trees that the data lacks, it is ``en_core_web_sm`` by default.

    Returns:
        The trained task, with its scores in ``reports``.
    """
    cls = task_class(task)
    model = model or cls.default_model
    if threshold not in (None, AUTO):
        options["threshold"] = threshold
    given: dict[str, Any] = {"patience": patience, "max_time": max_time}
    given |= {"accumulate": accumulate, "logger": logger}
    # A user's class or builder that has an argument of such a name gets it.
    theirs = {*arguments_of(cls), *arguments_of(cls.data_module), *options_of(model)}
    options |= {k: v for k, v in given.items() if k in theirs and v is not None}
    habits = Habits(**{k: v for k, v in given.items() if k not in theirs})
    recipe = Recipe(cls, model, backbone, {"train": train, **options}, soft_heads)
    if min(epochs, devices, nodes) < 1 or not 0 <= seed < 2**32:
        raise InputError("epochs, devices and nodes must be 1 or more, and the seed 0 or more")
    if not checkpoint_minutes >= 0:
        raise InputError(f"checkpoint_minutes must be 0 or more, got {checkpoint_minutes}")
    if treebank is None and (treebank_parser or (treebank_epochs, treebank_weight) != (1, 0.3)):
        raise InputError("the options of a treebank need a treebank; give one")
    check_slurm(devices, nodes)
    check_room(folder := Path(out))
    device = device_of(accelerator)
    remedy = f"to go on in {folder}, repeat the command with --resume (in Python, resume=True)"
    with claiming(folder, devices * nodes), stoppable(remedy) as listener:
        checkpoint = current_file(folder, CHECKPOINT)
        resuming = resume and checkpoint.exists()
        finished = resume and not resuming and not overwrite and is_model(folder)
        if not (resuming or finished or overwrite):
            check_free(folder, "ask to overwrite it")
            if checkpoint.exists():
                raise InputError("holds an unfinished run; resume it, or overwrite it", str(folder))

        usual = habits.trainer_options(folder)
        seed_everything(seed, verbose=False)
        module, data = recipe.build()
        stoppers = habits.callbacks(module, bool(data.documents["val"]))
        if threshold == AUTO:
            check_choosable(module, data)
        size = sum(weights.nbytes for weights in module.parameters())
        check_room(folder, size * _COPIES_ON_DISK // (1 + resuming))
        settings = _settings(module, data, model)
        settings |= {"epochs": epochs, "seed": seed, "processes": devices * nodes}
        settings["choice"] = "of a threshold" if threshold == AUTO else None
        settings["accumulated"] = None if habits.accumulate == 1 else habits.accumulate
        teacher = None
        if treebank is not None:
            amounts = treebank_parser, treebank_epochs, treebank_weight
            teacher = Teacher(treebank, *amounts, data.documents, data.parser, data.skip_faults)
            for overlap in teacher.overlaps():
                warnings.warn(overlap, InputWarning, stacklevel=2)
        settings["treebank"] = teacher and teacher.record
        if finished:
            check_same_run(read_config(folder)["provenance"].get("run", {}), settings, cls, folder)
            return _finished(folder, module, data, options, device)
        stamp = read_stamp(checkpoint) if resuming else Stamp(settings)
        check_same_run(stamp.settings, settings, cls, checkpoint)
        data.first_batch = stamp.position
        if precision is _UNNAMED:
            precision = stamp.precision if resuming else default_precision(device)
            if precision != FULL:
                print(f"training in {precision}; see --precision", file=sys.stderr)
        # Other ways to start a worker would run a script that has no `__main__` guard again.
        if device.type == "cuda" and "num_workers" not in options and _start_method() == "fork":
            data.num_workers = _GPU_WORKERS
        if teacher and not resuming:
            teacher.teach(module, _first_stage(accelerator, checkpoint_minutes), precision)
            seed_everything(seed, verbose=False)

        stamp = stamp._replace(settings=settings, precision=precision)
        resumable = Resumable(folder / CHECKPOINT, stamp, checkpoint_minutes, listener)
        trainer = _trainer(
            folder,
            [*stoppers, resumable, *callbacks],
            **usual,
            max_epochs=epochs,
            precision=precision,
            num_sanity_val_steps=0 if is_built_in(cls) else 1,  # finds the faults of new hooks
            limit_val_batches=None if data.documents["val"] else 0,
            devices=devices,
            num_nodes=nodes,
            accelerator=accelerator,
        )
        with warnings.catch_warnings():
            for advice in _NEEDLESS_ADVICE:
                warnings.filterwarnings("ignore", f".*{advice}")
            with teacher.alongside(module) if teacher else nullcontext():
                start = checkpoint if resuming else None
                trainer.fit(module, data, ckpt_path=start, weights_only=True)
            if threshold == AUTO:
                module.to(trainer.strategy.root_device)
                chosen = choose_threshold(module, data.examples(module, "val"), data.batch_size)
                module.cpu().reports["val"] |= chosen
            if data.documents["test"]:
                trainer.test(module, data, verbose=False)
        _note_skipped(module, data)
        module.provenance["run"] = settings
        module.save_pretrained(folder, overwrite=True)
        if trainer.is_global_zero:
            (folder / CHECKPOINT).unlink(missing_ok=True)
    return module.eval()


def defaults_of(task: type[Task]) -> dict[str, Json]:
    """The values of the arguments of `train`, of its DataModule and of its task, if not given."""
    named = arguments_of(task.data_module) | arguments_of(task) | {**signature(train).parameters}
    return {name: p.default for name, p in named.items() if p.default is not p.empty}


def checked_trainer(**options: Any) -> Trainer:
    """A Trainer, by default without a logger. What Lightning refuses is an `InputError`."""
    plugins = [SafeCheckpointIO(), *environment(options["devices"] * options.get("num_nodes", 1))]
    try:
        return Trainer(plugins=plugins, **{"logger": False, **options})  # type: ignore[arg-type]
    except (MisconfigurationException, ValueError) as error:
        raise InputError(" ".join(str(error).split())) from error


def device_of(accelerator: str) -> torch.device:
    """The kind of device that Lightning will choose."""
    if accelerator in ("auto", "gpu"):
        return torch.device(best_device())
    available = (
        accelerator in ("cuda", "mps") and torch.get_device_module(accelerator).is_available()
    )
    return torch.device(accelerator if available else "cpu")  # the Trainer refuses the rest


def _start_method() -> str:
    return multiprocessing.get_start_method(True) or multiprocessing.get_all_start_methods()[0]


def _first_stage(accelerator: str, minutes: float) -> Callable[..., Task]:
    return partial(
        train, val=None, resume=True, accelerator=accelerator, checkpoint_minutes=minutes
    )


def _settings(task: Task, data: DataModule, model: Model) -> dict[str, Json]:
    """With the epochs, the seed and the processes, all that makes a run this run."""
    encoder, is_users = task.encoder, not is_built_in(type(task))
    documents = [*data.documents["train"], None, *data.documents["val"]]
    return {
        **task.hparams,
        "model": getattr(model, "__qualname__", str(model)),
        "backbone": encoder.backbone.config.name_or_path,
        "encoder": repr([encoder.options, getattr(encoder.gnn, "options", None)]),
        "batch_size": data.batch_size,
        "limit": data.limit,
        "data": fingerprint(documents, meta=is_users),
        "class": type(task).__qualname__ if is_users else None,
        "auxiliaries": [auxiliary.name for auxiliary in task.auxiliaries],
    }


def _finished(
    folder: Path, untrained: Task, data: DataModule, options: dict[str, Json], device: torch.device
) -> Task:
    print(f"{folder} is complete, so nothing is trained", file=sys.stderr)
    cls = type(untrained)
    unsaved = {k: v for k, v in options.items() if k in arguments_of(cls) and is_object(v)}
    task = cls.from_pretrained(folder, encoder=untrained.encoder, **unsaved)
    task.reports.pop("test", None)  # it may have been another file's
    if test := data.documents["test"]:
        report = task.to(device).evaluate(test, reparse=False, batch_size=data.batch_size)
        task.cpu().reports["test"] = report
    _note_skipped(task, data)
    return task


def _note_skipped(task: Task, data: DataModule) -> None:
    for split, report in task.reports.items():
        if data.skipped.get(split):
            report["skipped"] = data.skipped[split]


def _trainer(folder: Path, callbacks: Sequence[Callback], **options: Any) -> Trainer:
    saver = ModelCheckpoint(
        folder, Path(CHECKPOINT).stem, enable_version_counter=False, save_on_train_epoch_end=True
    )
    return checked_trainer(
        gradient_clip_val=1.0,
        callbacks=[Progress(), *callbacks, saver],
        default_root_dir=folder if under_slurm() else None,  # where no stale hpc_ckpt lies
        enable_progress_bar=False,
        enable_model_summary=False,
        **options,
    )
