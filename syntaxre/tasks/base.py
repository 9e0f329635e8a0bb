"""What every task shares. Subclasses say what an example is, and how it is scored."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self

import torch
from pytorch_lightning import Callback
from torch import Tensor

from syntaxre.data.base import DataModule
from syntaxre.data.either_lightning import LightningModule
from syntaxre.data.trees import Parser
from syntaxre.encoders.base import Batch, Encoder
from syntaxre.encoders.description import rebuild_encoder
from syntaxre.errors import InputError, InputWarning
from syntaxre.formats import to_dict
from syntaxre.tasks import hub, inference, saving
from syntaxre.tasks.arguments import make_plain
from syntaxre.tasks.examples import Example, Purpose
from syntaxre.tasks.optimization import KeepBest, linear_schedule, parameter_groups
from syntaxre.tasks.parsers import DEFAULT_PARSER, parser_record
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document


class Task(LightningModule):
    """An encoder with a head. The hooks to override are `forward`, `loss` and `decode`.

    Args:
        encoder: Gives the word states. A checkpoint passes its description instead.
        labels: The labels that the head can predict, such as ``data.labels``.
        lr: The backbone's peak learning rate.
        new_lr: That of all new weights: the graph layer, the markers and the head.
        warmup: The share of training over which the rates rise; then they fall to 0.
        weight_decay: AdamW's, on matrices only.
        dropout: Dropout before the classifier.
        keep_best: End ``fit`` with the weights of the best validation score.

    Attributes:
        encoder: The encoder.
        labels: The labels in the order of the logits, with any that the task has added.
        metric: What `score` adds to.
        reports: The latest ``val`` and ``test`` scores, with those of each label.
        provenance: What the model was trained on: the parser, the trees' labels and the files.
        parser: The parser for raw text; if None, the one in ``provenance`` is loaded when needed.
    """

    name: ClassVar[str]
    monitor: ClassVar[str] = "f1"
    default_parser: ClassVar[str] = DEFAULT_PARSER
    metric: Any

    def __init__(
        self,
        encoder: Encoder | dict[str, Any],
        labels: Sequence[str],
        *,
        lr: float = 5e-5,
        new_lr: float = 5e-4,
        warmup: float = 0.06,
        weight_decay: float = 0.01,
        dropout: float = 0.1,
        keep_best: bool = True,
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
        self.save_hyperparameters(ignore="encoder")
        make_plain(self.hparams)
        self.dropout = torch.nn.Dropout(dropout)
        self.reports: dict[str, dict[str, Any]] = {}
        self.provenance: dict[str, Any] = {"parser": None, "deprels": [], "data": {}}
        self.parser: Parser | None = None

    # What a task defines

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        """What there is to ``train`` on, ``evaluate`` or ``predict`` in the documents."""
        raise NotImplementedError

    def make_batch(self, examples: Sequence[Example]) -> Batch:
        """The encoder's batch, with what the head needs and the ``gold`` of each target."""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Any:
        """The logits."""
        raise NotImplementedError

    def loss(self, logits: Any, batch: Batch) -> Tensor:
        """The scalar that training lowers."""
        raise NotImplementedError

    def decode(self, logits: Any, batch: Batch) -> list[Any]:
        """A prediction for each target."""
        raise NotImplementedError

    def score(self, predictions: list[Any], batch: Batch) -> None:
        """Add a batch's predictions to ``self.metric``."""
        raise NotImplementedError

    def annotate(self, document: Document, answers: Sequence[tuple[Any, Any]]) -> Document:
        """The document with its ``(target, prediction)`` pairs filled in."""
        raise NotImplementedError

    def prepare(self, documents: list[Document], parser: Parser | None) -> list[Document]:
        """Parsed documents as `examples` needs them for prediction."""
        return documents

    # What a task offers

    def collate(self, items: Sequence[Example | Document]) -> Batch:
        """A batch of examples, or of all that documents hold: a DataLoader's ``collate_fn``."""
        examples: list[Example] = []
        for item in items:
            examples += self.examples([item], "evaluate") if isinstance(item, Document) else [item]
        if not examples:
            raise InputError("these documents hold no examples; batch task.examples(documents)")
        return self.make_batch(examples)

    def predict(self, inputs: Any, **options: Any) -> list[Document]:
        """The inputs as documents with predictions, in order. Options are `stream`'s."""
        return list(self.stream(inputs, **options))

    def stream(
        self,
        inputs: Any,
        *,
        parser: Parser | None = None,
        reparse: bool | None = None,
        batch_size: int = 64,
    ) -> Iterator[Document]:
        """Like `predict`, but lazily, so that memory does not grow with the input.

        Args:
            inputs: Raw or marked strings, documents or JSON records; or the `Path` of a file.
            parser: For input without trees; by default the parser of training.
            reparse: Replace the input's own trees too; by default as in training.
            batch_size: Examples in a batch.
        """
        for chunk in inference.parsed_chunks(self, inputs, parser, reparse):
            yield from inference.annotated(self, self.prepare(chunk, parser), batch_size)

    def evaluate(
        self,
        inputs: Any,
        *,
        parser: Parser | None = None,
        reparse: bool | None = None,
        batch_size: int = 64,
    ) -> dict[str, Any]:
        """The scores on a labelled file or documents, from 0 to 100, with those of each label."""
        return inference.evaluate(self, inputs, parser, reparse, batch_size)

    def save_pretrained(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a model folder, whole or not at all. Of several processes, only the first does."""
        if self.global_rank == 0:
            saving.save_folder(self, folder, overwrite)

    def push_to_hub(self, repo_id: str, *, private: bool = True, token: str | None = None) -> str:
        """Upload the model folder to the Hugging Face Hub, and return its address.

        Args:
            repo_id: Such as ``owner/model``. It is created if need be.
            private: Whether a new repository is hidden from others.
            token: By default that of ``hf auth login``.
        """
        with TemporaryDirectory() as folder:
            saving.save_folder(self, folder, overwrite=False)
            return hub.push_folder(Path(folder), repo_id, private, token)

    @classmethod
    def from_pretrained(cls, folder: str | os.PathLike[str], **arguments: Any) -> Self:
        """A model folder or Hub name as this class. ``arguments`` replace saved ones."""
        return saving.load_folder(cls, hub.model_folder(folder), arguments)

    def check_known(self, labels: Iterable[str | None], document: Document) -> None:
        """Raise for a training label that the head has no output for."""
        for label in labels:
            if label not in self.labels:
                problem = f"the task lacks the label {label!r}; build it with this data's labels"
                raise InputError(problem, document.where)

    def piece_counts(self, document: Document, context: Span) -> list[int]:
        """The number of pieces of each word in ``context``."""
        return self.encoder.aligner.sizes(document.words[context.start : context.end])

    # Lightning

    def setup(self, stage: str) -> None:
        data = getattr(self.trainer, "datamodule", None)
        if stage != "fit" or not isinstance(data, DataModule):
            return
        deprels = data.deprels
        self.parser = data.parser
        self.provenance = {
            "parser": parser_record(data.parser, used=data.parsed),
            "reparse": data.reparse,
            "deprels": data.scheme_deprels,
            "soft_heads": any(d.soft_heads is not None for d in data.documents["train"]),
            "data": {split: data.source_name(split) for split in data.sources},
        }
        self.reports = {}
        for split in ("val", "test"):  # a fault here should not wait for the end of training
            with warnings.catch_warnings(action="ignore", category=InputWarning):
                data.examples(self, split)
        if not self.encoder.needs_trees:
            return
        if bare := [d for split in data.documents.values() for d in split if d.heads is None]:
            raise InputError(
                f"the model needs trees, and {len(bare):,} documents have none; give a parser "
                "that makes them, such as SpacyParser(), or their CoNLL-U files as trees",
                bare[0].where,
            )
        if deprels and getattr(self.encoder.gnn, "edge_types", None) and not self.encoder.deprels:
            message = "the layer was built without deprels, so it ignores the trees' labels"
            warnings.warn(f"{message}; pass it data.deprels", InputWarning, stacklevel=2)

    def on_fit_start(self) -> None:
        if not self.training:  # a loaded model; Lightning would leave its dropout off
            self.train()

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        loss = self.loss(self(batch), batch)
        self.log("train_loss", loss, prog_bar=True, batch_size=len(batch["gold"]))
        return loss

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        if "filler" not in batch:
            self.score(self.decode(self(batch), batch), batch)

    def test_step(self, batch: Batch, batch_idx: int) -> None:
        self.validation_step(batch, batch_idx)

    def predict_step(self, batch: Batch, batch_idx: int) -> list[Any]:
        if "records" in batch:
            return [*map(to_dict, self.predict(batch["records"], reparse=False))]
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

    def configure_optimizers(self) -> Any:
        rates = [self.hparams[name] for name in ("lr", "new_lr", "weight_decay")]
        groups = parameter_groups(self, self.encoder.backbone, *rates)
        # Fused by group, as under mixed precision Lightning will not clip for AdamW(fused=True).
        fused = self.device.type in ("cpu", "cuda") or None
        optimizer = torch.optim.AdamW([{**group, "fused": fused} for group in groups])
        steps = self.trainer.estimated_stepping_batches
        scheduler = linear_schedule(optimizer, steps, self.hparams["warmup"])
        return [optimizer], [{"scheduler": scheduler, "interval": "step"}]

    def configure_callbacks(self) -> Sequence[Callback]:
        return [KeepBest()] if self.hparams["keep_best"] and self.trainer.state.fn == "fit" else []

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saving.extend_checkpoint(self, checkpoint)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saving.restore_from_checkpoint(self, checkpoint)

    def _report(self, split: str) -> None:
        with warnings.catch_warnings():  # a process may have had only fillers
            warnings.filterwarnings("ignore", "The ``compute`` method")
            report = self.metric.report()
        self.metric.reset()
        if not self.trainer.sanity_checking:
            self.reports[split] = report
        for name, value in report.items():
            if isinstance(value, float):
                # The counts are summed already; syncing again only keeps Lightning from warning.
                on_bar = name == self.monitor
                self.log(f"{split}_{name}", value, prog_bar=on_bar, sync_dist=True, reduce_fx="max")
