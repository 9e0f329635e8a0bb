"""Named entity recognition by classifying spans."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, cast

from torch import Tensor

from syntaxre.data.base import DataModule
from syntaxre.data.modules import NERDataModule
from syntaxre.decoding.thresholds import EVEN
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.metrics.counts import SpanF1
from syntaxre.nn.heads.spans import SpanClassifier, summed_loss
from syntaxre.processing.spans import SpanProcessor
from syntaxre.tasks.base import Task
from syntaxre.text.annotations import Json


class SpanNERTask(Task):
    """Finds entities by classifying every span of a sentence, so that they may nest.

    Logits are ``[sentences, first word, width - 1, 1 + labels]``, and class 0 is no entity.
    Predictions replace a document's entities, and so the relations between those.

    Args:
        max_width: The most words in an entity; by default as in the training data, up to 30.
        nested: Let entities nest and overlap; by default if the training data's do. If false,
            the likelier of two is kept.
        context: Read on into the sentences around, up to this many pieces in all.
        threshold: Below 0.5 it finds more, and above less; see `Task.decision_threshold`.

    Other arguments are `Task`'s.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> task = SpanNERTask(WordEncoder(backbone), ["ORG", "PER"], max_width=4)
        >>> task(task.collate([Document(["Mia", "runs"], entities=[Span(0, 1, "PER")])])).shape
        torch.Size([1, 2, 4, 3])
    """

    name = "span-ner"
    field = "entities"
    processor_class: ClassVar[type[SpanProcessor]] = SpanProcessor
    data_module = NERDataModule
    processor: SpanProcessor

    def __init__(
        self,
        encoder: Encoder | Description,
        labels: Sequence[str],
        *,
        max_width: int | None = None,
        nested: bool | None = None,
        context: int = 0,
        threshold: float = EVEN,
        **options: Any,
    ) -> None:
        super().__init__(encoder, labels, **options)
        self.processor = self.processor_class(
            self.encoder.collator, self.labels, max_width, nested, context, threshold
        )
        self.classifier = SpanClassifier(self.encoder.dim, len(self.labels), max_width)
        self.metric = SpanF1(self.labels)

    @classmethod
    def options_from(cls, data: DataModule, given: Mapping[str, Json]) -> dict[str, Json]:
        found = cast(NERDataModule, data).span_options()
        return {name: given.get(name, value) for name, value in found.items()}

    def forward(self, batch: TensorBatch) -> Tensor:
        return self.classifier(self.dropout(self.encoded(batch).words), self.processor.max_width)

    def loss(self, logits: Tensor, batch: TensorBatch) -> Tensor:
        return summed_loss(logits, batch["labels"]) / len(logits)
