"""Named entity recognition."""

from collections.abc import Iterator, Sequence
from typing import Any

from syntaxre.encoders.base import Encoder
from syntaxre.metrics.spans import SpanF1
from syntaxre.tasks.tagging import Tagged, TaggingTask, placed
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document
from syntaxre.text.pairs import sentence_index


class NERTask(TaggingTask):
    """Finds entities, sentence by sentence. Arguments are `TaggingTask`'s.

    Its predictions replace a document's entities, and so the relations between those.
    """

    name = "ner"

    def __init__(
        self, encoder: Encoder | dict[str, Any], labels: Sequence[str], **options: Any
    ) -> None:
        super().__init__(encoder, labels, **options)
        self.metric = SpanF1(self.labels)

    def targets(self, document: Document) -> Iterator[Tagged]:
        entities: list[list[Span]] = [[] for _ in document.sentences]
        for entity in document.entities:
            entities[sentence_index(document, entity.start)].append(entity)
        return map(Tagged, document.sentences, entities)

    def annotate(self, document: Document, answers: Sequence[tuple[Any, Any]]) -> Document:
        entities = [span for target, found in answers for span in placed(target, found)]
        return document.replace(entities=entities, relations=())
