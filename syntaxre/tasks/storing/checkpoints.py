"""A task in a Lightning checkpoint: plain data and tensors, which load without pickle."""

from typing import TYPE_CHECKING, Any

import fsspec
import torch
from pytorch_lightning.core.saving import load_hparams_from_yaml

from syntaxre.encoders.description import rebuild_encoder
from syntaxre.storage.model_folder import current_checkpoint
from syntaxre.tasks.storing.arguments import saveable, taken_by
from syntaxre.tasks.storing.description import T, describe_task, rebuild_task
from syntaxre.tasks.storing.folders import is_saved
from syntaxre.text.annotations import Json

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task


def describe(task: "Task", checkpoint: dict[str, Json]) -> None:
    checkpoint["syntaxre"] = describe_task(task)
    # LightningCLI passes these to the class again on resuming, beside its own encoder.
    checkpoint["hyper_parameters"] = taken_by(type(task), task.encoder, saveable(task.hparams))
    if "_class_path" in task.hparams:  # in subclass mode, any would displace the config's encoder
        checkpoint["hyper_parameters"] = {}


def restore(task: "Task", checkpoint: dict[str, Json]) -> None:
    config = current_checkpoint(checkpoint, "the checkpoint")["syntaxre"]
    rebuild_encoder(config["encoder"], task.encoder)
    task.provenance, task.reports = config["provenance"], config.get("scores", {})
    task.processor.adopt(config["processor"])
    if not task.auxiliaries:
        weights = checkpoint["state_dict"]
        for key in [key for key in weights if not is_saved(key)]:
            del weights[key]


def load(
    cls: type[T],
    source: Any,
    map_location: Any = None,
    hparams_file: Any = None,
    strict: bool | None = None,
    weights_only: bool | None = None,
    **given: Any,
) -> T:
    """As Lightning's own, which would pass a subclass the arguments that it sets itself."""
    place = map_location or (None if torch.accelerator.is_available() else "cpu")
    with source if hasattr(source, "read") else fsspec.open(source) as file:
        checkpoint = torch.load(file, place, weights_only=weights_only is not False)
    config = current_checkpoint(checkpoint, str(source))["syntaxre"]
    encoder = rebuild_encoder(config["encoder"], given.pop("encoder", None))
    if hparams_file is not None:
        config = config | {"arguments": config["arguments"] | _changes(hparams_file, config)}
    task = rebuild_task(cls, config, encoder, given)
    task.configure_model()
    task.on_load_checkpoint(checkpoint)
    task.load_state_dict(
        checkpoint["state_dict"], task.strict_loading if strict is None else strict
    )
    return task.to(next(iter(checkpoint["state_dict"].values())).device)


def _changes(hparams_file: Any, config: dict[str, Json]) -> dict[str, Json]:
    found = load_hparams_from_yaml(hparams_file)
    return {name: value for name, value in found.items() if name in config["arguments"]}
