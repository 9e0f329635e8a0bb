"""What every processor shares."""

from collections.abc import Iterable, Sequence

from syntaxre.errors import InputError
from syntaxre.parsing.parsers import Parser
from syntaxre.processing.batch import IGNORED, ArrayBatch
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Answers, Example, Purpose
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document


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
        ids: dict[str | None, int] = {label: i for i, label in enumerate(self.labels)}
        return [ids.get(label, IGNORED) for label in labels]
