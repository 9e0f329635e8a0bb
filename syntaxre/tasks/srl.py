"""Semantic role labelling."""

from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor, nn

from syntaxre.data.modules import SRLDataModule
from syntaxre.decoding.thresholds import EVEN
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.metrics.counts import RoleF1
from syntaxre.nn.crf import CRF, tagging_loss
from syntaxre.processing.tagging import SRLProcessor
from syntaxre.tasks.base import Task
from syntaxre.text.bio import tag_set


class SRLTask(Task):
    """Finds the arguments of each predicate as BIO tags. Its arguments are `NERTask`'s.

    A learned embedding is added to the predicate's pieces. Logits are ``[predicates, words,
    tags]``. In a document without frames, the verbs and auxiliaries are taken as the predicates.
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
        **options: Any,
    ) -> None:
        super().__init__(encoder, labels, **options)
        tags = tag_set(self.labels)
        self.classifier = nn.Linear(self.encoder.dim, len(tags))
        self.crf = CRF(tags, learned=crf)
        [marker] = self.encoder.add_markers(["<predicate>"])
        self.processor = self.processor_class(self.encoder.collator, self.labels, marker, threshold)
        self.metric = RoleF1(self.labels)

    def forward(self, batch: TensorBatch) -> Tensor:
        return self.classifier(self.dropout(self.encoded(batch).words))

    def loss(self, logits: Tensor, batch: TensorBatch) -> Tensor:
        return tagging_loss(self.crf, logits, batch["labels"], batch["sentence_mask"])

    def readout(self, logits: Tensor) -> tuple[Tensor, ...]:
        return logits, *self.crf.tables()
