"""What a task finds in the test documents, and what it should find, item by item."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from syntaxre.metrics.counts import CountingF1
from syntaxre.prediction.predictor import Predictor
from syntaxre.processing.fields import FIELDS
from syntaxre.processing.relation import RelationProcessor
from syntaxre.processing.tagging import TaggingProcessor
from syntaxre.study.plan.items import Item, Items
from syntaxre.tasks.base import Task
from syntaxre.text.document import Document


class Found(NamedTuple):
    items: Items
    metric: str
    f1: float


def counts_its_own(task: Task) -> bool:
    """Whether items are read off the task's metric, so that a study cannot count differently.

    If not, they are those of its field, before and after it annotates a document.
    """
    placing = isinstance(task.processor, RelationProcessor | TaggingProcessor)
    return placing and isinstance(task.metric, CountingF1)


def found_items(task: Task, documents: Sequence[Document], batch_size: int) -> Found:
    """The task's predictions, and their score."""
    if counts_its_own(task):
        items = _counted(task, documents, batch_size, predict=True)
        report = task.metric.report()
        return Found(items, report["metric"], report["f1"])
    examples = task.examples(documents, "evaluate")
    items = _in_field(task, Predictor(task, batch_size=batch_size).annotated(documents, examples))
    gold = _in_field(task, documents)
    return Found(
        items, CountingF1.name, 200 * (items & gold).total() / max((items + gold).total(), 1)
    )


def gold_items(task: Task, documents: Sequence[Document], batch_size: int) -> Items:
    """The right answers, also those that the task cannot reach."""
    if counts_its_own(task):
        return _counted(task, documents, batch_size, predict=False)
    return _in_field(task, documents)


def _in_field(task: Task, documents: Sequence[Document]) -> Items:
    uncounted = None, getattr(task, "negative", None), getattr(task.metric, "negative", None)
    return Counter(
        Item(number, place, str(label))
        for number, document in enumerate(documents)
        for place, label in FIELDS[task.field].items(document)
        if label not in uncounted
    )


def _counted(task: Task, documents: Sequence[Document], batch_size: int, *, predict: bool) -> Items:
    numbers = {id(document): number for number, document in enumerate(documents)}
    examples, processor = task.examples(documents, "evaluate"), task.processor
    assert isinstance(processor, RelationProcessor | TaggingProcessor)
    items: Items = Counter()
    task.metric.reset()
    for indices in Predictor(task, batch_size=batch_size).batches(examples):
        batch = [examples[i] for i in indices]
        targets = [(example.document, target) for example in batch for target in example.targets]
        if predict:
            task.answer(batch, scored=True)
        else:
            task.score([()] * len(targets), task.collate(batch))
        for label, (row, identity) in task.metric.latest[0 if predict else 1].elements():
            document, target = targets[row]
            items[Item(numbers[id(document)], *processor.item(target, label, identity))] += 1
    return items
