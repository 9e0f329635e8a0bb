"""A module's weights in a model folder."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_model, save_model
from torch import Tensor, nn

from syntaxre.errors import InputError, InputWarning
from syntaxre.files import current_file, replacing_files
from syntaxre.introspection import is_built_in
from syntaxre.storage import model_folder as files
from syntaxre.storage.model_card import write_card
from syntaxre.text.annotations import Json


def write_folder(folder: Path, config: dict[str, Json], state: Mapping[str, Tensor]) -> None:
    """Write a task's description and its state dict, whole or not at all."""
    files.check_spares(folder)
    tokenizer = config["encoder"].pop("tokenizer")["json"]
    kept = _Weights({key: weights for key, weights in state.items() if is_saved(key)})
    with replacing_files(folder) as staging:
        (staging / files.TOKENIZER).write_text(tokenizer, encoding="utf-8")
        write_card(staging, config)
        save_model(kept, os.fspath(weights := staging / files.WEIGHTS))
        weights.chmod((staging / files.CARD).stat().st_mode)  # safetensors writes 0600
        files.write_config(staging, config, files.WEIGHTS, folder)
        written = [path.name for path in staging.iterdir()]
    files.remove_stale(folder, written)


def is_saved(key: str) -> bool:
    """Whether a model folder keeps this weight. The auxiliaries serve only in training."""
    return _module_of(key) != "auxiliaries"


def load_weights(model: nn.Module, folder: Path) -> None:
    """A module that only a subclass has may be absent from the folder, or from the model."""
    misfit = "the weights do not fit the model; load with the class and the encoder of training"
    try:
        missing, unused = load_model(model, current_file(folder, files.WEIGHTS), strict=False)
    except (OSError, SafetensorError) as error:
        raise files.damaged(folder / files.WEIGHTS, error) from error
    except RuntimeError as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{misfit} ({reason:.300})", str(folder)) from error
    if not all(weights.isfinite().all() for weights in model.parameters()):
        raise files.damaged(folder / files.WEIGHTS, "some weights are not finite")
    loaded = {_module_of(key) for key in model.state_dict().keys() - {*missing}}
    new = {*map(_module_of, filter(is_saved, missing))}
    stray = [key for key in unused if hasattr(model, _module_of(key))]
    stray += [name for name in new if name in loaded or is_built_in(type(model))]
    if stray:
        raise InputError(f"{misfit} (they differ in {min(stray)})", str(folder))
    if new:
        message = (
            f"{folder} has no weights for {', '.join(sorted(new))}; "
            "those start untrained, so train the task before you use it"
        )
        warnings.warn(message, InputWarning, stacklevel=3)


class _Weights(nn.Module):
    """Chosen tensors in the form that safetensors takes, which then sees to the tied ones."""

    def __init__(self, tensors: dict[str, Tensor]) -> None:
        super().__init__()
        self.register_state_dict_post_hook(lambda _, state, *__: state.update(tensors))


def _module_of(key: str) -> str:
    return key.partition(".")[0]
