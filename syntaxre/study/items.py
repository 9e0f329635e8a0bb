"""What a model found and what it should have found, item by item."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from syntaxre.tasks import inference
from syntaxre.tasks.base import Task
from syntaxre.text.document import Document
from syntaxre.text.pairs import Pair


class Item(NamedTuple):
    """One thing that the task's metric counts.

    Attributes:
        document: The number of the test document.
        place: A relation's two entities by index, an entity's start and end, or an argument's
            predicate and then the start and end of each of its parts.
        label: What it is.
    """

    document: int
    place: tuple[int, ...]
    label: str


Items = Counter[Item]


def found_items(
    task: Task, documents: Sequence[Document], batch_size: int
) -> tuple[Items, dict[str, Any]]:
    """The task's predictions, and its metric's report on them."""
    return _items(task, documents, batch_size, predict=True)


def gold_items(task: Task, documents: Sequence[Document], batch_size: int) -> Items:
    """The right answers, also those that the task cannot reach."""
    return _items(task, documents, batch_size, predict=False)[0]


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


def _items(
    task: Task, documents: Sequence[Document], batch_size: int, *, predict: bool
) -> tuple[Items, dict[str, Any]]:
    """Read off the task's own metric, so that a study cannot count differently."""
    numbers = {id(document): number for number, document in enumerate(documents)}
    examples = task.examples(documents, "evaluate")
    items: Items = Counter()
    task.metric.reset()
    with inference.evaluating(task):
        for indices, batch in inference.batches(task, examples, batch_size):
            targets = [(examples[i].document, t) for i in indices for t in examples[i].targets]
            task.score(task.decode(task(batch), batch) if predict else [()] * len(targets), batch)
            for label, (row, identity) in task.metric.latest[0 if predict else 1].elements():
                document, target = targets[row]
                items[_item(numbers[id(document)], target, label, identity)] += 1
    return items, task.metric.report()


def _item(document: int, target: Any, label: str, identity: Any) -> Item:
    if isinstance(target, Pair):
        return Item(document, (target.head, target.tail), identity)
    shift = target.sentence.start
    if target.predicate is None:
        return Item(document, tuple(shift + edge for edge in identity), label)
    edges = (shift + edge for part in identity for edge in part)
    return Item(document, (target.predicate, *edges), label)
