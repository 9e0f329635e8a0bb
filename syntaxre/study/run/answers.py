"""What a task finds in the test documents, and what it should find, item by item."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from syntaxre.metrics.counts import CountingF1
from syntaxre.prediction.predictor import Predictor
from syntaxre.processing.fields import field_named
from syntaxre.scoring.relations import SemEvalTally
from syntaxre.scoring.tally import Tally
from syntaxre.study.plan.items import Item, Items
from syntaxre.tasks.base import Task
from syntaxre.text.document import Document
from syntaxre.text.labels import unplaced_labels


class Found(NamedTuple):
    items: Items
    metric: str
    f1: float


def found_items(task: Task, documents: Sequence[Document]) -> Found:
    """The task's predictions, and their score: micro-F1, unless its metric is SemEval's."""
    answered = Predictor(task).answered([*documents], "evaluate")
    compared = [task.processor.compared(*own) for own in answered]
    gold, found = gold_items(task, documents), _items(task, (own for _, own in compared))
    is_macro = isinstance(task.metric, SemEvalTally)
    tally = SemEvalTally(task.labels) if is_macro else Tally()
    group = SemEvalTally.group if is_macro else str
    tally.count(*([(group(item.label), item) for item in own.elements()] for own in (found, gold)))
    name = task.metric.name if isinstance(task.metric, CountingF1) else tally.name
    return Found(found, name, tally.report()["f1"])


def gold_items(task: Task, documents: Sequence[Document]) -> Items:
    """The right answers, also those that the task cannot reach."""
    kind, negative = getattr(task.metric, "kind", ""), task.processor.negative
    unplaced = Counter(
        Item(number, (), str(label))
        for number, document in enumerate(documents)
        for label in unplaced_labels([document], kind)
        if label != negative
    )
    return _items(task, map(task.processor.counted_gold, documents)) + unplaced


def _items(task: Task, documents: Iterable[Document]) -> Items:
    field, processor = field_named(task.field), task.processor
    negative = processor.negative or getattr(task.metric, "negative", None)
    return Counter(
        Item(number, place, label)
        for number, document in enumerate(documents)
        for place, label in field.counted(document, negative, processor.symmetric).elements()
    )
