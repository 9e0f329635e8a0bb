"""What every task shares. A subclass has a processor and a head."""

import os
import random
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self

import fsspec
import torch
from pytorch_lightning import Callback
from pytorch_lightning.core.saving import load_hparams_from_yaml
from pytorch_lightning.utilities import move_data_to_device
from torch import Tensor

from syntaxre import __version__, formats
from syntaxre.data.base import DataModule
from syntaxre.data.batches import scored_batch
from syntaxre.data.either_lightning import LightningModule
from syntaxre.encoders.base import Encoder, EncoderOutput, on_trial
from syntaxre.encoders.description import Description, describe_encoder, rebuild_encoder
from syntaxre.encoders.models import DEFAULT_MODEL
from syntaxre.encoders.rebuilding import sized_by_its_weights
from syntaxre.encoders.tensors import TensorBatch, as_arrays, as_tensors
from syntaxre.errors import InputError, InputWarning
from syntaxre.introspection import arguments_of, is_built_in, overridden
from syntaxre.metrics.reports import empty_report, on_this_process, report_of
from syntaxre.nn.pooling import stitched
from syntaxre.parsing.parsers import Parser
from syntaxre.prediction.chunks import Inputs
from syntaxre.prediction.predictor import Labelled, Predictor, own_parser
from syntaxre.prediction.sheets import count_batch, sheets_for
from syntaxre.processing.base import Processor
from syntaxre.processing.batch import ArrayBatch
from syntaxre.processing.collator import check_documents
from syntaxre.processing.description import record_of, restore
from syntaxre.processing.examples import Answer, Example, Purpose
from syntaxre.processing.markings import Marking, marking_named
from syntaxre.scoring.tally import Report, defined_scores
from syntaxre.storage import hub
from syntaxre.storage import model_folder as files
from syntaxre.storage.migrations import FORMAT
from syntaxre.storage.schema import Provenance
from syntaxre.tasks.auxiliary.base import Auxiliary
from syntaxre.tasks.fitting import checks, optimization
from syntaxre.tasks.fitting.keep_best import KeepBest
from syntaxre.tasks.fitting.sharding import check_sharded_whole, gathered, whole_state
from syntaxre.tasks.fitting.tuning import Tuning
from syntaxre.tasks.modes import evaluating, turn_at
from syntaxre.tasks.precision import autocast_for, default_precision
from syntaxre.tasks.storing.arguments import (
    Arguments,
    built_in_base,
    check_stored,
    construct,
    recording,
    saveable,
)
from syntaxre.tasks.storing.weights import is_saved, load_weights, write_folder
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

_PREDICTS = (  # the methods that shape an answer
    *("encoded", "forward", "pair_logits", "unswapped", "outputs", "readout", "decode", "stream"),
)
_FITTED = "settled_by_fit"  # an entry of a spawned process's state dict

Logits = Any  # a tensor, or whatever else a task's `forward` hands to its `loss` and `decode`


