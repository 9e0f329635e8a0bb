"""What a task and its export both offer: predicting and scoring."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, ClassVar

from syntaxre import formats
from syntaxre.errors import InputError, InputWarning, OnFault, SkippedFaults
from syntaxre.formats.reading import Source
from syntaxre.parsing.parsers import DEFAULT_PARSER, Parser, recorded_parser
from syntaxre.prediction.chunks import Inputs, by_document
from syntaxre.prediction.predictor import Predictor, Step
from syntaxre.processing.base import Processor
from syntaxre.processing.examples import Answer, Answers, Example, Purpose
from syntaxre.scoring.tally import Report
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

Labelled = Source | Document | Mapping[str, Json]


class Model:
    """Subclasses have a ``processor``, and write `answer`."""

    name: ClassVar[str]
    field: ClassVar[str] = "label"
    default_parser: ClassVar[str] = DEFAULT_PARSER
    stream_options: ClassVar[Sequence[str]] = ()
    provenance: dict[str, Json]
    parser: Parser | None
    metric: Any

    if TYPE_CHECKING:

        @property
        def processor(self) -> Processor: ...
        @property
        def device(self) -> object: ...

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        """What there is to ``train`` on, ``evaluate`` or ``predict`` in the documents."""
        return self.processor.examples(documents, purpose)

    def annotate(self, document: Document, answers: Answers) -> Document:
        """The document with its ``(target, prediction)`` pairs filled in."""
        return self.processor.annotate(document, answers)

    def prepare(self, documents: list[Document], parser: Parser | None) -> list[Document]:
        """Parsed documents as `examples` needs them for prediction."""
        return self.processor.prepare(documents, parser or (lambda some: self.own_parser()(some)))

    def answer(self, examples: Sequence[Example], *, scored: bool = False) -> list[Answer]:
        """The predictions for one batch's targets; if ``scored``, the metric counts them too."""
        raise NotImplementedError

    def own_parser(self) -> Parser:
        """The parser for raw text, which is loaded once."""
        if self.parser is None:
            record = self.provenance["parser"] or {"name": self.default_parser}
            self.parser = recorded_parser(record)
        return self.parser

    def predict(self, inputs: Inputs, **options: Any) -> list[Document]:
        """The inputs as documents with predictions, in order. Options are `stream`'s."""
        return list(self.stream(inputs, **options))

    def stream(
        self,
        inputs: Inputs,
        *,
        parser: Parser | None = None,
        reparse: bool | None = None,
        batch_size: int = 64,
        skip_faults: bool | OnFault = False,
    ) -> Iterator[Document]:
        """Like `predict`, but lazily, so that memory does not grow with the input.

        Args:
            inputs: Raw or marked strings, documents or JSON records; or the `Path` of a file.
            parser: For input without trees; by default the parser of training.
            reparse: Replace the input's own trees too; by default as in training.
            batch_size: Examples in a batch.
            skip_faults: Leave bad records out, each with a warning, instead of raising. A callable
                gets each `InputError` in place of the warning.
        """
        return self._stream(inputs, parser, reparse, batch_size, skip_faults)

    def evaluate(
        self,
        inputs: Labelled,
        *,
        parser: Parser | None = None,
        reparse: bool | None = None,
        batch_size: int = 64,
        skip_faults: bool | OnFault = False,
    ) -> Report:
        """The scores on a labelled file or documents, from 0 to 100, with those of each label.

        Options are `stream`'s. If bad records were left out, ``skipped`` is their number.
        """
        source = [inputs] if isinstance(inputs, Document | Mapping) else inputs
        with self._scoring(), SkippedFaults(skip_faults) as faults:
            predictor = self._predictor(parser, reparse, batch_size, faults)
            for chunk in predictor.parsed(formats.stream(source, on_fault=faults.on_fault)):
                found = by_document(lambda d: self.examples(d, "evaluate"), chunk, faults.on_fault)
                examples = [*found]
                for indices in predictor.batches(examples):
                    self.answer([examples[i] for i in indices], scored=True)
            if (report := self._scores()) is None:
                raise InputError(f"the input has no gold for the {self.name} task to be scored on")
            if not getattr(self.metric, "has_gold", True):
                message = "the input has no positive gold labels, so every score is 0"
                warnings.warn(message, InputWarning, stacklevel=2)
            return report | ({"skipped": faults.count} if faults.count else {})

    def _stream(
        self,
        inputs: Inputs,
        parser: Parser | None,
        reparse: bool | None,
        batch_size: int,
        skip_faults: bool | OnFault,
        before: Step = list,
        retarget: Callable[[list[Example]], list[Example]] = list,
    ) -> Iterator[Document]:
        with SkippedFaults(skip_faults) as faults:
            predictor = self._predictor(parser, reparse, batch_size, faults)
            yield from predictor.stream(inputs, before, retarget)

    def _predictor(
        self, parser: Parser | None, reparse: bool | None, batch_size: int, faults: SkippedFaults
    ) -> Predictor:
        return Predictor(
            self, parser=parser, reparse=reparse, batch_size=batch_size, on_fault=faults.on_fault
        )

    def _scoring(self) -> AbstractContextManager[None]:
        """An empty metric, for this caller alone."""
        raise NotImplementedError

    def _scores(self) -> Report | None:
        """What the metric has counted; None if it got no batch."""
        raise NotImplementedError
