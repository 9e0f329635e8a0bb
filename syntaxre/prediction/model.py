"""What a task and its export both offer: predicting and scoring."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from copy import copy
from typing import TYPE_CHECKING, Any, ClassVar

from syntaxre import formats
from syntaxre.decoding.thresholds import EVEN, handicap
from syntaxre.errors import InputError, InputWarning, OnFault, SkippedFaults
from syntaxre.formats.reading import Source
from syntaxre.parsing.parsers import DEFAULT_PARSER, Parser, recorded_parser
from syntaxre.prediction.chunks import Inputs, by_document
from syntaxre.prediction.mistakes import Mistakes
from syntaxre.prediction.predictor import Predictor, Step
from syntaxre.processing.base import Processor
from syntaxre.processing.examples import Answer, Answers, Example, Purpose
from syntaxre.scoring.tally import Report
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document
from syntaxre.text.pairs import PairRules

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

    @property
    def decision_threshold(self) -> float:
        """What ``p / (p + p_negative)`` must pass for a label to be given. At 0.5 the likeliest
        answer wins; lower finds more, and higher is more often right. Scores stay as they are.
        """
        return getattr(self.processor, "threshold", EVEN)

    @decision_threshold.setter
    def decision_threshold(self, threshold: float) -> None:
        self._set_threshold(threshold)
        if "threshold" in (saved := getattr(self, "hparams", {})):
            saved["threshold"] = threshold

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
        errors: str | os.PathLike[str] | None = None,
    ) -> Report:
        """The scores on a labelled file or documents, from 0 to 100, with those of each label.

        If bad records were left out, ``skipped`` is their number.

        Args:
            errors: A CSV file to write the misses and false alarms to, the most confident first.

        Other options are `stream`'s.
        """
        mistakes = self._mistakes(self.field) if errors else None
        with self._scoring(), SkippedFaults(skip_faults) as faults:
            predictor = self._predictor(parser, reparse, batch_size, faults)
            for chunk in predictor.parsed(labelled(inputs, faults.on_fault)):
                found = by_document(lambda d: self.examples(d, "evaluate"), chunk, faults.on_fault)
                answers = predictor.answers(examples := [*found], scored=True)
                if mistakes:
                    for gold in {id(e.document): e.document for e in examples}.values():
                        mistakes.add(gold, self.annotate(gold, _proposed(answers[id(gold)])))
            if (report := self._scores()) is None:
                raise InputError(f"the input has no gold for the {self.name} task to be scored on")
            if not getattr(self.metric, "has_gold", True):
                message = "the input has no positive gold labels, so every score is 0"
                warnings.warn(message, InputWarning, stacklevel=2)
            if mistakes and errors:
                mistakes.write(errors)
            return report | ({"skipped": faults.count} if faults.count else {})

    def _set_threshold(self, threshold: float) -> None:
        has_negative = getattr(self.processor, "negative", "") is not None
        if handicap(threshold) and not (has_negative and hasattr(self.processor, "threshold")):
            raise InputError(f"this {self.name} model has no negative class, and so no threshold")
        vars(self.processor)["threshold"] = threshold

    def _mistakes(self, field: str) -> Mistakes:
        rules = getattr(self.processor, "rules", PairRules())
        return Mistakes(field, getattr(self.processor, "negative", None), rules.symmetric)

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


def labelled(inputs: Labelled, on_fault: OnFault | None) -> Iterator[Document]:
    """A copy of each document, so that one which is given twice is answered twice."""
    source = [inputs] if isinstance(inputs, Document | Mapping) else inputs
    return map(copy, formats.stream(source, on_fault=on_fault))


def _proposed(answers: Answers) -> Answers:
    """Without the gold pairs that were no candidates, which are only there to be missed."""
    return [(target, answer) for target, answer in answers if getattr(target, "proposed", True)]
