"""Semantic role labelling."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.data.base import DataModule
from syntaxre.data.modules import SRLDataModule
from syntaxre.decoding.thresholds import EVEN
from syntaxre.encoders.base import Encoder, EncoderOutput
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.errors import InputWarning
from syntaxre.metrics.counts import RoleF1
from syntaxre.nn.crf import CRF, tagging_loss
from syntaxre.nn.heads.predicates import PredicateView, SenseScorer, at_predicates
from syntaxre.processing.batch import IGNORED
from syntaxre.processing.roles.processor import SENSE_ROWS, SRLProcessor
from syntaxre.tasks.base import Task
from syntaxre.tasks.fitting.checks import lacks_gradients
from syntaxre.text.annotations import Json
from syntaxre.text.bio import tag_set

_MANY_PREDICATES = 20_000  # with fewer, new layers cannot learn what a marked backbone knows


class SRLTask(Task):
    """Finds predicates, their senses, and their arguments as BIO tags.

    Logits are ``[predicates, words, tags]``. A document's own frames give its predicates, and in
    one without frames the model finds them. `step_loss` adds the losses of predicates and senses.

    Args:
        predicates: Learn to find the predicates. If false, they are a parser's verbs and
            auxiliaries. By default ``fit`` learns them, unless the data marks only some.
        senses: Learn the senses, if the data has them.
        shared: A sentence's predicates share one pass of the backbone, and a batch counts
            sentences. If false, each has its own pass, with an embedding added to its pieces.

    Other arguments are `NERTask`'s.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> task = SRLTask(WordEncoder(backbone), ["ARG0", "ARG1"])
        >>> document = Document(["Mia", "runs", "Zorbo"], frames=[Frame(1, [Span(0, 1, "ARG0")])])
        >>> task(task.collate(task.examples([document]))).shape  # O, and B and I of each role
        torch.Size([1, 3, 5])
    """

    name = "srl"
    field = "frames"
    processor_class: ClassVar[type[SRLProcessor]] = SRLProcessor
    data_module = SRLDataModule
    processor: SRLProcessor

    def __init__(
        self,
        encoder: Encoder | Description,
        labels: Sequence[str],
        *,
        crf: bool = True,
        threshold: float = EVEN,
        predicates: bool | None = None,
        senses: bool = True,
        shared: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(encoder, labels, **options)
        tags, dim = tag_set(self.labels), self.encoder.dim
        self.classifier = nn.Linear(dim, len(tags))
        self.crf = CRF(tags, learned=crf)
        [marker] = [0] if shared else self.encoder.add_markers(["<predicate>"])
        self.view = PredicateView(dim, self.dropout.p) if shared else None
        self.finder = None if predicates is False else nn.Linear(dim, 1)
        self.sense_scorer = SenseScorer(dim, SENSE_ROWS) if senses else None
        self.processor = self.processor_class(
            self.encoder.collator,
            self.labels,
            marker,
            threshold,
            shared=shared,
            finds_predicates=predicates,
            lexicon={} if senses else None,
            width=dim,
        )
        self.metric = RoleF1(self.labels)

    @classmethod
    def options_from(cls, data: DataModule, given: Mapping[str, Json]) -> dict[str, Json]:
        frames = [frame for document in data.documents["train"] for frame in document.frames]
        count = min(len(frames), data.limit or len(frames))
        usual = {
            "senses": any(frame.sense for frame in frames),
            "shared": count >= _MANY_PREDICATES,
        }
        return {name: given.get(name, value) for name, value in usual.items()}

    def encoded(self, batch: TensorBatch) -> EncoderOutput:
        """Each predicate's states, ``[predicates, words, dim]``."""
        words, pieces = self.encoder(batch)
        flat = words.flatten(0, 1)
        if self.view and "earlier_states" in batch:
            flat = torch.cat([flat, batch["earlier_states"].to(flat.dtype)])
        batch["text_states"] = functional.embedding(batch["text_stitch"], flat)
        states = functional.embedding(batch["stitch"], flat)
        if self.view:
            states = self.view(self.dropout(states), batch["predicates"], batch["sentence_mask"])
        batch["states"] = states
        return EncoderOutput(states, pieces)

    def forward(self, batch: TensorBatch) -> Tensor:
        return self.classifier(self.dropout(self.encoded(batch).words))

    def loss(self, logits: Tensor, batch: TensorBatch) -> Tensor:
        return tagging_loss(self.crf, logits, batch["labels"], batch["sentence_mask"])

    def step_loss(self, batch: TensorBatch, batch_idx: int) -> Tensor:
        """Every word's and every sense's loss weighs as much as a predicate's tags do."""
        loss = super().step_loss(batch, batch_idx)
        predicates, senses = self._further_logits(batch)
        total = loss.new_zeros(())
        if self.finder:
            wanted = batch["predicate_labels"]
            each = functional.binary_cross_entropy_with_logits(
                predicates.float(), (wanted == 1).float(), reduction="none"
            )
            total = total + (each * (wanted != IGNORED)).sum()
        if self.sense_scorer:
            total = total + functional.cross_entropy(senses, batch["sense_labels"], reduction="sum")
        return loss + total / len(batch["labels"])

    def on_after_backward(self) -> None:
        super().on_after_backward()
        if self.processor.finds_predicates and self.finder and lacks_gradients(self.finder):
            self.processor.finds_predicates = False
            message = "a parser will find the predicates, as training_step does not call step_loss"
            warnings.warn(message, InputWarning, stacklevel=2)

    def readout(self, logits: Tensor, batch: TensorBatch) -> tuple[Tensor, ...]:
        further = self._further_logits(batch)
        return logits, *self.crf.tables(), *further, *[batch["text_states"]] * bool(self.view)

    def _further_logits(self, batch: TensorBatch) -> tuple[Tensor, Tensor]:
        """Of predicates, ``[texts, words]``, and of senses, ``[predicates, candidates]``."""
        if "text_states" not in batch:  # a subclass's forward has called the encoder itself
            SRLTask.encoded(self, batch)
        predicates, senses = batch["text_states"][:, :, 0], batch["states"][:, :, 0]
        if self.finder:
            predicates = self.finder(self.dropout(batch["text_states"]))[:, :, 0]
        if self.sense_scorer:
            states = self.dropout(at_predicates(batch["states"], batch["predicates"]))
            senses = self.sense_scorer(states, batch["sense_ids"], batch["sense_priors"])
        return predicates, senses
