"""What every processor shares."""

from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

import numpy as np

from syntaxre.errors import InputError
from syntaxre.parsing.parsers import Parser
from syntaxre.processing.batch import IGNORED, ArrayBatch
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Answer, Answers, Example, Purpose
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document

Run = Callable[[ArrayBatch], Sequence[np.ndarray]]  # an export's graph


class Processor:
    """A task's way from documents to arrays, and from answers back. It needs no torch.

    Subclasses write `examples`, `collate` and `annotate`.

    Args:
        collator: That of the task's encoder.
        labels: The task's labels.

    Attributes:
        collator: Makes the encoder's part of a batch.
        labels: The labels in the order of the logits.
        graph: The pruning that its batches have, for pictures.
    """

    graph = "full"
    settings: ClassVar[Sequence[str]] = ()  # the further arguments that an export rebuilds it from

    def __init__(self, collator: Collator, labels: list[str]) -> None:
        self.collator, self.labels = collator, labels

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        """What there is to ``train`` on, ``evaluate`` or ``predict`` in the documents."""
        raise NotImplementedError

    def collate(self, examples: Sequence[Example]) -> ArrayBatch:
        """The collator's batch, with what the head needs and the ``gold`` of each target."""
        raise NotImplementedError

    def annotate(self, document: Document, answers: Answers) -> Document:
        """The document with its ``(target, prediction)`` pairs filled in."""
        raise NotImplementedError

    def prepare(self, documents: list[Document], parser: Parser) -> list[Document]:
        """Parsed documents as `examples` needs them for prediction."""
        return documents

    def decode(self, batch: ArrayBatch, run: Run) -> list[Answer]:
        """A prediction for each target, from an export. Only the built-in ones have this."""
        raise NotImplementedError

    def trial(self, documents: list[Document]) -> ArrayBatch:
        """A batch that has every input of the model, for an export to trace and to check."""
        return self.collate(self.examples(documents, "predict"))

    def to_score(self, predictions: list[Answer], gold: list[Answer]) -> tuple[Answer, Answer]:
        """A batch's predictions and ``gold`` as the task's metric takes them."""
        return predictions, gold

    def workload(self, document: Document) -> int:
        """About how many examples a document gives, so that prediction can bound its memory."""
        return 1

    def check_known(self, labels: Iterable[str | None], document: Document) -> None:
        """Raise for a training label that the head has no output for."""
        for label in labels:
            if label not in self.labels:
                problem = f"the task lacks the label {label!r}; build it with this data's labels"
                raise InputError(problem, document.where)

    def piece_counts(self, document: Document, context: Span) -> list[int]:
        """The number of pieces of each word in ``context``."""
        return self.collator.aligner.sizes(document.words[context.start : context.end])

    def label_ids(self, labels: Iterable[str | None]) -> list[int]:
        """Each label's place among the logits; for an unknown one -100, which losses skip."""
        ids = {label: i for i, label in enumerate(self.labels)}
        return [IGNORED if label is None else ids.get(str(label), IGNORED) for label in labels]
