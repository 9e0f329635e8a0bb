"""The end-to-end scores of entities and relations."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from syntaxre.scoring.tally import (
    UNSEEN,
    Item,
    Report,
    Tally,
    by_label,
    check_paired,
    counted,
    scores,
)
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document
from syntaxre.text.labels import unplaced_labels

Mention = tuple[int, int, str | None]  # a start, an end and a type


def mention(span: Span) -> Mention:
    return span.start, span.end, span.label


def ends_of(triple: tuple[Mention, str, Mention], symmetric: Collection[str]) -> list[Mention]:
    """The head and the tail; for a symmetric label, in the order of the text."""
    head, label, tail = triple
    if label in symmetric:
        return sorted((head, tail), key=lambda end: (*end[:2], str(end[2])))
    return [head, tail]


class Facts(NamedTuple):
    """The entities of a text, and its ``(head, label, tail)``."""

    entities: Sequence[Mention] = ()
    triples: Sequence[tuple[Mention, str, Mention]] = ()

    @classmethod
    def of(cls, document: Document) -> "Facts":
        found = [*map(mention, document.entities)]
        return cls(
            found, [(found[r.head], str(r.label), found[r.tail]) for r in document.relations]
        )


class TripleTally(Tally):
    """The rules of `ExtractionF1`."""

    name, field, kind = "extraction-f1", "triples", "relations"

    def __init__(
        self,
        labels: Iterable[str] = (),
        negative: str | None = None,
        entity_types: Iterable[str] = (),
        symmetric: Collection[str] = (),
        **options: object,
    ) -> None:
        super().__init__((label for label in labels if label != negative), **options)
        self.negative, self.symmetric = negative, [*symmetric]
        self.entity_types = [*dict.fromkeys(entity_types)]
        self._start("entity_counts", len(self.entity_types) + 1, 3)
        self._start("relation_counts", len(self.labels), 3)

    def update(self, predicted: Sequence[Facts], gold: Sequence[Facts]) -> None:
        """Add the `Facts` of each sentence or document."""
        check_paired(predicted, gold)
        self.count(*(self._triples(rows, 3) for rows in (predicted, gold)))
        untyped = (self._triples(rows, 2) for rows in (predicted, gold))
        self._add("relation_counts", counted(*untyped, labels=self.labels))
        entities = (
            {(str(e[2]), (row, e)) for row, facts in enumerate(rows) for e in facts.entities}
            for rows in (predicted, gold)
        )
        self._add("entity_counts", counted(*entities, labels=[*self.entity_types, UNSEEN]))

    def _row(self, document: Document) -> Facts:
        return Facts.of(document)

    def _count_unplaced(self, documents: Sequence[Document]) -> None:
        super()._count_unplaced(documents)
        self._miss("relation_counts", self.labels, unplaced_labels(documents, "relations"))
        types = [*self.entity_types, UNSEEN]
        self._miss("entity_counts", types, unplaced_labels(documents, "entities"))

    def report(self) -> Report:
        """Rel+ as ``f1`` and ``labels``; Ent and Rel under ``entity_`` and ``relation_``."""
        result = self.compute()
        return super().report() | {
            "entity_labels": by_label([*self.entity_types, UNSEEN], result["entity_counts"]),
            "relation_labels": by_label(self.labels, result["relation_counts"]),
        }

    def _figures(self) -> dict[str, np.ndarray]:
        figures = super()._figures()
        for kind in ("entity", "relation"):
            counts = figures[f"{kind}_counts"] = self._total(f"{kind}_counts")
            figures[f"{kind}_f1"] = scores(counts.sum(0))[2]
        return figures

    def _triples(self, rows: Sequence[Facts], parts: int) -> set[Item]:
        """Each once, with the first ``parts`` of its mentions."""
        return {
            (triple[1], (row, tuple(end[:parts] for end in ends_of(triple, self.symmetric))))
            for row, facts in enumerate(rows)
            for triple in facts.triples
            if triple[1] != self.negative
        }
