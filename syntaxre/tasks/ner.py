"""Named entity recognition."""

from collections.abc import Sequence
from typing import Any

from syntaxre.data.modules import NERDataModule
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.metrics.counts import SpanF1
from syntaxre.processing.tagging import NERProcessor
from syntaxre.tasks.tagging import TaggingTask


class NERTask(TaggingTask):
    """Finds entities, sentence by sentence. Arguments are `TaggingTask`'s.

    Its predictions replace a document's entities, and so the relations between those.
    """

    name = "ner"
    data_module = NERDataModule

    def __init__(
        self, encoder: Encoder | Description, labels: Sequence[str], **options: Any
    ) -> None:
        super().__init__(encoder, labels, **options)
        self.processor = NERProcessor(self.encoder.collator, self.labels)
        self.metric = SpanF1(self.labels)
