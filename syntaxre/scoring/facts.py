"""Counting the facts of documents."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from syntaxre.scoring.tally import Item, Tally, check_paired, counted, scores
from syntaxre.text.annotations import Fact
from syntaxre.text.concepts import claim_of, concepts_in, share_a_sentence
from syntaxre.text.document import Document

_PARTS = ("within", "across", "pair")


class FactTally(Tally):
    """The rules of `FactF1`."""

    name, field, kind = "fact-f1", "facts", "facts"

    def __init__(
        self,
        labels: Iterable[str] = (),
        negative: str | None = None,
        symmetric: Collection[str] = (),
        **options: object,
    ) -> None:
        super().__init__((label for label in labels if label != negative), **options)
        self.negative, self.symmetric = negative, [*symmetric]
        self._start("part_counts", len(_PARTS), 3)

    def update(self, predicted: Sequence[Iterable[Fact]], gold: Sequence[Document]) -> None:
        """Add the predicted facts of each gold document."""
        check_paired(predicted, gold)
        for facts, document in zip(predicted, gold, strict=True):
            concepts = concepts_in(document)
            found, wanted = (
                {claim_of(fact, self.symmetric) for fact in own if fact.label != self.negative}
                for own in (facts, document.facts)
            )
            self.count(*([(claim[2], claim) for claim in own] for own in (found, wanted)))
            sides: list[set[Item]] = [
                {(_PARTS[not share_a_sentence(concepts, *claim[:2])], claim) for claim in own}
                | {("pair", claim[:2]) for claim in own}
                for own in (found, wanted)
            ]
            self._add("part_counts", counted(*sides, labels=_PARTS))

    def _rows(self, predicted: Sequence[Document], gold: Sequence[Document]) -> tuple[Any, Any]:
        return [document.facts for document in predicted], gold

    def _figures(self) -> dict[str, np.ndarray]:
        parts = zip(_PARTS, self._total("part_counts"), strict=True)
        return super()._figures() | {f"{name}_f1": scores(row)[2] for name, row in parts if row[2]}
