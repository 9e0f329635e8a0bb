"""A task to a model folder or a checkpoint, and back: plain data and tensors, with no pickle."""

from __future__ import annotations

import inspect
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from safetensors import SafetensorError
from safetensors.torch import load_model, save_model

from syntaxre import __version__
from syntaxre.encoders.description import describe_encoder, rebuild_encoder
from syntaxre.errors import InputError
from syntaxre.files import current_file, replacing_files
from syntaxre.tasks.arguments import arguments_of, is_ours
from syntaxre.tasks.folder import (
    CARD,
    CONFIG,
    FORMAT,
    TOKENIZER,
    WEIGHTS,
    check_format,
    check_free,
    damaged,
    read_config,
    read_json,
)
from syntaxre.tasks.model_card import model_card

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task

T = TypeVar("T", bound="Task")

# A subclass that overrides none of these predicts as its base does.
_PREDICTION_HOOKS = frozenset(
    {"examples", "make_batch", "collate", "forward", "decode", "annotate", "prepare", "stream"}
)


def save_folder(task: Task, folder: str | os.PathLike[str], overwrite: bool) -> None:
    path = Path(folder)
    if not overwrite:
        check_free(path, "pass overwrite=True")
    encoder = describe_encoder(task.encoder)
    tokenizer = encoder.pop("tokenizer")["json"]
    config = {**_header(task), "arguments": dict(task.hparams), "encoder": encoder}
    with replacing_files(path) as staging:
        (staging / CONFIG).write_text(json.dumps(config, indent=1) + "\n", encoding="utf-8")
        (staging / TOKENIZER).write_text(tokenizer, encoding="utf-8")
        (staging / CARD).write_text(model_card(config), encoding="utf-8")
        save_model(task, os.fspath(staging / WEIGHTS))
        (staging / WEIGHTS).chmod((staging / CONFIG).stat().st_mode)  # safetensors writes 0600


def load_folder(cls: type[T], folder: str | os.PathLike[str], arguments: dict[str, Any]) -> T:
    path, config = Path(folder), read_config(folder)
    if config["task"] != getattr(cls, "name", None):
        raise InputError(f"holds a {config['task']} model; open it with syntaxre.load", str(path))
    tokenizer = read_json(path, TOKENIZER)
    if not isinstance(tokenizer, dict) or "model" not in tokenizer:
        raise damaged(path / TOKENIZER, "it holds no tokenizer")
    description = {**config["encoder"], "tokenizer": {"json": json.dumps(tokenizer)}}
    encoder = rebuild_encoder(description, arguments.pop("encoder", None))
    parameters = inspect.signature(cls).parameters
    takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    saved = {k: v for k, v in config["arguments"].items() if takes_all or k in parameters}
    if is_ours(cls):  # a subclass's own arguments mean nothing to its base
        saved = {k: v for k, v in saved.items() if k in arguments_of(cls)}
    task = cls(encoder, **saved | arguments)
    try:
        load_model(task, current_file(path, WEIGHTS))
    except (OSError, SafetensorError) as error:
        raise damaged(path / WEIGHTS, error) from error
    except RuntimeError as error:
        raise InputError(
            "the weights do not fit the model; load with the class and the encoder of training "
            f"({' '.join(str(error).split()):.300})",
            str(path),
        ) from error
    task.provenance, task.reports = config["provenance"], config.get("scores", {})
    return task.eval()


def extend_checkpoint(task: Task, checkpoint: dict[str, Any]) -> None:
    encoder = describe_encoder(task.encoder)
    checkpoint["syntaxre"] = {**_header(task), "encoder": encoder}
    # Not among the hparams themselves, or loggers would record the whole tokenizer.
    checkpoint["hyper_parameters"] = {**task.hparams, "encoder": encoder}


def restore_from_checkpoint(task: Task, checkpoint: dict[str, Any]) -> None:
    check_format(checkpoint.get("syntaxre"), "the checkpoint")
    rebuild_encoder(checkpoint["syntaxre"]["encoder"], task.encoder)
    task.provenance = checkpoint["syntaxre"]["provenance"]


def _header(task: Task) -> dict[str, Any]:
    cls = type(task)
    own = [base for base in cls.__mro__ if not is_ours(base) and not _is_framework(base)]
    differs = any(_PREDICTION_HOOKS & vars(base).keys() for base in own)
    return {
        "format": FORMAT,
        "syntaxre": __version__,
        "task": task.name,
        "subclass": cls.__qualname__ if differs else None,
        "provenance": task.provenance,
        "scores": task.reports,
    }


def _is_framework(cls: type) -> bool:
    return cls.__module__.startswith(("torch.", "pytorch_lightning.", "lightning"))
