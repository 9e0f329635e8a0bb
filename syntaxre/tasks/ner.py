"""Named entity recognition by tags."""

from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor, nn

from syntaxre.data.modules import NERDataModule
from syntaxre.decoding.thresholds import EVEN
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.metrics.counts import SpanF1
from syntaxre.nn.crf import CRF, tagging_loss
from syntaxre.processing.tagging import NERProcessor
from syntaxre.tasks.base import Task


class NERTask(Task):
    """Finds entities as BIO tags, sentence by sentence. For nested ones, see `SpanNERTask`.

    A batch has ``labels``, the ids of the processor's ``tags``, and ``sentence_mask``, both
    ``[sentences, words]``. Logits are ``[sentences, words, tags]``. Predictions replace a
    document's entities, and so the relations between those.

    Args:
        crf: Train a CRF. If false, each word has its own softmax; decoding still obeys BIO.
        threshold: Below 0.5 it finds more, and above less; see `Task.decision_threshold`.

    Other arguments are `Task`'s.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> task = NERTask(WordEncoder(backbone), ["ORG", "PER"])
        >>> task(task.collate([Document(["Mia", "runs"], entities=[Span(0, 1, "PER")])])).shape
        torch.Size([1, 2, 5])
    """

    name = "ner"
    field = "entities"
    processor_class: ClassVar[type[NERProcessor]] = NERProcessor
    data_module = NERDataModule
    processor: NERProcessor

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
        self.processor = self.processor_class(self.encoder.collator, self.labels, threshold)
        self.classifier = nn.Linear(self.encoder.dim, len(self.processor.tags))
        self.crf = CRF(self.processor.tags, learned=crf)
        self.metric = SpanF1(self.labels)

    def forward(self, batch: TensorBatch) -> Tensor:
        return self.classifier(self.dropout(self.encoded(batch).words))

    def loss(self, logits: Tensor, batch: TensorBatch) -> Tensor:
        return tagging_loss(self.crf, logits, batch["labels"], batch["sentence_mask"])

    def readout(self, logits: Tensor, batch: TensorBatch) -> tuple[Tensor, ...]:
        return logits, *self.crf.tables()
