"""Metrics for entities and semantic roles."""

from collections.abc import Hashable, Iterable, Sequence

from syntaxre.metrics.counts import CountingF1, Item
from syntaxre.text.annotations import Span


class SpanF1(CountingF1):
    """Micro-F1 over spans whose label and both ends match."""

    name = "span-f1"

    def update(self, predicted: Sequence[Iterable[Span]], gold: Sequence[Iterable[Span]]) -> None:
        """Add the spans of each sentence, or of each predicate."""
        if len(predicted) != len(gold):
            raise ValueError(f"got {len(predicted)} predictions for {len(gold)} gold answers")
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


class RoleF1(SpanF1):
    """The argument score of CoNLL-2005.

    ``V`` is left out. A ``C-X`` span continues the last ``X`` before it, and the argument must
    match whole; with no ``X`` before it, it counts as ``X``. ``R-X`` is a role of its own.
    """

    name = "role-f1"

    def __init__(self, labels: Iterable[str] = (), **options: object) -> None:
        super().__init__((label.removeprefix("C-") for label in labels), **options)

    def units(self, spans: Iterable[Span]) -> Iterable[tuple[str, Hashable]]:
        arguments: list[tuple[str, list[tuple[int, int]]]] = []
        latest: dict[str, list[tuple[int, int]]] = {}
        for span in sorted(spans, key=lambda span: span.start):
            role = str(span.label).removeprefix("C-")
            if role == span.label or role not in latest:
                latest[role] = []
                arguments.append((role, latest[role]))
            latest[role].append((span.start, span.end))
        return [(role, tuple(parts)) for role, parts in arguments if role != "V"]
