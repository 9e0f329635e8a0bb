"""The one loop of prediction: chunks, parsing, batches by length, stages, order and faults."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from syntaxre import formats
from syntaxre.errors import InputError, InputWarning, OnFault, SkippedFaults
from syntaxre.formats.reading import Source
from syntaxre.guard import check_apart
from syntaxre.knowledge.status import StatusMarker
from syntaxre.parsing.language import check_english
from syntaxre.parsing.parsers import DEFAULT_PARSER, Parser, recorded_parser
from syntaxre.parsing.raw_text import as_raw, is_raw, parsed_without_gold
from syntaxre.parsing.spacy_parser import SpacyParser
from syntaxre.parsing.tree_source import TreeSource
from syntaxre.prediction.calibration import calibrated
from syntaxre.prediction.chunks import Inputs, as_documents, by_document, chunks
from syntaxre.prediction.comparing import EndToEnd, FactsEndToEnd, RolesEndToEnd
from syntaxre.prediction.entities import Entities, EntitySource, entity_finder
from syntaxre.prediction.mistakes import Mistakes
from syntaxre.prediction.overlap import has_spare_core, with_results
from syntaxre.prediction.sheets import (
    Sheet,
    compares_documents,
    count_batch,
    sheets_for,
    with_examples,
)
from syntaxre.processing.base import Processor
from syntaxre.processing.batch import ArrayBatch
from syntaxre.processing.examples import (
    Answer,
    Answers,
    Example,
    Purpose,
    Stage,
    by_example,
    by_length,
)
from syntaxre.processing.fields import field_named
from syntaxre.scoring.facts import FactTally
from syntaxre.scoring.spans import RoleTally
from syntaxre.scoring.tally import Report, defined_scores
from syntaxre.scoring.triples import TripleTally
from syntaxre.storage.known_texts import ORDINARY_OVERLAP, recall, text_checksum
from syntaxre.storage.model_folder import model_files
from syntaxre.storage.schema import Provenance
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document, on_enhanced_arcs
from syntaxre.text.filtering import with_min_score

_PIECES_AN_EXAMPLE = 128  # a batch of longer examples holds fewer of them


Step = Callable[[list[Document]], list[Document]]
Labelled = Source | Document | Mapping[str, Json]


class Runtime(Protocol):
    """What a `Predictor` needs of a model. A `Task` is one, and explains these members."""

    processor: Processor
    provenance: Provenance
    parser: Parser | None
    metric: Any

    @property
    def field(self) -> str: ...
    @property
    def folder(self) -> Path | None: ...
    @property
    def device(self) -> object: ...
    def predicting(self) -> AbstractContextManager[object]: ...
    def outputs(self, batch: ArrayBatch) -> tuple[Any, Any]: ...
    def decode(self, logits: Any, batch: Any) -> list[Answer]: ...
    def score(self, predictions: list[Answer], batch: Any) -> None: ...
    def scoring(self) -> AbstractContextManager[Callable[[], Report]]: ...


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
        find_predicates: For a role model, drop the input's frames and find the predicates.
            `evaluate` then misses all arguments of a predicate that it does not find.
        min_score: Leave out what scores less, but for the entities of links that stay.
        status: Mark the relations and facts that the text denies or hedges; or the `StatusMarker`
            to do it with.
        options: The processor's own: a parser's ``soft_heads``, a role model's ``rolesets``, or a
            fact model's ``aliases``.

    Examples:
        >>> predictor = Predictor(load("model"), batch_size=16)
        >>> [document] = predictor.stream(["<e1>Mia</e1> runs <e2>Zorbo</e2>."])
        >>> len(document.relations)
        1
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
        find_predicates: bool = False,
        min_score: float = 0.0,
        status: bool | StatusMarker = False,
        **options: Any,
    ) -> None:
        if batch_size < 1:
            raise InputError(f"batch_size must be 1 or more, got {batch_size}")
        self.model, self.processor = model, model.processor.with_options(**options)
        self.parser, self.reparse = TreeSource(parser).parser, reparse
        self.batch_size, self.skip_faults = batch_size, skip_faults
        self.fills = field_named(model.field).fills
        if not 0 <= min_score <= 1:
            raise InputError(f"min_score must be from 0 to 1, got {min_score}")
        self.min_score, self.marker = min_score, StatusMarker() if status is True else status
        self.find_predicates = find_predicates
        if find_predicates and "frames" not in self.fills:
            raise InputError("only a role model finds predicates; leave that option out")
        self.named = [
            own
            for own in (entities, getattr(self.parser, "name", None))
            if isinstance(own, str | os.PathLike)
        ]
        self.entities: Entities | None = None
        if self.processor.reads_entities:
            find = entity_finder(entities, self._parser, str(model.device))
            known = self.processor.known_types(self.processor.preparation.entity_types)
            self.entities = Entities(find, known, replace_entities, type_map or {}, all_pairs)
        elif entities or replace_entities or type_map or all_pairs:
            raise InputError("the options for entities and pairs are for relation models")

    def stream(self, inputs: Inputs) -> Iterator[Document]:
        """The inputs as documents with predictions, in order."""
        with SkippedFaults(self.skip_faults) as faults:
            documents = as_documents(inputs, faults.on_fault)
            for chunk in self._parsed(documents, faults.on_fault, self._raw, self._prepared):
                found = by_document(self._predicted, chunk, faults.on_fault)
                if self.min_score:
                    found = (with_min_score(document, self.min_score) for document in found)
                yield from self.marker(found) if self.marker else found

    def evaluate(self, inputs: Labelled, errors: str | os.PathLike[str] | None = None) -> Report:
        """The scores on labelled input. The mistakes go to the CSV file ``errors``, if given."""
        if self.min_score or self.marker:
            raise InputError("min_score and status are for predict and stream; leave them out")
        if errors:
            models = filter(None, [self.model.folder, *self.named])
            check_apart([errors], inputs, *map(model_files, models))
        chain, rules = self._end_to_end(), self.processor
        if self.entities and self.entities.type_map and not chain:
            raise InputError(
                "type_map renames what an entity model finds; "
                "name one with --entities (in Python, entities=)"
            )
        field = chain.field if chain else field_named(self.model.field)
        mistakes = Mistakes(field, rules.negative, rules.symmetric) if errors else None
        with SkippedFaults(self.skip_faults) as faults:
            source = [inputs] if isinstance(inputs, Document | Mapping) else inputs
            read = formats.stream(source, on_fault=faults.on_fault, as_gold=True)
            gold = map(rules.prepare_gold, map(copy, self._noting_known(read)))
            if chain:
                report = self._score_chain(chain, gold, faults.on_fault, mistakes)
            else:
                parsed = self._parsed(gold, faults.on_fault, self._labelled)
                report = self._score(parsed, faults.on_fault, mistakes)
        if report is None:
            raise InputError("the input has no gold for this model to be scored on")
        report = defined_scores(report)
        if mistakes and errors:
            mistakes.write(errors)
        return report | ({"skipped": faults.count} if faults.count else {})

    def compared(self, gold: Iterable[Document]) -> Iterator[tuple[Document, Document]]:
        """Each labelled document as a score counts it, with the model's own answers to it."""
        rules = self.processor
        for chunk in self._parsed(map(rules.prepare_gold, map(copy, gold)), None, self._labelled):
            yield from (rules.compared(*pair) for pair in self.answered(chunk, "evaluate"))

    def answered(
        self, documents: list[Document], purpose: Purpose, *, scored: bool = False
    ) -> list[tuple[Document, Answers]]:
        """Each parsed document with its ``(target, prediction)`` pairs.

        With ``scored``, the model's metric counts them too.
        """
        return self.answers(documents, self.processor.examples(documents, purpose), scored=scored)

    def answers(
        self, documents: list[Document], examples: Sequence[Example], *, scored: bool = False
    ) -> list[tuple[Document, Answers]]:
        """As `answered`, for documents whose examples are built already."""
        model, found = self.model, dict[int, Answers]()
        batches = self._batches(
            examples, least=_PIECES_AN_EXAMPLE, tight=str(model.device) == "cpu"
        )
        with model.predicting():
            for sheet in sheets_for(documents, examples, batches):
                predictions: list[Answer] = []
                if sheet.examples:
                    batch = [*sheet.examples.values()]
                    predictions = self._predictions(batch, sheet if scored else None)
                elif scored and compares_documents(model.metric, model.field):
                    count_batch(model.metric, model.field, self.processor, [], {"sheet": sheet})
                found |= {id(document): answers for document, answers in sheet.filled(predictions)}
        return [(document, found[id(document)]) for document in documents]

    def completed(self, predictions: Sequence[Answer]) -> list[Answer]:
        """A batch's predictions, with each `Stage` among them run to its end."""
        examples = [e for stage in predictions if isinstance(stage, Stage) for e in stage.examples]
        found: dict[int, Answers] = {}
        for numbers in self._batches(examples):
            batch = [examples[number] for number in numbers]
            with self.model.predicting():
                found.update(zip(numbers, by_example(batch, self._predictions(batch)), strict=True))
        answers = (found[number] for number in range(len(examples)))
        return [
            first.merge([next(answers) for _ in first.examples])
            if isinstance(first, Stage)
            else first
            for first in predictions
        ]

    def outputs(self, examples: Sequence[Example]) -> tuple[Any, Any]:
        """The model's logits for these examples, and the batch that it read."""
        return self.model.outputs(self.processor.collate(examples))

    def _predictions(self, examples: list[Example], sheet: Sheet | None = None) -> list[Answer]:
        logits, batch = self.outputs(examples)
        batch["threshold"] = self.processor.threshold
        predictions = self.completed([*self.model.decode(logits, batch)])
        if sheet:
            self.model.score(predictions, sheet.attached(batch))
        return predictions

    def _batches(self, examples: Sequence[Example], **options: Any) -> Iterator[list[int]]:
        pieces = self.batch_size * _PIECES_AN_EXAMPLE
        return by_length(examples, pieces, count_rows=self.processor.count_rows, **options)

    def _predicted(self, documents: list[Document]) -> list[Document]:
        answered = self.answered(documents, "predict")
        return [_with_sentences(self._calibrated(self.processor.annotate(*a))) for a in answered]

    def _calibrated(self, found: Document) -> Document:
        return calibrated(found, self.processor.calibration, self.fills, self.processor.negative)

    def _raw(self, documents: list[Document], parse: Step) -> list[Document]:
        """The words and trees of input, on which the annotations to be replaced have no say."""
        fine = self.processor.preparation.fine_words
        # Facts are about the entities and relations that are replaced, and would pass for found.
        gold = ["unplaced", *["facts"] * bool({"entities", "relations"} & {*self.fills})]
        gold += ["frames"] * self.find_predicates
        bare = [
            d.replace(**dict.fromkeys(gold, ())) if any(getattr(d, name) for name in gold) else d
            for d in documents
        ]
        return parse([as_raw(document, self.fills, fine=fine) for document in bare])

    def _labelled(self, documents: list[Document], parse: Step) -> list[Document]:
        """The same words and trees, with the gold on them."""
        fine = self.processor.preparation.fine_words
        return parsed_without_gold(documents, parse, self.fills, fine=fine)

    def _prepared(self, documents: list[Document]) -> list[Document]:
        documents = self.entities(documents) if self.entities else documents
        return self.processor.prepare(documents, self._parse)

    def _noting_known(self, gold: Iterable[Document]) -> Iterator[Document]:
        """The documents, and then a warning if the model was trained on many of them."""
        known, counts = recall(self.model.provenance.get("texts")) or (), Counter[bool]()
        for document in gold:
            counts[text_checksum(document.words) in known] += 1
            yield document
        if counts[True] > ORDINARY_OVERLAP * counts.total():
            message = (
                f"the model was trained on {counts[True]:,} of these {counts.total():,} texts, so "
                "its score on new ones will be lower"
            )
            warnings.warn(message, InputWarning, stacklevel=2)

    def _score(
        self, gold: Iterable[list[Document]], on_fault: OnFault | None, mistakes: Mistakes | None
    ) -> Report | None:
        processor, has_examples = self.processor, False
        with self.model.scoring() as report:
            for chunk in gold:
                documents, examples = with_examples(processor, chunk, "evaluate", on_fault)
                answered = self.answers(documents, examples, scored=True)
                has_examples |= bool(examples)
                if mistakes:
                    for wanted, found in (processor.compared(*pair) for pair in answered):
                        mistakes.add(wanted, self._calibrated(found))
            is_scored = has_examples or getattr(self.model.metric, "has_gold", False)
            return report() if is_scored else None

    def _end_to_end(self) -> EndToEnd | None:
        """How to score, if the model is to have nothing but the text."""
        rules = self.processor
        if self.find_predicates:
            return RolesEndToEnd(RoleTally(rules.labels))
        if self.entities is None or self.entities.find is None:
            return None
        if "facts" in self.fills:
            return FactsEndToEnd(FactTally(rules.labels, rules.negative, rules.symmetric))
        types = rules.preparation.entity_types
        return EndToEnd(TripleTally(rules.labels, rules.negative, types, rules.symmetric))

    def _score_chain(
        self,
        score: EndToEnd,
        gold: Iterable[Document],
        on_fault: OnFault | None,
        mistakes: Mistakes | None,
    ) -> Report | None:
        def compared(some: list[Document]) -> list[tuple[Document, Document]]:
            parsed = self._parsed(map(score.bare, some), None, self._raw, self._prepared)
            found = [document for chunk in parsed for document in self._predicted(chunk)]
            return [score.compared(*own) for own in zip(some, found, strict=True)]

        for chunk in chunks(score.merged(gold)):
            for pair in by_document(compared, chunk, on_fault):
                score.add(*pair)
                if mistakes:
                    mistakes.add(*pair)
        return score.report() if score.tally.has_gold else None

    def _parsed(
        self,
        documents: Iterable[Document],
        on_fault: OnFault | None,
        split: Callable[[list[Document], Step], list[Document]],
        then: Step = list,
    ) -> Iterator[list[Document]]:
        """Chunks with the words and trees that the model needs, each of a bounded workload."""
        training, needs_trees = self.processor.preparation, self.processor.collator.needs_trees
        reparse = needs_trees and training.reparse if self.reparse is None else self.reparse
        parses = self.parser or needs_trees or reparse or training.parser
        trees = TreeSource(self.parser or self._parse if parses else None, reparse=reparse)
        warned, is_enhanced = not needs_trees, needs_trees and training.enhanced

        def parse(some: list[Document]) -> list[Document]:
            parsed = split(some, partial(trees.parse, words_only=not needs_trees))
            return [*map(on_enhanced_arcs, parsed)] if is_enhanced else parsed

        ahead = self._parses_ahead if has_spare_core() else lambda: False
        for given, parsed in with_results(parse, chunks(documents), ahead):
            if parsed is None:
                ready = by_document(lambda some: then(parse(some)), given, on_fault)
            else:
                ready = by_document(then, parsed, on_fault)
            for chunk in chunks(ready, self.processor.workload):
                if not warned and (warning := training.mismatch(chunk)):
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
        parser = self._parser()
        assumed = self.parser is None and not self.processor.preparation.parser
        if assumed and getattr(parser, "name", None) == DEFAULT_PARSER:
            check_english(documents)
        return parser(documents)


def _with_sentences(found: Document) -> Document:
    """Raw text, with the sentences that it was read in."""
    if not is_raw(found) or found.sentence_starts is not None:
        return found
    return found.replace(sentence_starts=[sentence.start for sentence in found.sentences])


def own_parser(model: Runtime) -> Parser:
    """The parser of a model's training, which is loaded once."""
    if model.parser is None:
        record = model.processor.preparation.parser or {"name": model.processor.default_parser}
        model.parser = recorded_parser(record)
    return model.parser
