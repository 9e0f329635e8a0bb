"""Semantic role labelling."""

from collections.abc import Sequence
from typing import Any

from syntaxre.data.modules import SRLDataModule
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.metrics.counts import RoleF1
from syntaxre.processing.tagging import SRLProcessor
from syntaxre.tasks.tagging import TaggingTask


class SRLTask(TaggingTask):
    """Finds the arguments of each predicate. Arguments are `TaggingTask`'s.

    A learned embedding is added to the predicate's pieces. To predict on a document without
    frames, its verbs and auxiliaries are taken as the predicates.
    """

    name = "srl"
    field = "frames"
    data_module = SRLDataModule

    def __init__(
        self, encoder: Encoder | Description, labels: Sequence[str], **options: Any
    ) -> None:
        super().__init__(encoder, labels, **options)
        self.processor = processor = SRLProcessor(
            self.encoder.collator, self.labels, threshold=self.decision_threshold
        )
        [self.predicate_id] = [processor.predicate_id] = self.encoder.add_markers(["<predicate>"])
        self.metric = RoleF1(self.labels)