class Task(LightningModule):
    """An encoder with a head. A new task sets ``processor`` and ``metric``, and writes `forward`
    and `loss`.

    Args:
        encoder: Gives the word states. LightningCLI may pass a checkpoint's description instead.
        labels: The labels that the head can predict, such as ``data.labels``.
        lr: The peak learning rate of the backbone. By default it follows from its width and
            the batch size.
        new_lr: The peak learning rate of the head, the graph layers and the markers (0.001).
        warmup: The share of training over which the rates rise; then they fall to 0.
        weight_decay: AdamW's, on matrices only.
        layer_decay: Each layer of the backbone learns at this share of the rate of the layer
            above it, and the embeddings come last.
        freeze: What keeps its pretrained weights: ``"embeddings"``, those and this number of the
            lowest layers, or with True the whole backbone.
        dropout: Dropout before the classifier.
        keep_best: End ``fit`` with the weights of the best validation score. By default it does,
            unless the validation data has under 300 labels to judge by.
        auxiliaries: Further losses, such as a `Treebank`.

    Attributes:
        name: What model folders call the task; by default the class's name.
        field: What it fills in a document: ``relations``, ``entities``, ``triples`` for both,
            ``facts``, ``frames``, ``heads``, or ``label`` for ``meta["label"]``.
        processor_class: The class of its processor, which a subclass may replace.
        data_module: The DataModule that `train` builds for it.
        default_model: The encoder that `train` builds for it, if none is named.
        monitor: The figure of the metric that chooses the best epoch.
        logs_val_loss: Run `loss` on validation batches too, and log ``val_loss``.
        processor: Makes the examples and batches, and decodes and writes the answers.
        labels: The labels in the order of the logits, with any that the processor has added.
        metric: What `score` adds to: one of ours, or any of torchmetrics.
        reports: The latest ``val`` and ``test`` scores, with those of each label.
        provenance: Its history: the files of its ``data``, its ``run``, and its ``curve``.
        parser: The parser for raw text; if None, that of training is loaded when needed.
        chooses_threshold: Whether ``fit`` chooses the threshold on validation data; with None,
            only if there is enough of that.
        predict_precision: ``32-true``, ``bf16-mixed`` or ``16-mixed``, for `predict` and
            `evaluate`. By default ``bf16-mixed`` on a device that has it.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> class Topic(Task):
        ...     def __init__(self, encoder, labels, **options):
        ...         super().__init__(encoder, labels, **options)
        ...         self.head = torch.nn.Linear(self.encoder.dim, len(labels))
        ...     def forward(self, batch):
        ...         return self.head(self.encoded(batch).pieces[:, 0])  # [batch, labels]
        ...     def loss(self, logits, batch):
        ...         return torch.nn.functional.cross_entropy(logits, batch["labels"])
        >>> task = Topic(WordEncoder(backbone), ["business", "sport"])
        >>> task(task.encoder.collate([Document(["Mia", "runs"])])).shape
        torch.Size([1, 2])
    """

    name: ClassVar[str]
    field: ClassVar[str] = "label"
    processor_class: ClassVar[type[Processor]] = Processor
    data_module: ClassVar[type[DataModule]] = DataModule
    default_model: ClassVar[str] = DEFAULT_MODEL
    monitor: ClassVar[str] = "f1"
    logs_val_loss = True
    metric: Any
    folder: Path | None = None  # that it was loaded from
    parser: Parser | None = None
    predict_precision: str | None = None
    chooses_threshold: bool | None = False
    _arguments: Arguments
    _adapted_to: str | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not hasattr(cls, "name"):
            cls.name = cls.__name__
        if "__init__" in vars(cls) or not hasattr(cls.__init__, "__wrapped__"):  # or a mixin's
            cls.__init__ = recording(cls.__init__)  # type: ignore[method-assign]

    @recording
    def __init__(
        self,
        encoder: Encoder | Description,
        labels: Sequence[str],
        *,
        lr: float | None = None,
        new_lr: float | None = None,
        warmup: float = 0.06,
        weight_decay: float = 0.01,
        layer_decay: float = 1.0,
        freeze: int | bool | str = False,
        dropout: float = 0.1,
        keep_best: bool | None = None,
        auxiliaries: Sequence[Auxiliary] = (),
    ) -> None:
        super().__init__()
        self.encoder = rebuild_encoder(encoder) if isinstance(encoder, dict) else encoder
        self.labels = [*map(str, labels)]
        if not isinstance(self.encoder, Encoder):
            raise InputError(f"expected an Encoder like WordEncoder(backbone), got {encoder!r:.60}")
        if isinstance(labels, str) or not self.labels or len({*self.labels}) < len(self.labels):
            raise InputError(f"labels must be a list of distinct names, got {labels!r:.80}")
        checks.check_rates(self._arguments.built_in)
        self.save_hyperparameters(ignore=["encoder", "auxiliaries", "features"])
        self.hparams.update(self._arguments.built_in | self._arguments.subclass)
        self._open_rates = {k: None for k, v in {"lr": lr, "new_lr": new_lr}.items() if v is None}
        self._take_rates(optimization.default_rates(self.encoder.dim))
        optimization.freeze_part(self.encoder.backbone, freeze)
        self.dropout = torch.nn.Dropout(dropout)
        self.processor = Processor(self.encoder.collator, self.labels)
        self.reports: dict[str, Report] = {}
        self.provenance: Provenance = {}
        self.auxiliaries = torch.nn.ModuleList()
        for auxiliary in auxiliaries:
            self.add_auxiliary(auxiliary)
        self.register_load_state_dict_pre_hook(Task._receive_fitted)

    # The hooks

    @classmethod
    def options_from(cls, data: DataModule, given: Mapping[str, Json]) -> dict[str, Json]:
        """The arguments that `train` takes from the data, beside or in place of those ``given``."""
        return {}

    def forward(self, batch: TensorBatch) -> Logits:
        """The logits."""
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def loss(self, logits: Logits, batch: TensorBatch) -> Tensor:
        """The scalar that training lowers."""
        raise NotImplementedError(f"{type(self).__name__} must define loss")

    def readout(self, logits: Logits, batch: TensorBatch) -> Logits:
        """What the processor decodes, and an export computes: a tensor, or a tuple of them."""
        return logits

    def decode(self, logits: Logits, batch: TensorBatch) -> list[Answer]:
        """A prediction for each target. A task that overrides this cannot be exported."""
        outputs = as_arrays(self.readout(logits, batch))
        threshold = batch.get("threshold", self.decision_threshold)
        return self.processor.decode(outputs, as_arrays(batch), threshold)

    def score(self, predictions: list[Answer], batch: TensorBatch) -> None:
        """Add a batch's predictions to ``self.metric``. One of ours gets the documents that the
        processor's ``annotate`` makes of them.
        """
        answers = Predictor(self).completed(predictions)
        count_batch(self.metric, self.field, self.processor, answers, batch)

    # What to build them from

    def attach(self, marking: Marking | str, entity_types: Sequence[str] = ()) -> Marking:
        """A marking, or the one of that name, with its tokens added to the encoder."""
        return self.encoder.attach(marking_named(marking, entity_types))

    def adapt(self, data: DataModule, batches_a_step: int = 1) -> None:
        """Settle what was left to follow from the data. ``fit`` calls it."""
        self.processor.adapt(data.documents["train"])
        batch_size = batches_a_step * data.training_batch(self, batches_a_step)
        self._take_rates(self._usual_rates(batch_size))
        self._adapted_to = data.token

    def _usual_rates(self, batch_size: int) -> dict[str, float]:
        return optimization.default_rates(self.encoder.dim, batch_size)

    def _take_rates(self, rates: Mapping[str, Json]) -> None:
        """Those that the constructor left open, and nobody has set since, as ``lr_find`` does."""
        known = self._open_rates.items()
        self._open_rates = {k: rates[k] for k, v in known if self.hparams[k] in (None, v)}
        self.hparams.update(self._open_rates)

    @property
    def fit_options(self) -> dict[str, Any]:
        """``hparams``, but where a subclass has an argument of the same name, what it passed on."""
        ours, theirs = self._arguments.built_in, self._arguments.subclass
        shadowed = (k for k in ours.keys() & theirs.keys() if self.hparams[k] in (None, theirs[k]))
        return {**self.hparams} | {k: ours[k] for k in shadowed if ours[k] is not None}

    def add_auxiliary(self, auxiliary: Auxiliary) -> None:
        """Build a further loss for this encoder, and add it to `step_loss`."""
        with torch.random.fork_rng([]):  # so the task's own weights start as without it
            auxiliary.build(self.encoder)
        self.auxiliaries.append(auxiliary)

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        """What the processor finds to ``train`` on, ``evaluate`` or ``predict``."""
        return self.processor.examples(documents, purpose)

    def collate(self, items: Sequence[Example | Document]) -> TensorBatch:
        """A batch of examples, or of all that documents hold: a DataLoader's ``collate_fn``."""
        check_documents(items := [*items], Example)
        items = [copy(item) if isinstance(item, Document) else item for item in items]
        documents, examples = (
            [item for item in items if isinstance(item, Document)],
            list[Example](),
        )
        for item in items:
            examples += self.examples([item], "evaluate") if isinstance(item, Document) else [item]
        if not examples:
            raise InputError("these documents hold no examples; batch task.examples(documents)")
        if len(documents) < len(items):
            return as_tensors(self.processor.collate(examples))
        [sheet] = sheets_for(documents, examples, [range(len(examples))])
        return scored_batch(self.processor, sheet)

    def encoded(self, batch: TensorBatch) -> EncoderOutput:
        """The encoder's output with windows joined. Its words become ``batch["states"]``."""
        words, pieces = self.encoder(batch)
        batch["states"] = stitched(words, batch["stitch"]) if "stitch" in batch else words
        return EncoderOutput(batch["states"], pieces)

    def step_loss(self, batch: TensorBatch, batch_idx: int) -> Tensor:
        """`loss` and the weighted losses of the auxiliaries, for this step of the epoch."""
        loss = self.loss(self(batch), batch)
        for number, auxiliary in enumerate(self.auxiliaries):
            rng = random.Random(f"{self.current_epoch}/{batch_idx}/{self.global_rank}/{number}")
            loss = loss + auxiliary.weight * auxiliary(self.encoder, batch, rng)
        return loss

    # Lightning

    @property
    def hparams_initial(self) -> Any:
        return dict(self.hparams)  # what loggers get, and so with the rates that are used

    @property
    def _in_trainer(self) -> torch.nn.Module | None:
        """The task as its Trainer's strategy has wrapped it."""
        return self._trainer.model if self._trainer else None

    def setup(self, stage: str) -> None:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        if stage == "fit":  # another task may share the backbone
            optimization.freeze_part(self.encoder.backbone, self._arguments.built_in["freeze"])
        if stage != "fit" or not isinstance(data, DataModule):
            return
        if self._adapted_to != data.token:
            self.adapt(data, self.trainer.world_size * self.trainer.accumulate_grad_batches)
        self.provenance, self.parser, self.reports = data.provenance(), data.parser, {}
        self.processor.preparation = data.preparation()
        self.processor.calibration = None if data.annotated_words else {}
        scored = [split for split in ("val", "test") if data.examples(self, split)]
        if scored and not hasattr(self, "metric"):
            raise InputError(f"{type(self).__name__} has no metric; set it in the constructor")
        checks.check_data(data, self.encoder, self.processor.negative)
        if "val" in scored:
            self._check_monitor(empty_report(self.metric, self.monitor))
        if self.trainer.world_size > 1:  # there, a weight without a gradient stops training
            batch = self.collate(data.examples(self, "train")[:2])
            with on_trial(self):
                loss = self.step_loss(self.transfer_batch_to_device(batch, self.device, 0), 0)
            checks.freeze_unused(self.encoder.backbone, loss)

    def teardown(self, stage: str) -> None:
        # Under ddp_spawn and in notebooks, the caller's task gets only this one's state dict.
        if stage == "fit" and hasattr(
            self.trainer.strategy.launcher, "update_main_process_results"
        ):
            self.register_state_dict_post_hook(
                lambda task, state, *_: state.update({_FITTED: task.description()})
            )

    def _receive_fitted(self, state: dict[str, Any], *_: object) -> None:
        if config := state.pop(_FITTED, None):
            self._take_rates(config["arguments"])
            self._restore(config, config["processor"])
            self.parser = None  # the processor names it

    def on_fit_start(self) -> None:
        check_sharded_whole(self)
        if not self.training:  # a loaded model; Lightning would leave its dropout off
            self.train()

    def training_step(self, batch: TensorBatch, batch_idx: int) -> Tensor:
        loss = self.step_loss(batch, batch_idx)
        # Lightning waits for the device to read whatever is meant for a bar, even with no bar.
        on_bar = getattr(self._trainer, "progress_bar_callback", None) is not None
        self.log("train_loss", loss, prog_bar=on_bar, batch_size=_size(batch))
        return loss

    def on_after_backward(self) -> None:
        if self.global_step == 0 and any(map(checks.lacks_gradients, self.auxiliaries)):
            message = "further losses are in step_loss, which your training_step must call"
            warnings.warn(message, InputWarning, stacklevel=2)

    def validation_step(self, batch: TensorBatch, batch_idx: int) -> None:
        logs_loss = self.logs_val_loss and self._trainer and not self._trainer.testing
        loss, size = torch.zeros((), device=self.device), 0
        if batch:  # an empty one keeps processes in step
            logits, size = self(batch), _size(batch)
            if logs_loss:  # unknown labels may be all that a batch has
                loss = self.loss(logits, batch).float().nan_to_num(0.0)
            self.score(Predictor(self).completed(self.decode(logits, batch)), batch)
        if logs_loss:
            self.log("val_loss", loss, batch_size=size, sync_dist=True)

    def test_step(self, batch: TensorBatch, batch_idx: int) -> None:
        self.validation_step(batch, batch_idx)

    def predict_step(self, batch: Any, batch_idx: int) -> list[Answer]:
        if isinstance(batch, dict):
            return Predictor(self).completed(self.decode(self(batch), batch))  # type: ignore[arg-type]
        return [*map(formats.to_dict, self.predict([*batch], reparse=False))]  # of JSON records

    def on_train_epoch_end(self) -> None:
        checks.check_finite(self, self.current_epoch + 1)

    def on_validation_epoch_end(self) -> None:
        self._log_report("val")

    def on_test_epoch_end(self) -> None:
        self._log_report("test")

    def _log_report(self, split: str) -> None:
        report = report_of(self.metric, self.monitor)
        self.metric.reset()
        self._check_monitor(report)
        if split == "test":  # validation must always give what is monitored
            report = defined_scores(report)
        if not self.trainer.sanity_checking:
            self.reports[split] = report
        for name, value in report.items():
            if isinstance(value, float):
                # The counts are summed already; syncing again only keeps Lightning from warning.
                on_bar = name == self.monitor
                self.log(f"{split}_{name}", value, prog_bar=on_bar, sync_dist=True, reduce_fx="max")

    def _check_monitor(self, report: Report | None) -> None:
        if self.fit_options["keep_best"] is not False and self.trainer.state.fn == "fit":
            checks.check_monitor(report, self.monitor, type(self).__name__)

    def configure_optimizers(self) -> Any:
        steps = self.trainer.estimated_stepping_batches
        return optimization.adamw_with_warmup(self, self.encoder.backbone, self.fit_options, steps)

    def configure_callbacks(self) -> Sequence[Callback]:
        is_fit = self.trainer.state.fn == "fit"
        return [KeepBest(self.fit_options["keep_best"]), Tuning()] if is_fit else []

    # Prediction

    @property
    def decision_threshold(self) -> float:
        """What ``p / (p + p_negative)`` must pass for a label to be given. At 0.5 the likeliest
        answer wins; lower finds more, and higher is more often right. Scores stay as they are.
        """
        return self.processor.threshold

    @decision_threshold.setter
    def decision_threshold(self, threshold: float) -> None:
        self.processor.set_threshold(threshold)
        self.chooses_threshold = False

    def predict(self, inputs: Inputs, **options: Any) -> list[Document]:
        """Strings, documents, JSON records or the `Path` of a file, as documents with predictions,
        in order. The options are `Predictor`'s.
        """
        return [*self.stream(inputs, **options)]

    def stream(self, inputs: Inputs, **options: Any) -> Iterator[Document]:
        """Like `predict`, but lazily, so that memory does not grow with the input."""
        return Predictor(self, **options).stream(inputs)

    def evaluate(
        self, inputs: Labelled, *, errors: str | os.PathLike[str] | None = None, **options: Any
    ) -> Report:
        """The scores on a labelled file or documents, from 0 to 100, with those of each label.
        The misses and false alarms go to the CSV file ``errors``. The options are `Predictor`'s.
        """
        return Predictor(self, **options).evaluate(inputs, errors)

    def own_parser(self) -> Parser:
        """The parser for raw text, which is loaded once."""
        return own_parser(self)

    @contextmanager
    def predicting(self) -> Iterator[None]:
        """Without dropout or gradients. In a Trainer's validation, its precision stays."""
        is_validating = self._trainer and (self.trainer.evaluating or self.trainer.sanity_checking)
        precision = self.predict_precision or default_precision(self.device, self.encoder.dim)
        cast = nullcontext() if is_validating else autocast_for(precision, self.device)
        with gathered(self._in_trainer), evaluating(self), cast:
            yield

    def outputs(self, batch: ArrayBatch) -> tuple[Logits, TensorBatch]:
        """The logits of a processor's batch, and that batch as tensors."""
        tensors = move_data_to_device(as_tensors(batch), self.device)
        return self(tensors), tensors

    @contextmanager
    def scoring(self) -> Iterator[Callable[[], Report]]:
        """An empty metric for this caller alone, and a function that reports its counts."""
        # Each process scores the whole input, so there is nothing to add up.
        with turn_at(self), on_this_process(self.metric):
            yield lambda: report_of(self.metric, self.monitor)

    # Model folders and checkpoints

    def description(self) -> dict[str, Json]:
        """Everything about the task but its weights, as plain data.

        ``arguments`` are those of the built-in class, and ``own_arguments`` those of a subclass.
        ``subclass`` names a class whose model the built-in one would answer differently with.
        """
        cls, now = type(self), saveable(self.hparams)
        ours, theirs = self._arguments.built_in, self._arguments.subclass
        own = {k: v for k, v in now.items() if k not in ours or theirs.get(k, ours[k]) != ours[k]}
        differs = overridden(cls, _PREDICTS) or not is_built_in(type(self.processor))
        return {
            "format": FORMAT,
            "syntaxre": __version__,
            "task": self.name,
            "class": None if is_built_in(cls) else cls.__qualname__,
            "subclass": cls.__qualname__ if differs else None,
            "arguments": ours | {name: now[name] for name in now if name not in own},
            "own_arguments": self._arguments.objects | own,
            **record_of(self.processor),
            "encoder": describe_encoder(self.encoder),
            "provenance": self.provenance,
            "scores": self.reports,
        }

    @classmethod
    def _described(cls, config: dict[str, Json], encoder: Encoder, given: dict[str, Json]) -> Self:
        """The task of a `description`, untrained, and with the ``given`` arguments."""
        base, known = built_in_base(cls), arguments_of(cls)
        # The processor's settings are the later ones: they are settled, and may have been changed.
        settings = {name: value for name, value in config["processor"].items() if name not in given}
        ours = {k: settings.get(k, v) for k, v in config["arguments"].items() if k not in given}
        theirs = {} if cls is base else config["own_arguments"]
        is_same = cls is base or cls.__qualname__ == config["class"]
        # What no signature names, the class took from its **options.
        unnamed = {k: v for k, v in theirs.items() if is_same and k not in known}
        is_as_trained = is_same and given.keys() <= arguments_of(base).keys()
        offered = Arguments(ours, ours | theirs)
        task = construct(
            cls, encoder, given=unnamed | given, offered=offered, binding=is_as_trained
        )
        task._restore(config, [name for name in settings if name not in config["arguments"]])
        return task

    def _restore(self, config: dict[str, Json], settings: Iterable[str]) -> None:
        self.provenance, self.reports = config["provenance"], config.get("scores", {})
        restore(self.processor, config, settings)

    def on_save_checkpoint(self, checkpoint: dict[str, Json]) -> None:
        checkpoint["syntaxre"], now = self.description(), saveable(self.hparams)
        # LightningCLI passes these to the class again. In subclass mode, they would displace the
        # config's encoder.
        names = now if is_built_in(type(self)) else self._arguments.outermost
        passed = {name: now[name] for name in names if name in now}
        checkpoint["hyper_parameters"] = {} if "_class_path" in self.hparams else passed

    def on_load_checkpoint(self, checkpoint: dict[str, Json]) -> None:
        config = files.current_checkpoint(checkpoint, "the checkpoint")["syntaxre"]
        rebuild_encoder(config["encoder"], self.encoder)
        chosen = {"threshold"} if self.chooses_threshold is not False else set()
        self._restore(config, (self.processor.left_open | chosen) & config["processor"].keys())
        if not self.auxiliaries:
            weights = checkpoint["state_dict"]
            for key in [key for key in weights if not is_saved(key)]:
                del weights[key]

    @classmethod
    def load_from_checkpoint(
        cls,
        checkpoint_path: Any,
        map_location: Any = None,
        hparams_file: Any = None,
        strict: bool | None = None,
        weights_only: bool | None = None,
        **given: Any,
    ) -> Self:
        """As Lightning's own, which would pass a subclass the arguments that it sets itself."""
        source, place = checkpoint_path, None if torch.accelerator.is_available() else "cpu"
        with source if hasattr(source, "read") else fsspec.open(source) as file:
            saved = torch.load(file, map_location or place, weights_only=weights_only is not False)
        config = files.current_checkpoint(saved, str(source))["syntaxre"]
        check_stored(cls, config, str(source))
        changes = load_hparams_from_yaml(hparams_file) if hparams_file else {}
        config["arguments"] |= {k: v for k, v in changes.items() if k in config["arguments"]}
        encoder = rebuild_encoder(config["encoder"], given.pop("encoder", None))
        task = cls._described(config, encoder, given)
        task.configure_model()
        task.on_load_checkpoint(saved)
        task.load_state_dict(saved["state_dict"], task.strict_loading if strict is None else strict)
        return task.to(next(iter(saved["state_dict"].values())).device)

    def save_pretrained(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a model folder, whole or not at all. Of several processes, only the first does."""
        state = whole_state(self, self._in_trainer)
        if self.global_rank == 0:
            if not overwrite:
                files.check_free(Path(folder), "pass overwrite=True")
            write_folder(Path(folder), self.description(), state)

    def push_to_hub(self, repo_id: str, *, private: bool = True, token: str | None = None) -> str:
        """Upload the model folder to the Hugging Face Hub as ``owner/model``. Returns its URL."""
        with TemporaryDirectory() as folder:
            write_folder(Path(folder), self.description(), whole_state(self, self._in_trainer))
            return hub.push_folder(Path(folder), repo_id, private, token)

    @classmethod
    def from_pretrained(cls, folder: str | os.PathLike[str], **arguments: Any) -> Self:
        """A model folder or Hub name as this class. ``arguments`` replace saved ones. Modules that
        a subclass adds, and that the folder lacks, start untrained.
        """
        config = files.read_config(path := hub.model_folder(folder))
        if "export" in config:
            raise InputError("holds an export, and no task; open it with syntaxre.load", str(path))
        files.check_weights(path, config)
        check_stored(cls, config, str(path))
        description = {**config["encoder"], "tokenizer": {"json": files.read_tokenizer(path)}}
        with sized_by_its_weights(path):
            encoder = rebuild_encoder(description, arguments.pop("encoder", None))
        is_as_saved = is_built_in(cls) and not arguments
        try:
            with sized_by_its_weights(path) if is_as_saved else nullcontext():
                task = cls._described(config, encoder, arguments)
        except InputError as error:
            raise InputError(error.problem, error.where or str(path)) from error.__cause__
        load_weights(task, path)
        task.folder = path.absolute()
        return task.eval()


def _size(batch: TensorBatch) -> int:
    return len(batch["gold"] if "gold" in batch else batch["word_mask"])
