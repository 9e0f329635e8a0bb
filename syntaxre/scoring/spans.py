"""Counting entities and semantic roles."""

from collections.abc import Hashable, Iterable, Sequence

from syntaxre.scoring.tally import Item, Tally, check_paired
from syntaxre.text.annotations import Span


class SpanTally(Tally):
    """The rules of `SpanF1`."""

    name = "span-f1"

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

    name = "role-f1"

    def __init__(self, labels: Iterable[str] = (), **options: object) -> None:
        super().__init__((label.removeprefix("C-") for label in labels), **options)

    def units(self, spans: Iterable[Span]) -> Iterable[tuple[str, Hashable]]:
        return role_units(spans)


def role_units(spans: Iterable[Span]) -> list[tuple[str, tuple[tuple[int, int], ...]]]:
    """A predicate's arguments but ``V``, each with its parts, as CoNLL-2005 counts them."""
    arguments: list[tuple[str, list[tuple[int, int]]]] = []
    latest: dict[str, list[tuple[int, int]]] = {}
    for span in sorted(spans, key=lambda span: span.start):
        role = str(span.label).removeprefix("C-")
        if role == span.label or role not in latest:
            latest[role] = []
            arguments.append((role, latest[role]))
        latest[role].append((span.start, span.end))
    return [(role, tuple(parts)) for role, parts in arguments if role != "V"]
