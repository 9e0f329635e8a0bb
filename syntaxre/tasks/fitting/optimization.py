"""AdamW with warm-up, and keeping the best epoch."""

import math
from functools import partial
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from syntaxre.data.base import DataModule
from syntaxre.metrics.reports import lower_is_better
from syntaxre.scoring.tally import Report
from syntaxre.text.annotations import Json

_USUAL_BATCH = 16


def default_rates(dim: int, batch_size: int = _USUAL_BATCH) -> dict[str, float]:
    """The peak learning rates. A narrow backbone wants a higher one, and a small batch a lower."""
    by_width = min(max((768 / dim) ** 2, 0.2), 4)
    by_batch = min(batch_size / _USUAL_BATCH, 1) ** 0.5
    factor = max(by_width * by_batch, min(by_width, 1))  # a small batch takes back only a raise
    return {"lr": float(f"{5e-5 * factor:.2g}"), "new_lr": 1e-3}


def settle_rates(task: Any, batch_size: int = _USUAL_BATCH) -> None:
    """Fill in those of the task's rates that it was not given."""
    rates = default_rates(task.encoder.dim, batch_size)
    task.hparams.update({name: rates[name] for name in task._open_rates})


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
    """Ends training with the weights of the best validation score. The later of equals wins.

    Unless the task asks for that, too little validation data leaves a whole run its last epoch.
    """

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
        task: Any = pl_module
        data = getattr(trainer, "datamodule", None)
        by_luck = isinstance(data, DataModule) and not data.can_choose(task.processor.negative)
        if self.report is not None:
            if task.hparams["keep_best"] or trainer.should_stop or not by_luck:
                task.load_state_dict(self.weights)
                task.reports["val"] = self.report
            else:
                task.reports["val"]["epoch"] = trainer.current_epoch
        self.report, self.weights = None, {}

    def state_dict(self) -> dict[str, Json]:
        return {"report": self.report, "weights": self.weights}

    def load_state_dict(self, state_dict: dict[str, Json]) -> None:
        self.report, self.weights = state_dict["report"], state_dict["weights"]
