"""The one loop of prediction: chunks, parsing, batches by length, order and faults."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from copy import copy
from functools import partial
from typing import Any, Protocol

from syntaxre import formats
from syntaxre.errors import InputError, InputWarning, OnFault, SkippedFaults
from syntaxre.formats.reading import Source
from syntaxre.parsing.parsers import Parser, recorded_parser
from syntaxre.parsing.spacy_parser import SpacyParser
from syntaxre.parsing.tree_source import TreeSource, mismatch
from syntaxre.prediction.chunks import Inputs, as_documents, by_document, chunks
from syntaxre.prediction.comparing import DocumentScore
from syntaxre.prediction.entities import Entities, EntitySource, entity_finder
from syntaxre.prediction.mistakes import Mistakes
from syntaxre.prediction.overlap import has_spare_core, with_results
from syntaxre.processing.base import Processor
from syntaxre.processing.examples import Answer, Answers, Example, Purpose, Target, by_length
from syntaxre.processing.fields import field_named
from syntaxre.scoring.tally import Report
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document, with_fixed_sentences

_PIECES_AN_EXAMPLE = 128  # a batch of longer examples holds fewer of them

Step = Callable[[list[Document]], list[Document]]
Labelled = Source | Document | Mapping[str, Json]


class Runtime(Protocol):
    """What a `Predictor` needs of a model. A `Task` is one, and explains these members."""

    processor: Processor
    provenance: dict[str, Json]
    parser: Parser | None
    metric: Any

    @property
    def field(self) -> str: ...
    @property
    def device(self) -> object: ...
    def answer(self, examples: Sequence[Example], *, scored: bool = ...) -> list[Answer]: ...
    def scoring(self) -> AbstractContextManager[Callable[[], Report | None]]: ...


class Predictor:
    """Runs a model over input of any size, in bounded memory. It needs no torch.

    Its keywords are the options of a model's ``predict``, ``stream`` and ``evaluate``.

    Args:
        model: A `Task` or an `ExportedModel`. Its processor makes the examples and writes the
            answers, and the model itself only answers batches.
        parser: For input without trees; by default the parser of training.
        reparse: Replace the input's own trees too; by default as in training.
        batch_size: Examples in a batch; fewer if they have over 128 pieces.
        skip_faults: Leave bad records out, each with a warning. A callable gets each `InputError`
            in place of the warning. Otherwise the first is raised, after the results before it.
        entities: For a relation model, what finds the entities of documents that have none: an
            entity model or its folder, ``"parser"`` for the spaCy pipeline, or a callable on
            documents. `evaluate` then scores the chain from end to end, as extraction is scored.
        replace_entities: Use ``entities`` for all documents, and drop their own annotations.
        type_map: New names for entity types, such as ``{"PERSON": "Peop"}``.
        all_pairs: Classify all candidates, even where a document lists its pairs.
        options: The processor's own, such as a parser's ``soft_heads``.
    """

    def __init__(
        self,
        model: Runtime,
        *,
        parser: Parser | None = None,
        reparse: bool | None = None,
        batch_size: int = 64,
        skip_faults: bool | OnFault = False,
        entities: EntitySource | None = None,
        replace_entities: bool = False,
        type_map: Mapping[str, str] | None = None,
        all_pairs: bool = False,
        **options: Any,
    ) -> None:
        if batch_size < 1:
            raise InputError(f"batch_size must be 1 or more, got {batch_size}")
        self.model, self.processor = model, model.processor.with_options(**options)
        self.parser, self.reparse = TreeSource(parser).parser, reparse
        self.batch_size, self.skip_faults = batch_size, skip_faults
        self.entities: Entities | None = None
        if self.processor.reads_entities:
            find = entity_finder(entities, self._parser, str(model.device))
            known = self.processor.known_types(model.provenance.get("entity_types", ()))
            self.entities = Entities(find, known, replace_entities, type_map or {}, all_pairs)
        elif entities or replace_entities or type_map or all_pairs:
            raise InputError("the options for entities and pairs are for relation models")

    def stream(self, inputs: Inputs) -> Iterator[Document]:
        """The inputs as documents with predictions, in order."""
        with SkippedFaults(self.skip_faults) as faults:
            documents = as_documents(inputs, faults.on_fault)
            for chunk in self._parsed(documents, faults.on_fault, self._prepared):
                yield from by_document(self._predicted, chunk, faults.on_fault)

    def evaluate(self, inputs: Labelled, errors: str | os.PathLike[str] | None = None) -> Report:
        """The scores on labelled input. The mistakes go to the CSV file ``errors``, if given."""
        chained = self.entities is not None and self.entities.find is not None
        if self.entities and self.entities.type_map and not chained:
            raise InputError("type_map renames what an entity model finds; name one as entities")
        field, rules = field_named("triples" if chained else self.model.field), self.processor
        mistakes = Mistakes(field, rules.negative, rules.symmetric) if errors else None
        with SkippedFaults(self.skip_faults) as faults:
            source = [inputs] if isinstance(inputs, Document | Mapping) else inputs
            gold = map(copy, formats.stream(source, on_fault=faults.on_fault))
            by_documents = chained or self.model.metric is None
            score = self._score_documents if by_documents else self._score_batches
            report = score(self._parsed(gold, faults.on_fault), faults.on_fault, mistakes)
        if report is None:
            raise InputError("the input has no gold for this model to be scored on")
        if "labels" in report and not any(row["gold"] for row in report["labels"].values()):
            message = "the input has no positive gold labels, so every score is 0"
            warnings.warn(message, InputWarning, stacklevel=3)
        if mistakes and errors:
            mistakes.write(errors)
        return report | ({"skipped": faults.count} if faults.count else {})

    def answered(
        self,
        documents: list[Document],
        purpose: Purpose,
        *,
        scored: bool = False,
        on_fault: OnFault | None = None,
    ) -> list[tuple[Document, Answers]]:
        """Each parsed document with its ``(target, prediction)`` pairs."""

        def with_examples(some: list[Document]) -> list[tuple[Document, list[Example]]]:
            own: dict[int, list[Example]] = {id(document): [] for document in some}
            for example in self.processor.examples(some, purpose):
                own[id(example.document)].append(example)
            return [(document, own[id(document)]) for document in some]

        kept = [*by_document(with_examples, documents, on_fault)]
        examples = [example for _, own in kept for example in own]
        found: dict[int, list[tuple[Target, Answer]]] = {}
        for indices in by_length(
            examples, self.batch_size * _PIECES_AN_EXAMPLE, _PIECES_AN_EXAMPLE
        ):
            batch = [examples[i] for i in indices]
            predictions = self.model.answer(batch, scored=scored)
            if len(predictions) != (wanted := sum(len(example.targets) for example in batch)):
                raise InputError(f"decode gave {len(predictions)} predictions for {wanted} targets")
            remaining = iter(predictions)
            found |= {id(e): [(target, next(remaining)) for target in e.targets] for e in batch}
        return [(d, [pair for example in own for pair in found[id(example)]]) for d, own in kept]

    def _predicted(self, documents: list[Document]) -> list[Document]:
        return [self.processor.annotate(*own) for own in self.answered(documents, "predict")]

    def _prepared(self, documents: list[Document]) -> list[Document]:
        documents = self.entities(documents) if self.entities else documents
        return self.processor.prepare(documents, self._parse)

    def _score_batches(
        self, gold: Iterable[list[Document]], on_fault: OnFault | None, mistakes: Mistakes | None
    ) -> Report | None:
        """By the model's own metric."""
        with self.model.scoring() as report:
            for chunk in gold:
                answered = self.answered(chunk, "evaluate", scored=True, on_fault=on_fault)
                for document, answers in answered:
                    if mistakes:
                        mistakes.add(*self.processor.compared(document, answers))
            return report()

    def _score_documents(
        self, gold: Iterable[list[Document]], on_fault: OnFault | None, mistakes: Mistakes | None
    ) -> Report | None:
        """For a chain of two models, and for an export whose metric was code of the user's."""
        chained = self.entities is not None and self.entities.find is not None
        types = self.model.provenance.get("entity_types", ())
        score = DocumentScore(self.processor, None if chained else self.model.field, types)

        def compared(some: list[Document]) -> list[tuple[Document, Document]]:
            if not chained:
                return [self.processor.compared(*own) for own in self.answered(some, "evaluate")]
            # With their words fixed, the gold's spans and the predicted ones count the same.
            bare = [with_fixed_sentences(d).replace(entities=(), relations=()) for d in some]
            return [*zip(some, self._predicted(self._prepared(bare)), strict=True)]

        for chunk in gold:
            for pair in by_document(compared, chunk, on_fault):
                score.add(*pair)
                if mistakes:
                    mistakes.add(*pair)
        return score.report()

    def _parsed(
        self, documents: Iterable[Document], on_fault: OnFault | None, then: Step = list
    ) -> Iterator[list[Document]]:
        """Chunks with the words and trees that the model needs, each of a bounded workload."""
        provenance, needs_trees = self.model.provenance, self.processor.collator.needs_trees
        reparse = self.reparse
        if reparse is None:
            reparse = needs_trees and provenance.get("reparse", False)
        parses = self.parser or needs_trees or reparse or provenance["parser"]
        trees = TreeSource(self.parser or self._parse if parses else None, reparse=bool(reparse))
        parse, warned = partial(trees.parse, words_only=not needs_trees), not needs_trees
        ahead = self._parses_ahead if has_spare_core() else lambda: False
        for given, parsed in with_results(parse, chunks(documents), ahead):
            if parsed is None:
                ready = by_document(lambda some: then(parse(some)), given, on_fault)
            else:
                ready = by_document(then, parsed, on_fault)
            for chunk in chunks(ready, self.processor.workload):
                if not warned and (warning := mismatch(provenance, chunk)):
                    warnings.warn(warning, InputWarning, stacklevel=3)
                    warned = True
                yield chunk
        if needs_trees and self.parser is not None:
            trees.report_if_idle()

    def _parses_ahead(self) -> bool:
        """Only our own spaCy pipelines are known to be safe in a second thread."""
        parser = self.parser or self.model.parser
        return type(parser) is SpacyParser and parser._given is None

    def _parser(self) -> Parser:
        return self.parser or own_parser(self.model)

    def _parse(self, documents: list[Document]) -> Sequence[Document]:
        return self._parser()(documents)


def own_parser(model: Runtime) -> Parser:
    """The parser of a model's training, which is loaded once."""
    if model.parser is None:
        record = model.provenance["parser"] or {"name": model.processor.default_parser}
        model.parser = recorded_parser(record)
    return model.parser
