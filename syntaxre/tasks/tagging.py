"""What role labelling and entity recognition share: spans as BIO tags, under a CRF."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.decoding.thresholds import EVEN, handicap
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.nn.crf import CRF
from syntaxre.overriding import Forwarded
from syntaxre.processing.batch import IGNORED
from syntaxre.processing.examples import Example
from syntaxre.processing.tagging import Found, Tagged, TaggingProcessor
from syntaxre.tasks.base import Task
from syntaxre.text.document import Document


class TaggingTask(Task):
    """Tags each word of a sentence, in windows if the sentence is too long for the backbone.

    A batch has ``labels``, the ids of ``self.tags``, and ``sentence_mask``, both ``[sentences,
    words]``. Logits are ``[sentences, words, tags]``. A span's score is the mean probability of
    its tags.

    Args:
        crf: Train a CRF. If false, each word has its own softmax; decoding still obeys BIO.
        threshold: Below 0.5 it finds more, and above less; see `Task.decision_threshold`.

    Other arguments are `Task`'s.
    """

    field = "entities"
    predicate_id = 0
    tags = Forwarded[list[str]]("_processor")

    def __init__(
        self,
        encoder: Encoder | Description,
        labels: Sequence[str],
        *,
        crf: bool = True,
        threshold: float = EVEN,
        **options: Any,
    ) -> None:
        super().__init__(encoder, labels, **options)
        self.processor = TaggingProcessor(self.encoder.collator, self.labels)
        self._set_threshold(threshold)
        self._note_given(threshold=threshold)
        self.classifier: nn.Module = nn.Linear(self.encoder.dim, len(self.tags))
        self.crf, self.use_crf = CRF(self.tags, learned=crf), crf

    def targets(self, document: Document) -> Iterator[Tagged]:
        """What there is to tag in a document."""
        processor = cast(TaggingProcessor, self._processor)
        return type(processor).targets(processor, document)

    def make_batch(self, examples: Sequence[Example]) -> TensorBatch:
        cast(TaggingProcessor, self._processor).predicate_id = self.predicate_id
        return super().make_batch(examples)

    def forward(self, batch: TensorBatch) -> Tensor:
        return self.classifier(self.dropout(self.encoded(batch).words))

    def loss(self, logits: Tensor, batch: TensorBatch) -> Tensor:
        tags, mask = batch["labels"], batch["sentence_mask"]
        if self.use_crf:
            total = self.crf(logits, tags, mask).sum()
        else:
            wanted = tags.masked_fill(~mask, IGNORED).flatten()
            total = functional.cross_entropy(logits.flatten(0, 1), wanted, reduction="sum")
        # Dividing by words would weigh a word less for being in a batch of long sentences.
        return total / len(mask)

    def decode(self, logits: Tensor, batch: TensorBatch) -> list[list[Found]]:
        """Each sentence's spans, counted from its first word."""
        mask = batch["sentence_mask"]
        outside = torch.arange(logits.shape[2], device=logits.device) == 0
        best = self.crf.decode(logits + handicap(self.decision_threshold) * outside, mask)
        chances = self.crf.marginals(logits, mask).gather(2, best[..., None]).squeeze(2)
        return [
            *map(cast(TaggingProcessor, self._processor).found, best.tolist(), chances.tolist())
        ]

    def _readout(self, batch: TensorBatch) -> tuple[Tensor, ...]:
        return self(batch), *self.crf._constrained(), self.crf.end.clone()
