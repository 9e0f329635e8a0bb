"""From the answers of batches back to whole documents, and from those to a score."""

from collections.abc import Iterable, Sequence
from typing import Any

from syntaxre.errors import OnFault
from syntaxre.prediction.chunks import by_document
from syntaxre.processing.base import Processor
from syntaxre.processing.examples import Answer, Answers, Example, Purpose, by_example
from syntaxre.scoring.tally import Tally
from syntaxre.text.document import Document


def with_examples(
    processor: Processor, documents: list[Document], purpose: Purpose, on_fault: OnFault | None
) -> tuple[list[Document], list[Example]]:
    """The documents that the processor accepts, and their examples."""
    parts = [*by_document(lambda d: [(d, processor.examples(d, purpose))], documents, on_fault)]
    return [d for kept, _ in parts for d in kept], [e for _, found in parts for e in found]


class Sheet:
    """A batch's examples, and the documents that are fully answered once those are.

    Attributes:
        examples: By their numbers among the examples of all batches.
        answers: By the same numbers. The sheets of all batches share them.
        completed: Each such document, with the numbers of all its examples.
        gold: The batch's own, to tell if a subclass has put another in its place.
    """

    def __init__(self, examples: dict[int, Example], answers: dict[int, Answers]) -> None:
        self.examples, self.answers = examples, answers
        self.completed: list[tuple[Document, list[int]]] = []
        self.gold: object = None

    def attached(self, batch: Any) -> Any:
        """The batch of its examples, with this sheet in it."""
        self.gold = batch.get("gold")
        return batch | {"sheet": self}

    def filled(self, predictions: Sequence[Answer]) -> list[tuple[Document, Answers]]:
        """The completed documents with their answers. The earlier sheets must have been filled."""
        answers = by_example([*self.examples.values()], predictions)
        self.answers.update(zip(self.examples, answers, strict=True))
        return [
            (document, [answer for number in numbers for answer in self.answers[number]])
            for document, numbers in self.completed
        ]


def sheets_for(
    documents: Sequence[Document], examples: Sequence[Example], batches: Iterable[Iterable[int]]
) -> list[Sheet]:
    """A sheet for each batch, and at least one. A document without examples is on the last."""
    answers: dict[int, Answers] = {}
    sheets = [Sheet({i: examples[i] for i in batch}, answers) for batch in [*batches] or [()]]
    places = {number: place for place, sheet in enumerate(sheets) for number in sheet.examples}
    numbers: dict[int, list[int]] = {id(document): [] for document in documents}
    for number, example in enumerate(examples):
        numbers[id(example.document)].append(number)
    for document in documents:
        last = max(map(places.__getitem__, numbers[id(document)]), default=-1)
        sheets[last].completed.append((document, numbers[id(document)]))
    return sheets


def compares_documents(metric: object, field: str) -> bool:
    """Whether a metric is one of ours, and for what the task fills."""
    return isinstance(metric, Tally) and metric.field == field


def count_batch(
    metric: Any, field: str, processor: Processor, predictions: list[Answer], batch: Any
) -> None:
    """Add the documents that a batch completes. If it knows no documents, or has other gold
    than theirs, or the metric takes none, add its targets one by one.
    """
    is_whole = "sheet" in batch and batch["sheet"].gold is batch.get("gold")
    if is_whole and compares_documents(metric, field):
        compared = [processor.compared(*done) for done in batch["sheet"].filled(predictions)]
        metric.compare([found for _, found in compared], [gold for gold, _ in compared])
    else:
        metric.update(*processor.to_score(predictions, batch["gold"]))
