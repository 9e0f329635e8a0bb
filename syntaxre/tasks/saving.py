"""Model folders and checkpoints: plain data and tensors, with no pickle."""

from __future__ import annotations

import inspect
import json
import os
from collections.abc import Collection, Mapping, MutableMapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from safetensors import SafetensorError
from safetensors.torch import load_model, save_model

from syntaxre import __version__
from syntaxre.encoders.description import describe_encoder, rebuild_encoder
from syntaxre.errors import InputError
from syntaxre.tasks.model_card import model_card
from syntaxre.tasks.storage import current_file, replacing_files

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task

T = TypeVar("T", bound="Task")

FORMAT = 1
CONFIG, WEIGHTS, TOKENIZER, CARD = (
    "syntaxre.json",
    "model.safetensors",
    "tokenizer.json",
    "README.md",
)
# A subclass that overrides none of these predicts as its base does.
_PREDICTION_HOOKS = frozenset(
    {"examples", "make_batch", "collate", "forward", "decode", "annotate", "prepare", "stream"}
)


def make_plain(arguments: MutableMapping[str, Any]) -> None:
    """Turn arguments into JSON's types, which alone load safely. Others must be passed again."""

    def plain(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if hasattr(value, "tolist"):
            return value.tolist()
        if isinstance(value, Collection) and not hasattr(value, "state_dict"):
            return dict(value) if isinstance(value, Mapping) else list(value)
        raise TypeError

    for name in list(arguments):
        try:
            arguments[name] = json.loads(json.dumps(arguments[name], default=plain))
        except TypeError:
            del arguments[name]


def is_model(folder: Path) -> bool:
    return current_file(folder, CONFIG).is_file()


def check_free(folder: Path, remedy: str) -> None:
    """Raise if saving would replace a file."""
    for name in (CONFIG, WEIGHTS, TOKENIZER, CARD):
        if current_file(folder, name).exists():
            held = "a model" if name == CONFIG else f"a {name}"
            raise InputError(
                f"holds {held} already; choose another folder, or {remedy}", str(folder)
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


def read_config(folder: str | os.PathLike[str]) -> dict[str, Any]:
    """The JSON of a model folder."""
    path = Path(folder)
    if not is_model(path):
        raise InputError(
            f"is no model folder, as it has no {CONFIG}; give a folder that training or "
            "save_pretrained wrote",
            str(path),
        )
    config = _read_json(path, CONFIG)
    _check_format(config, str(path))
    if missing := {"task", "subclass", "provenance", "arguments", "encoder"} - config.keys():
        raise _damaged(path / CONFIG, f"it lacks {min(missing)}")
    return config


def load_folder(cls: type[T], folder: str | os.PathLike[str], arguments: dict[str, Any]) -> T:
    path, config = Path(folder), read_config(folder)
    if config["task"] != getattr(cls, "name", None):
        raise InputError(f"holds a {config['task']} model; open it with syntaxre.load", str(path))
    tokenizer = _read_json(path, TOKENIZER)
    if not isinstance(tokenizer, dict) or "model" not in tokenizer:
        raise _damaged(path / TOKENIZER, "it holds no tokenizer")
    description = {**config["encoder"], "tokenizer": {"json": json.dumps(tokenizer)}}
    encoder = rebuild_encoder(description, arguments.pop("encoder", None))
    parameters = inspect.signature(cls).parameters
    takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    saved = {k: v for k, v in config["arguments"].items() if takes_all or k in parameters}
    if _is_ours(cls):  # a subclass's own arguments mean nothing to its base
        saved = {k: v for k, v in saved.items() if k in arguments_of(cls)}
    task = cls(encoder, **saved | arguments)
    try:
        load_model(task, current_file(path, WEIGHTS))
    except (OSError, SafetensorError) as error:
        raise _damaged(path / WEIGHTS, error) from error
    except RuntimeError as error:
        raise InputError(
            "the weights do not fit the model; load with the class and the encoder of training "
            f"({' '.join(str(error).split()):.300})",
            str(path),
        ) from error
    task.provenance, task.reports = config["provenance"], config.get("scores", {})
    return task.eval()


def arguments_of(cls: Any) -> dict[str, Any]:
    """The named arguments of ``cls`` and of its bases in this library, with their annotations."""
    constructors = [vars(base).get("__init__") for base in cls.__mro__ if _is_ours(base)]
    parameters = [p for f in constructors if f for p in inspect.signature(f).parameters.values()]
    return {
        p.name: p.annotation for p in parameters if p.kind is not p.VAR_KEYWORD and p.name != "self"
    }


def extend_checkpoint(task: Task, checkpoint: dict[str, Any]) -> None:
    encoder = describe_encoder(task.encoder)
    checkpoint["syntaxre"] = {**_header(task), "encoder": encoder}
    # Not among the hparams themselves, or loggers would record the whole tokenizer.
    checkpoint["hyper_parameters"] = {**task.hparams, "encoder": encoder}


def restore_from_checkpoint(task: Task, checkpoint: dict[str, Any]) -> None:
    _check_format(checkpoint.get("syntaxre"), "the checkpoint")
    rebuild_encoder(checkpoint["syntaxre"]["encoder"], task.encoder)
    task.provenance = checkpoint["syntaxre"]["provenance"]


def _header(task: Task) -> dict[str, Any]:
    cls = type(task)
    own = [base for base in cls.__mro__ if not _is_ours(base) and not _is_framework(base)]
    differs = any(_PREDICTION_HOOKS & vars(base).keys() for base in own)
    return {
        "format": FORMAT,
        "syntaxre": __version__,
        "task": task.name,
        "subclass": cls.__qualname__ if differs else None,
        "provenance": task.provenance,
        "scores": task.reports,
    }


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("syntaxre.")


def _is_framework(cls: type) -> bool:
    return cls.__module__.startswith(("torch.", "pytorch_lightning.", "lightning"))


def _check_format(header: Any, where: str) -> None:
    number = header.get("format") if isinstance(header, dict) else None
    if type(number) is not int:
        raise InputError("has no format number, so syntaxre did not write it", where)
    if number > FORMAT:
        raise InputError(
            f"is of format {number}, and this syntaxre reads up to {FORMAT}; upgrade syntaxre",
            where,
        )


def _read_json(folder: Path, name: str) -> Any:
    try:
        return json.loads(current_file(folder, name).read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise _damaged(folder / name, error) from error


def _damaged(path: Path, reason: object) -> InputError:
    return InputError(f"is missing, cut short or damaged ({reason}); copy it again", str(path))
