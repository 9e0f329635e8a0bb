"""What every task shares. A subclass has a processor and a head."""

import os
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from pytorch_lightning import Callback
from torch import Tensor

from syntaxre import formats
from syntaxre.data.base import DataModule
from syntaxre.data.either_lightning import LightningModule
from syntaxre.encoders.base import Encoder, EncoderOutput
from syntaxre.encoders.description import Description
from syntaxre.encoders.models import DEFAULT_MODEL
from syntaxre.encoders.tensors import TensorBatch, as_arrays
from syntaxre.nn.pooling import stitched
from syntaxre.parsing.parsers import Parser
from syntaxre.prediction.chunks import Inputs
from syntaxre.prediction.predictor import Labelled, Predictor, own_parser
from syntaxre.processing.base import Processor
from syntaxre.processing.examples import Answer, Example, Purpose
from syntaxre.processing.markings import Marking, marking_named
from syntaxre.scoring.tally import Report
from syntaxre.tasks import inference
from syntaxre.tasks.auxiliary.base import Auxiliary
from syntaxre.tasks.fitting import checks, optimization, spawning, validation
from syntaxre.tasks.fitting.tuning import Tuning
from syntaxre.tasks.storing import checkpoints, folders
from syntaxre.tasks.storing.arguments import received_arguments
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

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
        provenance: What the model was trained on: the parser, the trees' labels and the files.
        parser: The parser for raw text; if None, the one in ``provenance`` is loaded when needed.
        predict_precision: ``32-true``, ``bf16-mixed`` or ``16-mixed``, for `predict` and
            `evaluate`. By default ``bf16-mixed`` on a GPU that has it.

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

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not hasattr(cls, "name"):
            cls.name = cls.__name__

    def __init__(
        self,
        encoder: Encoder | Description,
        labels: Sequence[str],
        *,
        lr: float | None = None,
        new_lr: float | None = None,
        warmup: float = 0.06,
        weight_decay: float = 0.01,
        dropout: float = 0.1,
        keep_best: bool | None = None,
        auxiliaries: Sequence[Auxiliary] = (),
    ) -> None:
        super().__init__()
        self.encoder, self.labels = checks.checked_parts(self, encoder, labels)
        self.save_hyperparameters(ignore=["encoder", "auxiliaries", "features"])
        self._ours, own = received_arguments(self)
        self.hparams.update(self._ours | own)
        self._open_rates = [name for name in ("lr", "new_lr") if self.hparams[name] is None]
        optimization.settle_rates(self)
        checks.check_rates(
            self.hparams["lr"], self.hparams["new_lr"], weight_decay, warmup, dropout
        )
        self._shadowed = {name for name in own if self._ours.get(name, own[name]) != own[name]}
        self.dropout = torch.nn.Dropout(dropout)
        self.processor = Processor(self.encoder.collator, self.labels)
        self.reports: dict[str, Report] = {}
        self.provenance: dict[str, Json] = {"parser": None, "deprels": [], "data": {}}
        self.provenance |= {"fine_words": True, "calibration": {}}
        self.auxiliaries = torch.nn.ModuleList()
        for auxiliary in auxiliaries:
            self.add_auxiliary(auxiliary)
        self.register_load_state_dict_pre_hook(spawning.receive_settled)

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
        return self.processor.decode(
            as_arrays(self.readout(logits, batch)), as_arrays(batch), self._run
        )

    def score(self, predictions: list[Answer], batch: TensorBatch) -> None:
        """Add a batch's predictions to ``self.metric``."""
        self.metric.update(*self.processor.to_score(predictions, batch["gold"]))

    # What to build them from

    def attach(self, marking: Marking | str, entity_types: Sequence[str] = ()) -> Marking:
        """A marking, or the one of that name, with its tokens added to the encoder."""
        return self.encoder.attach(marking_named(marking, entity_types))

    def adapt(self, data: DataModule, batches_a_step: int = 1) -> None:
        """Settle what was left to follow from the data. ``fit`` calls it."""
        data.leave_out_faults(self)
        self.processor.adapt(data.documents["train"])
        if self._open_rates:
            optimization.settle_rates(
                self, batches_a_step * data.training_batch(self, batches_a_step)
            )
            self._open_rates = []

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
        return inference.collated(self.processor, items)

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

    def setup(self, stage: str) -> None:
        if stage == "fit" and isinstance(data := self.trainer.datamodule, DataModule):  # type: ignore[attr-defined]
            self.provenance, self.parser, self.reports = data.provenance(), data.parser, {}
            self.adapt(data, self.trainer.world_size * self.trainer.accumulate_grad_batches)
            checks.check_before_fit(self, data)

    def teardown(self, stage: str) -> None:
        if stage == "fit":
            spawning.send_settled(self)

    def on_fit_start(self) -> None:
        if not self.training:  # a loaded model; Lightning would leave its dropout off
            self.train()

    def training_step(self, batch: TensorBatch, batch_idx: int) -> Tensor:
        loss = self.step_loss(batch, batch_idx)
        validation.log_train_loss(self, loss, batch)
        return loss

    def validation_step(self, batch: TensorBatch, batch_idx: int) -> None:
        validation.score_batch(self, batch)

    def test_step(self, batch: TensorBatch, batch_idx: int) -> None:
        self.validation_step(batch, batch_idx)

    def predict_step(self, batch: TensorBatch | list[Json], batch_idx: int) -> list[Answer]:
        if isinstance(batch, list):  # our DataModules give documents, as JSON records
            return [*map(formats.to_dict, self.predict(batch, reparse=False))]
        return self.decode(self(batch), batch)

    def on_train_epoch_end(self) -> None:
        checks.check_finite(self)

    def on_validation_epoch_end(self) -> None:
        validation.log_report(self, "val")

    def on_test_epoch_end(self) -> None:
        validation.log_report(self, "test")

    def configure_optimizers(self) -> Any:
        return optimization.adamw_with_warmup(self, self.encoder.backbone)

    def configure_callbacks(self) -> Sequence[Callback]:
        keepers = [] if self.hparams["keep_best"] is False else [optimization.KeepBest()]
        return [*keepers, Tuning()] if self.trainer.state.fn == "fit" else []

    def on_save_checkpoint(self, checkpoint: dict[str, Json]) -> None:
        checkpoints.describe(self, checkpoint)

    def on_load_checkpoint(self, checkpoint: dict[str, Json]) -> None:
        checkpoints.restore(self, checkpoint)

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: Any, *args: Any, **options: Any) -> Self:
        return checkpoints.load(cls, checkpoint_path, *args, **options)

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

    def answer(self, examples: Sequence[Example], *, scored: bool = False) -> list[Answer]:
        with inference.on_device(self, self.processor.collate(examples)) as batch:
            predictions = [*self.decode(self(batch), batch)]
            if scored:
                self.score(predictions, batch)
        return predictions

    def scoring(self) -> AbstractContextManager[Callable[[], Report | None]]:
        return inference.scoring(self)

    def _run(self, arrays: Any) -> Any:
        with inference.on_device(self, arrays) as batch:
            return as_arrays(self.readout(self(batch), batch))

    # Model folders

    def save_pretrained(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a model folder, whole or not at all. Of several processes, only the first does."""
        if self.global_rank == 0:
            folders.save(self, folder, overwrite)

    def push_to_hub(self, repo_id: str, *, private: bool = True, token: str | None = None) -> str:
        """Upload the model folder to the Hugging Face Hub as ``owner/model``. Returns its URL."""
        return folders.push(self, repo_id, private, token)

    @classmethod
    def from_pretrained(cls, folder: str | os.PathLike[str], **arguments: Any) -> Self:
        """A model folder or Hub name as this class. ``arguments`` replace saved ones. Modules that
        a subclass adds, and that the folder lacks, start untrained.
        """
        return folders.load(cls, folder, arguments)
