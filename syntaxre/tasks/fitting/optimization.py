"""AdamW with warm-up, and which weights learn how fast."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.optim.lr_scheduler import LambdaLR

from syntaxre.errors import InputError
from syntaxre.text.annotations import Json

_USUAL_BATCH = 16
_FROZEN = "frozen_by_task"


def default_rates(dim: int, batch_size: int = _USUAL_BATCH) -> dict[str, float]:
    """The peak learning rates. A narrow backbone wants a higher one, and a small batch a lower."""
    by_width = min(max((768 / dim) ** 2, 0.2), 4)
    by_batch = min(batch_size / _USUAL_BATCH, 1) ** 0.5
    factor = max(by_width * by_batch, min(by_width, 1))  # a small batch takes back only a raise
    return {"lr": float(f"{5e-5 * factor:.2g}"), "new_lr": 1e-3}


def adamw_with_warmup(
    model: nn.Module, backbone: nn.Module, options: Mapping[str, Json], steps: float
) -> Any:
    """The optimiser and its schedule, from a `Task`'s ``options``, as Lightning takes them."""
    rates = [options[name] for name in ("lr", "new_lr", "weight_decay", "layer_decay")]
    # Fused by group, as under mixed precision Lightning will not clip for AdamW(fused=True).
    fused = next(model.parameters()).device.type in ("cpu", "cuda") or None
    groups = parameter_groups(model, backbone, *rates)
    optimizer = torch.optim.AdamW([{**group, "fused": fused} for group in groups])
    scheduler = linear_schedule(optimizer, steps, options["warmup"])
    return [optimizer], [{"scheduler": scheduler, "interval": "step"}]


def parameter_groups(
    model: nn.Module,
    backbone: nn.Module,
    lr: float,
    new_lr: float,
    weight_decay: float,
    layer_decay: float = 1.0,
) -> list[dict[str, object]]:
    """Pretrained and new weights at their own rates. Biases and norms are not decayed."""
    levels = levels_of(backbone) if layer_decay < 1 else dict.fromkeys(backbone.parameters(), 0)
    top = max(levels.values())
    groups: dict[tuple[int | None, bool], list[nn.Parameter]] = {}
    for parameter in model.parameters():
        if parameter.requires_grad:
            groups.setdefault((levels.get(parameter), parameter.dim() > 1), []).append(parameter)
    return [
        {
            "params": params,
            "lr": new_lr if level is None else lr * layer_decay ** (top - level),
            "weight_decay": weight_decay * decayed,
        }
        for (level, decayed), params in groups.items()
    ]


def levels_of(backbone: nn.Module) -> dict[nn.Parameter, int]:
    """0 for the embeddings, and the layers from 1. What follows a layer counts with it."""
    stacks = (module for module in backbone.modules() if isinstance(module, nn.ModuleList))
    layers = max(stacks, key=lambda stack: len([*stack.parameters()]), default=nn.ModuleList())
    known = {p: level for level, layer in enumerate(layers, 1) for p in layer.parameters()}
    levels, level = {}, 0
    for parameter in backbone.parameters():
        levels[parameter] = level = known.get(parameter, level)
    return levels


def freeze_part(backbone: nn.Module, part: bool | int | str) -> None:
    """Keep the whole backbone from learning, its embeddings, or those and its lowest layers.

    It undoes its own last call for another part, and nothing that the user has frozen or freed.
    """
    earlier, frozen = vars(backbone).get(_FROZEN, ("False", ()))
    if earlier == repr(part or False):
        return
    levels = levels_of(backbone)
    top = max(levels.values())
    highest: Any = top if part is True else 0 if part == "embeddings" else part or 0
    if not isinstance(highest, int) or not 0 <= highest <= top:
        raise InputError(
            f"freeze must be true, embeddings, or a number of layers up to {top}; got {part!r}"
        )
    free = {k: p for k, p in backbone.named_parameters() if p.requires_grad or k in frozen}
    for parameter in free.values():
        parameter.requires_grad = not part or levels[parameter] > highest
    vars(backbone)[_FROZEN] = repr(part or False), {k for k in free if not free[k].requires_grad}


def linear_schedule(optimizer: torch.optim.Optimizer, steps: float, warmup: float) -> LambdaLR:
    """Up over the share ``warmup`` of ``steps``, then down to 0. Constant if there is no end."""
    return LambdaLR(optimizer, partial(_rate, steps, warmup))


def _rate(steps: float, warmup: float, step: int) -> float:
    if not 0 < steps < math.inf:
        return 1.0
    rising = int(warmup * steps)
    return (step + 1) / rising if step < rising else max(steps - step, 0) / (steps - rising)
