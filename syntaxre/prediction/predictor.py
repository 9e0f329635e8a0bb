"""The one loop of prediction: chunks, parsing, batches by length, order and faults."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Protocol

from syntaxre.errors import InputError, InputWarning, OnFault
from syntaxre.parsing.parsers import Parser
from syntaxre.parsing.spacy_parser import SpacyParser
from syntaxre.parsing.tree_source import TreeSource, mismatch
from syntaxre.prediction.chunks import Inputs, as_documents, by_document, chunks
from syntaxre.prediction.overlap import has_spare_core, with_results
from syntaxre.processing.base import Processor
from syntaxre.processing.examples import Answer, Answers, Example, Purpose, Target
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

_PIECES_AN_EXAMPLE = 128  # a batch of longer examples holds fewer of them

Step = Callable[[list[Document]], list[Document]]


class Runtime(Protocol):
    """What a `Predictor` needs of a model. A `Task` is one, and explains these members."""

    provenance: dict[str, Json]

    @property
    def processor(self) -> Processor: ...
    def own_parser(self) -> Parser: ...
    def prepare(self, documents: list[Document], parser: Parser | None) -> list[Document]: ...
    def examples(self, documents: Iterable[Document], purpose: Purpose) -> list[Example]: ...
    def answer(self, examples: Sequence[Example], *, scored: bool = ...) -> list[Answer]: ...
    def annotate(self, document: Document, answers: Answers) -> Document: ...


class Predictor:
    """Runs a model over input of any size, in bounded memory. It needs no torch.

    Args:
        model: A `Task`, or anything with its ``processor``, ``provenance``, ``own_parser``,
            ``prepare``, ``examples``, ``answer`` and ``annotate``.
        parser: For input without trees; by default the parser of training.
        reparse: Replace the input's own trees too; by default as in training.
        batch_size: Examples in a batch; fewer if they have over 128 pieces.
        on_fault: Called with the `InputError` of each bad document, which is then left out.
            Without it, the first is raised, after the results before it.
    """

    def __init__(
        self,
        model: Runtime,
        *,
        parser: Parser | None = None,
        reparse: bool | None = None,
        batch_size: int = 64,
        on_fault: OnFault | None = None,
    ) -> None:
        if batch_size < 1:
            raise InputError(f"batch_size must be 1 or more, got {batch_size}")
        self.model, self.parser, self.reparse = model, TreeSource(parser).parser, reparse
        self.batch_size, self.on_fault = batch_size, on_fault

    def stream(
        self,
        inputs: Inputs,
        before: Step = list,
        retarget: Callable[[list[Example]], list[Example]] = list,
    ) -> Iterator[Document]:
        """The inputs with predictions, in order.

        Args:
            inputs: As for `Task.stream`.
            before: Changes the parsed documents.
            retarget: Changes their examples.
        """

        def annotated(documents: list[Document]) -> list[Document]:
            return self.annotated(documents, retarget(self.model.examples(documents, "predict")))

        def prepared(documents: list[Document]) -> list[Document]:
            return self.model.prepare(before(documents), self.parser)

        for chunk in self.parsed(as_documents(inputs, self.on_fault), prepared):
            yield from by_document(annotated, chunk, self.on_fault)

    def parsed(self, documents: Iterable[Document], then: Step = list) -> Iterator[list[Document]]:
        """Chunks with the words and trees that the model needs, each of a bounded workload."""
        provenance, processor = self.model.provenance, self.model.processor
        needs_trees, reparse = processor.collator.needs_trees, self.reparse
        if reparse is None:
            reparse = needs_trees and provenance.get("reparse", False)
        parser = self.parser
        if parser is None and (needs_trees or reparse or provenance["parser"]):
            parser = self._parse_as_in_training
        trees, warned = TreeSource(parser, reparse=bool(reparse)), not needs_trees
        parse = partial(trees.parse, words_only=not needs_trees)
        ahead = self._parses_ahead if has_spare_core() else lambda: False
        for given, parsed in with_results(parse, chunks(documents), ahead):
            if parsed is None:
                ready = by_document(lambda some: then(parse(some)), given, self.on_fault)
            else:
                ready = by_document(then, parsed, self.on_fault)
            for chunk in chunks(ready, processor.workload):
                if not warned and (warning := mismatch(provenance, chunk)):
                    warnings.warn(warning, InputWarning, stacklevel=3)
                    warned = True
                yield chunk
        if needs_trees and self.parser is not None:
            trees.report_if_idle()

    def batches(self, examples: Sequence[Example]) -> Iterator[list[int]]:
        """Each batch's indices. The longest come first, so memory runs out at once or never."""
        order, start = sorted(range(len(examples)), key=lambda i: -examples[i].size), 0
        while start < len(order):
            longest = max(examples[order[start]].size, _PIECES_AN_EXAMPLE)
            count = max(self.batch_size * _PIECES_AN_EXAMPLE // longest, 1)
            yield order[start : start + count]
            start += count

    def annotated(
        self, documents: Sequence[Document], examples: Sequence[Example]
    ) -> list[Document]:
        """The documents with the model's answers to these examples of theirs."""
        answers = self.answers(examples)
        return [self.model.annotate(d, answers.get(id(d), [])) for d in documents]

    def answers(self, examples: Sequence[Example], **options: bool) -> dict[int, Answers]:
        """The ``(target, prediction)`` pairs by the ``id`` of their document, in order."""
        found: list[list[tuple[Target, Answer]]] = [[] for _ in examples]
        for indices in self.batches(examples):
            predictions = iter(self.model.answer([examples[i] for i in indices], **options))
            for i in indices:
                found[i] = [(target, next(predictions)) for target in examples[i].targets]
        answers: dict[int, list[tuple[Target, Answer]]] = {}
        for example, pairs in zip(examples, found, strict=True):
            answers.setdefault(id(example.document), []).extend(pairs)
        return {**answers}

    def _parses_ahead(self) -> bool:
        """Only our own spaCy pipelines are known to be safe in a second thread."""
        parser = self.parser or getattr(self.model, "parser", None)
        return type(parser) is SpacyParser and parser._given is None

    def _parse_as_in_training(self, documents: list[Document]) -> Sequence[Document]:
        return self.model.own_parser()(documents)
