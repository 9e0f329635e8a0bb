"""What every task shares. Subclasses name a processor, and write the head."""

import random
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar

import torch
from pytorch_lightning import Callback
from pytorch_lightning.utilities import move_data_to_device
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor

from syntaxre import formats
from syntaxre.data.base import DataModule
from syntaxre.data.batches import collated, edits_moved_batches
from syntaxre.encoders.base import Encoder, EncoderOutput
from syntaxre.encoders.description import Description, rebuild_encoder
from syntaxre.encoders.joint_fusion import JointFusion
from syntaxre.encoders.late_fusion import LateFusion
from syntaxre.encoders.models import DEFAULT_MODEL
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.errors import InputError, InputWarning
from syntaxre.metrics.reports import empty_report, on_this_process, parts_of, report_of
from syntaxre.nn.lifting import add_lift_sizes
from syntaxre.nn.pooling import stitched
from syntaxre.overriding import is_built_in, lend_overrides, overrides
from syntaxre.prediction.model import Model
from syntaxre.processing.base import Processor
from syntaxre.processing.examples import Answer, Example
from syntaxre.processing.markings import MARKINGS, Marking
from syntaxre.scoring.tally import Report
from syntaxre.tasks.arguments import check_passed_again, make_plain
from syntaxre.tasks.auxiliary.base import Auxiliary
from syntaxre.tasks.evaluation import evaluating, sole_scorer
from syntaxre.tasks.optimization import KeepBest, linear_schedule, parameter_groups
from syntaxre.tasks.precision import autocast_for
from syntaxre.tasks.stored import StoredTask
from syntaxre.text.annotations import Json, Span
from syntaxre.text.document import Document

Logits = Any  # a tensor, or whatever else a task's `forward` hands to its `loss` and `decode`

# A subclass that overrides none of these predicts as its base does.
_PREDICTION_HOOKS = (
    *("examples", "targets", "make_batch", "collate", "encoded", "forward", "decode", "answer"),
    *("annotate", "prepare", "stream"),
)
_LOSS_HOOKS = ("loss", "training_step", "validation_step", "on_validation_epoch_end")


