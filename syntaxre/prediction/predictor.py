"""The one loop of prediction: chunks, parsing, batches by length, order and faults."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, Protocol, cast

from syntaxre import formats
from syntaxre.errors import InputError, InputWarning, OnFault, SkippedFaults
from syntaxre.formats.reading import Source
from syntaxre.guard import check_apart
from syntaxre.parsing.language import check_english
from syntaxre.parsing.parsers import DEFAULT_PARSER, Parser, recorded_parser
from syntaxre.parsing.raw_text import as_raw, is_raw, parsed_without_gold
from syntaxre.parsing.spacy_parser import SpacyParser
from syntaxre.parsing.tree_source import TreeSource, mismatch
from syntaxre.prediction.calibration import calibrated
from syntaxre.prediction.chunks import Inputs, as_documents, by_document, chunks
from syntaxre.prediction.comparing import DocumentScore, EndToEnd, FactsEndToEnd, RolesEndToEnd
from syntaxre.prediction.entities import Entities, EntitySource, entity_finder
from syntaxre.prediction.mistakes import Mistakes
from syntaxre.prediction.overlap import has_spare_core, with_results
from syntaxre.processing.base import Processor
from syntaxre.processing.examples import Answer, Answers, Example, Purpose, Target, by_length
from syntaxre.processing.fields import field_named
from syntaxre.scoring.tally import Report, count_unplaced
from syntaxre.storage.model_folder import model_files
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document, on_enhanced_arcs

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
    def folder(self) -> Path | None: ...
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
        find_predicates: For a role model, drop the input's frames and find the predicates.
            `evaluate` then misses all arguments of a predicate that it does not find.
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
        **options: Any,
    ) -> None:
        if batch_size < 1:
            raise InputError(f"batch_size must be 1 or more, got {batch_size}")
        self.model, self.processor = model, model.processor.with_options(**options)
        self.parser, self.reparse = TreeSource(parser).parser, reparse
        self.batch_size, self.skip_faults = batch_size, skip_faults
        self.fills = field_named(model.field).fills
        self.find_predicates = find_predicates
        if find_predicates and "frames" not in self.fills:
            raise InputError("find_predicates is for role models; leave it out")
        self.named = [
            own
            for own in (entities, getattr(self.parser, "name", None))
            if isinstance(own, str | os.PathLike)
        ]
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
            for chunk in self._parsed(documents, faults.on_fault, self._raw, self._prepared):
                yield from by_document(self._predicted, chunk, faults.on_fault)

    def evaluate(self, inputs: Labelled, errors: str | os.PathLike[str] | None = None) -> Report:
        """The scores on labelled input. The mistakes go to the CSV file ``errors``, if given."""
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
            gold = map(rules.prepare_gold, map(copy, read))
            if chain:
                report = self._score_chain(chain, gold, faults.on_fault, mistakes)
            else:
                score = self._score_items if self.model.metric is None else self._score_batches
                parsed = self._parsed(gold, faults.on_fault, self._labelled)
                report = score(parsed, faults.on_fault, mistakes)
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
        pieces, on_cpu = self.batch_size * _PIECES_AN_EXAMPLE, str(self.model.device) == "cpu"
        rows = self.processor.count_rows
        for indices in by_length(
            examples, pieces, _PIECES_AN_EXAMPLE, tight=on_cpu, count_rows=rows
        ):
            batch = [examples[i] for i in indices]
            predictions = self.model.answer(batch, scored=scored)
            if len(predictions) != (wanted := sum(len(example.targets) for example in batch)):
                raise InputError(f"decode gave {len(predictions)} predictions for {wanted} targets")
            remaining = iter(predictions)
            found |= {id(e): [(target, next(remaining)) for target in e.targets] for e in batch}
        return [(d, [pair for example in own for pair in found[id(example)]]) for d, own in kept]

    def _predicted(self, documents: list[Document]) -> list[Document]:
        found = (self.processor.annotate(*own) for own in self.answered(documents, "predict"))
        return [_with_sentences(self._calibrated(document)) for document in found]

    def _compared(self, document: Document, answers: Answers) -> tuple[Document, Document]:
        gold, found = self.processor.compared(document, answers)
        return gold, self._calibrated(found)

    def _calibrated(self, found: Document) -> Document:
        curves = self.model.provenance.get("calibration")
        return calibrated(found, curves, self.fills, self.processor.negative)

    def _raw(self, documents: list[Document], parse: Step) -> list[Document]:
        """The words and trees of input, on which the annotations to be replaced have no say."""
        fine = self.model.provenance.get("fine_words", False)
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
        fine = self.model.provenance.get("fine_words", False)
        return parsed_without_gold(documents, parse, self.fills, fine=fine)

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
                kept = [document for document, _ in answered]
                count_unplaced(self.model.metric, kept)
                for own in answered if mistakes else ():
                    cast(Mistakes, mistakes).add(*self._compared(*own))
            return report()

    def _score_items(
        self, gold: Iterable[list[Document]], on_fault: OnFault | None, mistakes: Mistakes | None
    ) -> Report | None:
        """For an export whose metric was code of the user's."""
        answered = (own for c in gold for own in self.answered(c, "evaluate", on_fault=on_fault))
        score = DocumentScore(self.processor, self.model.field)
        return score.of((self._compared(*own) for own in answered), mistakes)

    def _end_to_end(self) -> EndToEnd | None:
        """How to score, if the model is to have nothing but the text."""
        if self.find_predicates:
            return RolesEndToEnd(self.processor)
        if self.entities is None or self.entities.find is None:
            return None
        if "facts" in self.fills:
            return FactsEndToEnd(self.processor)
        return EndToEnd(self.processor, self.model.provenance.get("entity_types", ()))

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

        gold = score.merged(gold)
        pairs = (pair for chunk in chunks(gold) for pair in by_document(compared, chunk, on_fault))
        return score.of(pairs, mistakes)

    def _parsed(
        self,
        documents: Iterable[Document],
        on_fault: OnFault | None,
        split: Callable[[list[Document], Step], list[Document]],
        then: Step = list,
    ) -> Iterator[list[Document]]:
        """Chunks with the words and trees that the model needs, each of a bounded workload."""
        provenance, needs_trees = self.model.provenance, self.processor.collator.needs_trees
        reparse = self.reparse
        if reparse is None:
            reparse = needs_trees and provenance.get("reparse", False)
        parses = self.parser or needs_trees or reparse or provenance["parser"]
        trees = TreeSource(self.parser or self._parse if parses else None, reparse=bool(reparse))
        warned, is_enhanced = not needs_trees, needs_trees and provenance.get("enhanced")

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
        parser = self._parser()
        assumed = self.parser is None and not self.model.provenance["parser"]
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
        record = model.provenance["parser"] or {"name": model.processor.default_parser}
        model.parser = recorded_parser(record)
    return model.parser
