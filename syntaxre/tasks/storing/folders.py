"""A task to a model folder and back."""

import os
import warnings
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import torch
from safetensors import SafetensorError
from safetensors.torch import load_model, save_model

from syntaxre.encoders.description import rebuild_encoder
from syntaxre.encoders.rebuilding import sized_by_its_weights
from syntaxre.errors import InputError, InputWarning
from syntaxre.files import current_file, replacing_files
from syntaxre.introspection import arguments_of, is_built_in
from syntaxre.storage import hub
from syntaxre.storage import model_folder as files
from syntaxre.storage.model_card import write_card
from syntaxre.tasks.storing.arguments import built_in_base, check_type
from syntaxre.tasks.storing.description import T, check_kind, describe_task, rebuild_task
from syntaxre.text.annotations import Json

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task


def save(task: "Task", folder: str | os.PathLike[str], overwrite: bool) -> None:
    if not overwrite:
        files.check_free(Path(folder), "pass overwrite=True")
    files.check_spares(Path(folder))
    config = describe_task(task)
    tokenizer = config["encoder"].pop("tokenizer")["json"]
    kept = _Weights({key: own for key, own in task.state_dict().items() if is_saved(key)})
    with replacing_files(Path(folder)) as staging:
        (staging / files.TOKENIZER).write_text(tokenizer, encoding="utf-8")
        write_card(staging, config)
        save_model(kept, os.fspath(weights := staging / files.WEIGHTS))
        weights.chmod((staging / files.CARD).stat().st_mode)  # safetensors writes 0600
        files.write_config(staging, config, files.WEIGHTS, Path(folder))
        written = [path.name for path in staging.iterdir()]
    files.remove_stale(Path(folder), written)


def push(task: "Task", repository: str, private: bool, token: str | None) -> str:
    with TemporaryDirectory() as folder:
        save(task, folder, overwrite=False)
        return hub.push_folder(Path(folder), repository, private, token)


def load(cls: type[T], folder: str | os.PathLike[str], given: dict[str, Json]) -> T:
    path = hub.model_folder(folder)
    config = files.read_config(path)
    if "export" in config:
        raise InputError("holds an export, and no task; open it with syntaxre.load", str(path))
    files.check_weights(path, config)
    check_kind(cls, config, str(path))
    _check_types(built_in_base(cls), config, path)
    description = {**config["encoder"], "tokenizer": {"json": files.read_tokenizer(path)}}
    with sized_by_its_weights(path):
        encoder = rebuild_encoder(description, given.pop("encoder", None))
    try:
        with sized_by_its_weights(path) if is_built_in(cls) and not given else nullcontext():
            task = rebuild_task(cls, config, encoder, given)
    except InputError as error:
        raise InputError(error.problem, error.where or str(path)) from error.__cause__
    _load_weights(task, path)
    task.folder = path.absolute()
    task.provenance, task.reports = config["provenance"], config.get("scores", {})
    return task.eval()


def is_saved(key: str) -> bool:
    """Whether a model folder keeps this weight. The auxiliaries serve only in training."""
    return _module_of(key) != "auxiliaries"


def _check_types(cls: type, config: dict[str, Json], folder: Path) -> None:
    known = arguments_of(cls)
    for name, value in [*config["arguments"].items(), *config["processor"].items()]:
        try:
            check_type(
                name, value, known[name].annotation if name in known else object, strict=False
            )
        except InputError as error:
            raise files.damaged(folder / files.CONFIG, error) from None


def _load_weights(task: "Task", folder: Path) -> None:
    misfit = "the weights do not fit the model; load with the class and the encoder of training"
    try:
        missing, unused = load_model(task, current_file(folder, files.WEIGHTS), strict=False)
    except (OSError, SafetensorError) as error:
        raise files.damaged(folder / files.WEIGHTS, error) from error
    except RuntimeError as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{misfit} ({reason:.300})", str(folder)) from error
    if not all(weights.isfinite().all() for weights in task.parameters()):
        raise files.damaged(folder / files.WEIGHTS, "some weights are not finite")
    # A module that only a subclass has may be absent from the folder, or from this class.
    loaded = {_module_of(key) for key in task.state_dict().keys() - {*missing}}
    new = {*map(_module_of, filter(is_saved, missing))}
    stray = [key for key in unused if hasattr(task, _module_of(key))]
    stray += [name for name in new if name in loaded or is_built_in(type(task))]
    if stray:
        raise InputError(f"{misfit} (they differ in {min(stray)})", str(folder))
    if new:
        message = (
            f"{folder} has no weights for {', '.join(sorted(new))}; "
            "those start untrained, so train the task before you use it"
        )
        warnings.warn(message, InputWarning, stacklevel=4)


class _Weights(torch.nn.Module):
    """Chosen tensors in the form that safetensors takes, which then sees to the tied ones."""

    def __init__(self, tensors: dict[str, torch.Tensor]) -> None:
        super().__init__()
        self.register_state_dict_post_hook(lambda _, state, *__: state.update(tensors))


def _module_of(key: str) -> str:
    return key.partition(".")[0]
