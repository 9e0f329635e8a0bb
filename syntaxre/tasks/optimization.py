"""AdamW with warm-up, and keeping the best epoch."""

import math
from functools import partial
from typing import Any, cast

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from syntaxre.metrics.reports import lower_is_better
from syntaxre.scoring.tally import Report
from syntaxre.text.annotations import Json


def adamw_with_warmup(task: LightningModule, backbone: nn.Module) -> Any:
    """The optimiser and its schedule, as ``configure_optimizers`` returns them."""
    rates = [task.hparams[name] for name in ("lr", "new_lr", "weight_decay")]
    # Fused by group, as under mixed precision Lightning will not clip for AdamW(fused=True).
    fused = task.device.type in ("cpu", "cuda") or None
    groups = parameter_groups(task, backbone, *rates)
    optimizer = torch.optim.AdamW([{**group, "fused": fused} for group in groups])
    steps = task.trainer.estimated_stepping_batches
    scheduler = linear_schedule(optimizer, steps, task.hparams["warmup"])
    return [optimizer], [{"scheduler": scheduler, "interval": "step"}]


def parameter_groups(
    model: nn.Module, backbone: nn.Module, lr: float, new_lr: float, weight_decay: float
) -> list[dict[str, object]]:
    """Pretrained and new weights at their own rates. Biases and norms are not decayed."""
    pretrained = {id(parameter) for parameter in backbone.parameters()}
    groups: dict[tuple[bool, bool], list[nn.Parameter]] = {}
    for parameter in model.parameters():
        if parameter.requires_grad:
            key = id(parameter) in pretrained, parameter.dim() > 1
            groups.setdefault(key, []).append(parameter)
    return [
        {"params": params, "lr": lr if old else new_lr, "weight_decay": weight_decay * decayed}
        for (old, decayed), params in groups.items()
    ]


def linear_schedule(optimizer: torch.optim.Optimizer, steps: float, warmup: float) -> LambdaLR:
    """Up over the share ``warmup`` of ``steps``, then down to 0. Constant if there is no end."""
    return LambdaLR(optimizer, partial(_rate, steps, warmup))


def _rate(steps: float, warmup: float, step: int) -> float:
    if not 0 < steps < math.inf:
        return 1.0
    rising = int(warmup * steps)
    return (step + 1) / rising if step < rising else max(steps - step, 0) / (steps - rising)


class KeepBest(Callback):
    """Ends training with the weights of the best validation score. The later of equals wins."""

    def __init__(self) -> None:
        self.report: Report | None = None
        self.weights: dict[str, Tensor] = {}

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        task: Any = pl_module
        if trainer.sanity_checking or trainer.state.fn != "fit" or "val" not in task.reports:
            return
        report, name = task.reports["val"], task.monitor
        sign = -1 if lower_is_better(task.metric, name) else 1
        if self.report is None or sign * report[name] >= sign * self.report[name]:
            self.report = {**report, "epoch": trainer.current_epoch + 1}
            self.weights = {k: v.to("cpu", copy=True) for k, v in task.state_dict().items()}

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.report is not None:
            pl_module.load_state_dict(self.weights)
            cast(Any, pl_module).reports["val"] = self.report
        self.report, self.weights = None, {}

    def state_dict(self) -> dict[str, Json]:
        return {"report": self.report, "weights": self.weights}

    def load_state_dict(self, state_dict: dict[str, Json]) -> None:
        self.report, self.weights = state_dict["report"], state_dict["weights"]
