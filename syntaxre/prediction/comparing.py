"""A score from whole documents, where a model's own metric cannot give one."""

from collections.abc import Iterable

from syntaxre.prediction.mistakes import Mistakes
from syntaxre.processing.base import Processor
from syntaxre.processing.fields import field_named
from syntaxre.scoring.tally import Report, Tally
from syntaxre.scoring.triples import Facts, TripleTally
from syntaxre.text.document import Document


class DocumentScore:
    """Micro-F1 over the items of ``field``; without one, the three scores of extraction."""

    def __init__(
        self, processor: Processor, field: str | None, entity_types: Iterable[str]
    ) -> None:
        self.field = field and field_named(field)
        self.rules = negative, symmetric = processor.negative, processor.symmetric
        self.items = Tally(label for label in processor.labels if label != negative)
        self.triples = TripleTally(processor.labels, negative, entity_types, symmetric)

    def _add(self, gold: Document, predicted: Document) -> None:
        if not self.field:
            self.triples.count_unplaced([gold])
            self.triples.update([Facts.of(predicted)], [Facts.of(gold)])
            return
        sides = (self.field.counted(document, *self.rules) for document in (predicted, gold))
        self.items.count(*([(label, at) for at, label in side.elements()] for side in sides))

    def of(
        self, pairs: Iterable[tuple[Document, Document]], mistakes: Mistakes | None
    ) -> Report | None:
        """The score of gold documents, each with its prediction; None if there is no gold."""
        for pair in pairs:
            self._add(*pair)
            if mistakes:
                mistakes.add(*pair)
        tally = self.items if self.field else self.triples
        return tally.report() if tally.has_gold else None
