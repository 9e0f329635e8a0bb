"""A task under FSDP, where each process has only a part of the weights between steps."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from torch import Tensor, nn

from syntaxre.errors import InputError


def gathered(model: Any) -> AbstractContextManager[object]:
    """Within it, a Trainer's ``model`` has whole weights. Every process must enter."""
    if _is_sharded(model) and model.training_state.name == "IDLE":
        return model.summon_full_params(model)
    return nullcontext()


def whole_state(task: nn.Module, model: Any) -> dict[str, Tensor]:
    """The state dict of a task, which a Trainer's ``model`` may have sharded."""
    if not _is_sharded(model):
        return task.state_dict()
    with gathered(model):
        state = task.state_dict(keep_vars=True)
        copies = {id(weights): weights.detach().to("cpu", copy=True) for weights in state.values()}
    return {key: copies[id(weights)] for key, weights in state.items()}  # tied ones stay so


def check_sharded_whole(task: nn.Module) -> None:
    if any(map(_is_sharded, task.modules())):
        raise InputError(
            "FSDP would wait for ever, as one process may run the backbone more often than "
            "another; leave its auto_wrap_policy out"
        )


def _is_sharded(model: object) -> bool:
    return hasattr(model, "summon_full_params")