class Task(StoredTask, Model):
    """An encoder with a head. A new task sets ``processor`` and ``metric``, and writes `forward`,
    `loss` and `decode`.

    Args:
        encoder: Gives the word states. A checkpoint passes its description instead.
        labels: The labels that the head can predict, such as ``data.labels``.
        lr: The backbone's peak learning rate.
        new_lr: That of all new weights: the graph layer, the markers and the head.
        warmup: The share of training over which the rates rise; then they fall to 0.
        weight_decay: AdamW's, on matrices only.
        dropout: Dropout before the classifier.
        keep_best: End ``fit`` with the weights of the best validation score.
        auxiliaries: Further losses, such as a `Treebank`.

    Attributes:
        name: What model folders call the task; by default the class's name.
        field: What it fills in a document, and a study counts: ``relations``, ``entities``,
            ``triples`` for both, ``frames``, ``heads``, or ``label`` for ``meta["label"]``.
        data_module: The DataModule that `train` builds for it.
        monitor: The figure of the metric that chooses the best epoch.
        default_model: The encoder that `train` builds for it, if none is named.
        stream_options: The arguments that its `stream` adds, for the command line to pass.
        encoder: The encoder.
        labels: The labels in the order of the logits, with any that the task has added.
        metric: What `score` adds to: one of ours, or any of torchmetrics.
        reports: The latest ``val`` and ``test`` scores, with those of each label.
        provenance: What the model was trained on: the parser, the trees' labels and the files.
        predict_precision: ``32-true``, ``bf16-mixed`` or ``16-mixed``, for `predict` and
            `evaluate`. By default ``bf16-mixed`` on a GPU that has it.
        logs_val_loss: Run `loss` on validation batches too, and log ``val_loss``. By default it
            does, unless a subclass has its own `loss`, training step or validation.
        parser: The parser for raw text; if None, the one in ``provenance`` is loaded when needed.
    """

    data_module: ClassVar[type[DataModule]] = DataModule
    default_model: ClassVar[str] = DEFAULT_MODEL
    predict_precision: str | None = None
    logs_val_loss: bool | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not is_built_in(cls) and not hasattr(cls, "name"):
            cls.name = cls.__name__

    def __init__(
        self,
        encoder: Encoder | Description,
        labels: Sequence[str],
        *,
        lr: float = 5e-5,
        new_lr: float = 5e-4,
        warmup: float = 0.06,
        weight_decay: float = 0.01,
        dropout: float = 0.1,
        keep_best: bool = True,
        auxiliaries: Sequence[Auxiliary] = (),
    ) -> None:
        super().__init__()
        self.encoder = rebuild_encoder(encoder) if isinstance(encoder, dict) else encoder
        if not isinstance(self.encoder, Encoder):
            raise InputError(
                f"expected an Encoder such as WordEncoder(backbone), got {encoder!r:.60}"
            )
        self.labels = [*map(str, labels)]
        if isinstance(labels, str) or not self.labels or len({*self.labels}) < len(self.labels):
            raise InputError(f"labels must be a list of distinct names, got {labels!r:.80}")
        if not (lr >= 0 and new_lr >= 0 and weight_decay >= 0):
            raise InputError("lr, new_lr and weight_decay must be 0 or more")
        if not (0 <= warmup < 1 and 0 <= dropout < 1):
            raise InputError("warmup and dropout are shares, from 0 to below 1")
        self.save_hyperparameters(ignore=["encoder", "auxiliaries"])
        check_passed_again(self.hparams)
        make_plain(self.hparams)
        self.dropout = torch.nn.Dropout(dropout)
        self.reports = {}
        self.provenance = {"parser": None, "deprels": [], "data": {}}
        self.parser = None
        self.processor = Processor(self.encoder.collator, self.labels)
        self.auxiliaries = torch.nn.ModuleList()
        for auxiliary in auxiliaries:
            self.add_auxiliary(auxiliary)

    # What a task defines

    @classmethod
    def options_from(cls, data: DataModule, given: Mapping[str, Json]) -> dict[str, Json]:
        """The arguments that `train` takes from the data, beside or in place of those ``given``."""
        return {}

    @property
    def processor(self) -> Processor:
        """Makes the examples and batches, and writes the answers. Set it in the constructor."""
        self._processor.collator = self.encoder.collator  # which may have been changed
        self._processor.labels = self.labels
        return self._processor

    @processor.setter
    def processor(self, processor: Processor) -> None:
        if not isinstance(processor, Processor):
            raise InputError("a task's processor must be a Processor; give your own another name")
        self._processor = processor
        lend_overrides(self, processor, "check_known", "piece_counts", "targets")

    def forward(self, batch: TensorBatch) -> Logits:
        """The logits."""
        raise self._lacks("forward")

    def loss(self, logits: Logits, batch: TensorBatch) -> Tensor:
        """The scalar that training lowers."""
        raise self._lacks("loss")

    def decode(self, logits: Logits, batch: TensorBatch) -> list[Answer]:
        """A prediction for each target."""
        raise self._lacks("decode")

    def score(self, predictions: list[Answer], batch: TensorBatch) -> None:
        """Add a batch's predictions to ``self.metric``."""
        self.metric.update(*self._processor.to_score(predictions, batch["gold"]))

    # What it hands to its processor, unless a subclass says otherwise

    def make_batch(self, examples: Sequence[Example]) -> TensorBatch:
        """The encoder's batch, with what the head needs and the ``gold`` of each target."""
        return collated(self.processor, examples)

    def check_known(self, labels: Iterable[str | None], document: Document) -> None:
        """Raise for a training label that the head has no output for."""
        type(self._processor).check_known(self.processor, labels, document)

    def piece_counts(self, document: Document, context: Span) -> list[int]:
        """The number of pieces of each word in ``context``."""
        return type(self._processor).piece_counts(self.processor, document, context)

    # What a task offers

    def attach(self, marking: Marking | str, entity_types: Sequence[str] = ()) -> Marking:
        """A marking, or the one of that name, with its tokens added to the encoder."""
        if not isinstance(marking, Marking):
            if marking not in MARKINGS:
                known = ", ".join(MARKINGS)
                raise InputError(f"unknown marking {marking!r}; choose one of {known}")
            marking = MARKINGS[marking](entity_types)
        return marking.attached(self.encoder.collator.aligner, self.encoder.add_markers)

    def add_auxiliary(self, auxiliary: Auxiliary) -> None:
        """Build a further loss for this encoder, and add it to `step_loss`."""
        with torch.random.fork_rng([]):  # so the task's own weights start as without it
            auxiliary.build(self.encoder)
        self.auxiliaries.append(auxiliary)

    def encoded(self, batch: TensorBatch) -> EncoderOutput:
        """The encoder's output with windows joined. Its words become ``batch["states"]``."""
        output = self.encoder(batch)
        words = stitched(output.words, batch["stitch"]) if "stitch" in batch else output.words
        batch["states"] = words
        return EncoderOutput(words, output.pieces)

    def collate(self, items: Sequence[Example | Document]) -> TensorBatch:
        """A batch of examples, or of all that documents hold: a DataLoader's ``collate_fn``."""
        examples: list[Example] = []
        for item in items:
            examples += self.examples([item], "evaluate") if isinstance(item, Document) else [item]
        if not examples:
            raise InputError("these documents hold no examples; batch task.examples(documents)")
        return self.make_batch(examples)

    def answer(self, examples: Sequence[Example], *, scored: bool = False) -> list[Answer]:
        batch = move_data_to_device(self.collate(examples), self.device)
        with evaluating(self), autocast_for(self.predict_precision, self.device):
            predictions = [*self.decode(self(batch), batch)]
            if len(predictions) != (wanted := sum(len(e.targets) for e in examples)):
                raise InputError(f"decode gave {len(predictions)} predictions for {wanted} targets")
            if scored:
                self.score(predictions, batch)
        return predictions

    def step_loss(self, batch: TensorBatch, batch_idx: int) -> Tensor:
        """`loss` and the weighted losses of the auxiliaries, for this step of the epoch."""
        loss = self.loss(self(batch), batch)
        for number, auxiliary in enumerate(self.auxiliaries):
            rng = random.Random(f"{self.current_epoch}/{batch_idx}/{self.global_rank}/{number}")
            loss = loss + auxiliary.weight * auxiliary(self.encoder, batch, rng)
        return loss

    # Lightning

    def setup(self, stage: str) -> None:
        data = getattr(self.trainer, "datamodule", None)
        is_stock = is_built_in(type(self.encoder)) and self._predicts_as_its_base()
        if stage == "fit" and self.trainer.world_size > 1 and is_stock:
            self.encoder.check_backbone(freeze_unused=True)
        if stage != "fit" or not isinstance(data, DataModule):
            return
        self.provenance, self.parser, self.reports = data.provenance(), data.parser, {}
        for split in ("val", "test"):  # a fault here should not wait for the end of training
            with warnings.catch_warnings(action="ignore", category=InputWarning):
                examples = data.examples(self, split)
            if examples and not hasattr(self, "metric"):
                raise InputError(f"{type(self).__name__} has no metric; set it in the constructor")
        if data.documents["val"]:
            self._check_monitor(empty_report(self.metric, self.monitor))
        if not self.encoder.needs_trees:
            return
        if bare := [d for split in data.documents.values() for d in split if d.heads is None]:
            raise InputError(
                f"the model needs trees, and {len(bare):,} documents have none; give a parser "
                "that makes them, such as SpacyParser(), or their CoNLL-U files as trees",
                bare[0].where,
            )
        typed = getattr(self.encoder.gnn, "edge_types", None)
        if data.deprels and typed and not self.encoder.deprels:
            message = "the layer was built without deprels, so it ignores the trees' labels"
            warnings.warn(f"{message}; pass it data.deprels", InputWarning, stacklevel=2)

    # Not the public hook: Lightning warns of that beside a DataModule, and users override it.
    def _apply_batch_transfer_handler(self, batch: Any, *args: Any, **options: Any) -> Any:
        moved = super()._apply_batch_transfer_handler(batch, *args, **options)
        if self.training and isinstance(self.encoder, LateFusion | JointFusion):
            owners = self, getattr(self._trainer, "datamodule", None)
            if not any(edits_moved_batches(owner) for owner in owners):
                add_lift_sizes(batch, moved)
        return moved

    def on_fit_start(self) -> None:
        if not self.training:  # a loaded model; Lightning would leave its dropout off
            self.train()

    def training_step(self, batch: TensorBatch, batch_idx: int) -> Tensor:
        loss = self.step_loss(batch, batch_idx)
        # Lightning waits for the device to read whatever is meant for a bar, even with no bar.
        on_bar = getattr(self._trainer, "progress_bar_callback", None) is not None
        self.log("train_loss", loss, prog_bar=on_bar, batch_size=_size(batch))
        return loss

    def validation_step(self, batch: TensorBatch, batch_idx: int) -> None:
        loss, size = torch.zeros((), device=self.device), 0
        if "filler" not in batch:
            logits, size = self(batch), _size(batch)
            if self._wants_val_loss():  # unknown labels may be all that a batch has
                loss = self.loss(logits, batch).float().nan_to_num(0.0)
            self.score(self.decode(logits, batch), batch)
        if self._wants_val_loss():
            self.log("val_loss", loss, batch_size=size, sync_dist=True)

    def test_step(self, batch: TensorBatch, batch_idx: int) -> None:
        self.validation_step(batch, batch_idx)

    def predict_step(self, batch: TensorBatch, batch_idx: int) -> list[Answer]:
        if "records" in batch:
            return [*map(formats.to_dict, self.predict(batch["records"], reparse=False))]
        return self.decode(self(batch), batch)

    def on_train_epoch_end(self) -> None:
        if not torch.stack([weights.isfinite().all() for weights in self.parameters()]).all():
            raise InputError(
                f"training diverged in epoch {self.current_epoch + 1}; lower lr and new_lr, and "
                "for half precision use bf16-mixed or 16-mixed"
            )

    def on_validation_epoch_end(self) -> None:
        self._report("val")

    def on_test_epoch_end(self) -> None:
        self._report("test")

    def configure_optimizers(self) -> OptimizerLRScheduler:
        rates = [self.hparams[name] for name in ("lr", "new_lr", "weight_decay")]
        groups = parameter_groups(self, self.encoder.backbone, *rates)
        # Fused by group, as under mixed precision Lightning will not clip for AdamW(fused=True).
        fused = self.device.type in ("cpu", "cuda") or None
        optimizer = torch.optim.AdamW([{**group, "fused": fused} for group in groups])
        steps = self.trainer.estimated_stepping_batches
        scheduler = linear_schedule(optimizer, steps, self.hparams["warmup"])
        return [optimizer], [{"scheduler": scheduler, "interval": "step"}]  # type: ignore[return-value]

    def configure_callbacks(self) -> Sequence[Callback]:
        return [KeepBest()] if self.hparams["keep_best"] and self.trainer.state.fn == "fit" else []

    def _readout(self, batch: TensorBatch) -> tuple[Tensor, ...]:
        """What an export computes, and hands to its processor's ``decode``."""
        return (self(batch),)

    @contextmanager
    def _scoring(self) -> Iterator[None]:
        # Each process scores the whole input, so there is nothing to add up.
        with sole_scorer(self), on_this_process(self.metric):
            yield

    def _scores(self) -> Report | None:
        counted = any(part.update_called for part in parts_of(self.metric))
        return report_of(self.metric, self.monitor) if counted else None

    def _collate_fn(self) -> Callable[[list[Example]], TensorBatch]:
        """`collate` for a loader's workers, which need not be sent the weights."""
        own = overrides(self, "collate") or overrides(self, "make_batch")
        return self.collate if own else partial(collated, self.processor)

    def _predicts_as_its_base(self) -> bool:
        changed = any(overrides(self, hook) for hook in _PREDICTION_HOOKS)
        return not changed and is_built_in(type(self._processor))

    def _wants_val_loss(self) -> bool:
        if self._trainer is None or not (self.trainer.validating or self.trainer.sanity_checking):
            return False
        if self.logs_val_loss is not None:
            return self.logs_val_loss
        # A user's hooks may count on the loss being for training alone.
        return not any(overrides(self, hook) for hook in _LOSS_HOOKS)

    def _lacks(self, hook: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} must define {hook}")

    def _check_monitor(self, report: Report | None) -> None:
        choosing = self.hparams["keep_best"] and self.trainer.state.fn == "fit"
        if choosing and report and not isinstance(report.get(self.monitor), int | float):
            figures = [name for name, value in report.items() if isinstance(value, float)]
            raise InputError(
                f"the metric gives no number {self.monitor!r} to choose the best epoch by; set "
                f"{type(self).__name__}.monitor to one of {figures}"
            )

    def _report(self, split: str) -> None:
        report = report_of(self.metric, self.monitor)
        self.metric.reset()
        self._check_monitor(report)
        if not self.trainer.sanity_checking:
            self.reports[split] = report
        for name, value in report.items():
            if isinstance(value, float):
                # The counts are summed already; syncing again only keeps Lightning from warning.
                on_bar = name == self.monitor
                self.log(f"{split}_{name}", value, prog_bar=on_bar, sync_dist=True, reduce_fx="max")


def _size(batch: TensorBatch) -> int:
    return len(batch["gold"] if "gold" in batch else batch["word_mask"])
