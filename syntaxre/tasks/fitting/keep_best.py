"""Which weights training ends with."""

from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor, nn

from syntaxre.data.base import DataModule
from syntaxre.metrics.reports import lower_is_better
from syntaxre.scoring.tally import Report
from syntaxre.tasks.fitting.sharding import gathered, whole_state
from syntaxre.tasks.fitting.tuning import on_its_device, scored
from syntaxre.text.annotations import Json


class KeepBest(Callback):
    """Ends training with the weights of the best validation score, and with that score.

    The later of equals wins. Unless the task asks for it, too little validation data leaves a
    whole run its last weights.
    """

    def __init__(self, keep_best: bool | None) -> None:
        self.keep_best = keep_best
        self.report: Report | None = None
        self.weights: dict[str, Tensor] = {}
        self.latest: dict[str, Tensor] = {}
        self.sums: list[float] = []
        self.ids: dict[str, Tensor] = {}

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        state, buffers = pl_module.state_dict(), pl_module.named_buffers()
        self.ids = {
            k: b.clone() for k, b in buffers if k not in state and not b.is_floating_point()
        }

    def on_validation_batch_start(
        self, trainer: Trainer, pl_module: LightningModule, batch: object, batch_idx: int, *_: int
    ) -> None:
        # A callback that averages weights has put those in by now, and takes them out again soon.
        if batch_idx == 0 and not trainer.sanity_checking:
            self._restore_ids(pl_module)
            self.sums = _sums(pl_module)
            state = {} if self.keep_best is False else whole_state(pl_module, trainer.model)
            self.latest = {key: weights.to("cpu", copy=True) for key, weights in state.items()}

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        task: Any = pl_module
        if not trainer.sanity_checking and "val" in task.reports:
            task.reports["val"]["epoch"] = trainer.current_epoch + 1
            if self.latest and not self._is_ahead(task):
                self.report, self.weights = dict(task.reports["val"]), self.latest
        self.latest = {}

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._restore_ids(pl_module)
        self.sums = self.sums if self.sums == _sums(pl_module) else []

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        task: Any = pl_module
        data = getattr(trainer, "datamodule", None)
        has_documents = isinstance(data, DataModule) and bool(data.documents["val"])
        # Unscored weights come from averaging, or from steps after the last validation.
        if not self.sums and task.reports.pop("val", None) and data and has_documents:
            with on_its_device(task, trainer):
                report = scored(task, data.split(task, "val"), [task.decision_threshold])[0].report
            task.reports["val"] = report | {"epoch": trainer.current_epoch}
        by_luck = data and has_documents and not data.can_choose(task.processor.negative)
        if (self.keep_best or trainer.should_stop or not by_luck) and self._is_ahead(task):
            with gathered(trainer.model):
                task.load_state_dict(self.weights)
            task.reports["val"] = self.report
        self.report, self.weights = None, {}

    def state_dict(self) -> dict[str, Json]:
        return {"report": self.report, "weights": self.weights}

    def load_state_dict(self, state_dict: dict[str, Json]) -> None:
        self.report, self.weights = state_dict["report"], state_dict["weights"]

    def _restore_ids(self, model: nn.Module) -> None:
        """Averaging rounds down constants like a backbone's position ids, which are not saved."""
        for name, ids in self.ids.items():
            model.get_buffer(name).copy_(ids)

    def _is_ahead(self, task: Any) -> bool:
        """Whether the kept weights score better than the task's."""
        if self.report is None or "val" not in task.reports:
            return self.report is not None
        lead = self.report[task.monitor] - task.reports["val"][task.monitor]
        return lead < 0 if lower_is_better(task.metric, task.monitor) else lead > 0


def _sums(model: nn.Module) -> list[float]:
    """Enough to tell one state of the weights from another."""
    return torch.stack([p.detach().sum(dtype=torch.float32) for p in model.parameters()]).tolist()
