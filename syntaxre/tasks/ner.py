"""Named entity recognition."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from torch import Tensor

from syntaxre.data.base import DataModule
from syntaxre.data.modules import NERDataModule
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch, as_array
from syntaxre.errors import InputError
from syntaxre.metrics.counts import SpanF1
from syntaxre.nn.spans import SpanClassifier, summed_loss
from syntaxre.processing.spans import SpanProcessor
from syntaxre.processing.tagging import Found, NERProcessor
from syntaxre.tasks.tagging import TaggingTask
from syntaxre.text.annotations import Json


class NERTask(TaggingTask):
    """Finds entities, sentence by sentence.

    Its predictions replace a document's entities, and so the relations between those.

    Args:
        spans: Classify every span instead of tagging words, so that entities may nest. Logits are
            then ``[sentences, first word, width - 1, 1 + labels]``, and class 0 is no entity.
        max_width: With ``spans``, the most words in an entity.
        nested: With ``spans``, let entities nest and overlap. If false, the likelier is kept.
        context: With ``spans``, read on into the sentences around, up to this many pieces in all.

    Other arguments are `TaggingTask`'s.
    """

    name = "ner"
    data_module = NERDataModule

    def __init__(
        self,
        encoder: Encoder | Description,
        labels: Sequence[str],
        *,
        spans: bool = False,
        max_width: int = 10,
        nested: bool = True,
        context: int = 0,
        **options: Any,
    ) -> None:
        super().__init__(encoder, labels, **options)
        shared, threshold = (self.encoder.collator, self.labels), self.decision_threshold
        self._note_given(spans=spans, max_width=max_width, nested=nested, context=context)
        self.metric = SpanF1(self.labels)
        self.processor = NERProcessor(*shared, threshold=threshold)
        if spans:
            del self.crf
            self.processor = SpanProcessor(*shared, max_width, nested, context, threshold)
            self.classifier = SpanClassifier(self.encoder.dim, len(self.labels), max_width)
        elif context:
            raise InputError("context needs spans; set spans=true")

    @classmethod
    def options_from(cls, data: DataModule, given: Mapping[str, Json]) -> dict[str, Json]:
        own = cast(NERDataModule, data).span_options() if given.get("spans") else {}
        return {name: given.get(name, value) for name, value in own.items()}

    def loss(self, logits: Tensor, batch: TensorBatch) -> Tensor:
        if isinstance(self._processor, SpanProcessor):
            return summed_loss(logits, batch["labels"]) / len(logits)
        return super().loss(logits, batch)

    def decode(self, logits: Tensor, batch: TensorBatch) -> list[list[Found]]:
        if isinstance(self._processor, SpanProcessor):
            return self._processor.chosen(as_array(logits), as_array(batch["sentence_mask"].sum(1)))
        return super().decode(logits, batch)

    def _readout(self, batch: TensorBatch) -> tuple[Tensor, ...]:
        is_spans = isinstance(self._processor, SpanProcessor)
        return (self(batch),) if is_spans else super()._readout(batch)
