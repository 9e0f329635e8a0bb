"""Counting entities and semantic roles."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from syntaxre.scoring.tally import Item, Tally, aligned, check_paired
from syntaxre.text.annotations import Span
from syntaxre.text.bio import role_arguments
from syntaxre.text.document import Document


class SpanTally(Tally):
    """The rules of `SpanF1`."""

    name, field, kind = "span-f1", "entities", "entities"

    def update(self, predicted: Sequence[Iterable[Span]], gold: Sequence[Iterable[Span]]) -> None:
        """Add the spans of each sentence, or of each predicate."""
        check_paired(predicted, gold)
        self.count(self._items(predicted), self._items(gold))

    def units(self, spans: Iterable[Span]) -> Iterable[tuple[str, Hashable]]:
        """The label and the extent of each thing that is right or wrong as a whole."""
        return {(str(span.label), (span.start, span.end)) for span in spans}

    def _items(self, rows: Sequence[Iterable[Span]]) -> list[Item]:
        return [
            (label, (row, extent))
            for row, spans in enumerate(rows)
            for label, extent in self.units(spans)
        ]


class RoleTally(SpanTally):
    """The rules of `RoleF1`."""

    name, field, kind = "role-f1", "frames", "roles"

    def __init__(self, labels: Iterable[str] = (), **options: object) -> None:
        super().__init__((label.removeprefix("C-") for label in labels), **options)

    def units(self, spans: Iterable[Span]) -> Iterable[tuple[str, Hashable]]:
        return role_units(spans)

    def _rows(self, predicted: Sequence[Document], gold: Sequence[Document]) -> tuple[Any, Any]:
        return aligned(*super()._rows(predicted, gold))

    def _row(self, document: Document) -> dict[tuple[int, int], Sequence[Span]]:
        """The arguments by predicate, and by the number of its frame, as it may have several."""
        arguments, seen = {}, Counter[int]()
        for frame in document.frames:
            seen[frame.predicate] += 1
            arguments[frame.predicate, seen[frame.predicate]] = frame.arguments
        return arguments


def role_units(spans: Iterable[Span]) -> list[tuple[str, tuple[tuple[int, int], ...]]]:
    """A predicate's arguments but ``V``, each with the bounds of its parts."""
    return [(role, tuple((s.start, s.end) for s in parts)) for role, parts in role_arguments(spans)]
