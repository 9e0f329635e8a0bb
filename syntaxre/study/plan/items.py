"""What a model found and what it should have found, item by item."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Item(NamedTuple):
    """One thing that the task's metric counts.

    Attributes:
        document: The number of the test document.
        place: Where it is in there; see `syntaxre.processing.fields`. Unplaced gold has none.
        label: What it is.
    """

    document: int
    place: tuple[int, ...]
    label: str


Items = Counter[Item]


def to_record(items: Items) -> dict[str, list[list[int]]]:
    """``{label: [[document, *place], ...]}``."""
    record: dict[str, list[list[int]]] = {}
    for document, place, label in sorted(items.elements()):
        record.setdefault(label, []).append([document, *place])
    return dict(sorted(record.items()))


def from_record(record: dict[str, Iterable[Sequence[int]]]) -> Items:
    return Counter(
        Item(row[0], tuple(row[1:]), label) for label, rows in record.items() for row in rows
    )
