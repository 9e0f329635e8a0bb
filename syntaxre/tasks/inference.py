"""Running a task over input of any size, without a Trainer."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from typing import TYPE_CHECKING, Any

import torch
from pytorch_lightning.utilities import move_data_to_device

from syntaxre import formats
from syntaxre.data.batches import LengthBuckets
from syntaxre.data.trees import IDLE_PARSER, Parser, check_parser, chunks, parse_where
from syntaxre.encoders.base import Batch
from syntaxre.errors import InputError, InputWarning
from syntaxre.tasks.examples import Example
from syntaxre.tasks.parsers import recorded_parser
from syntaxre.text.document import Document
from syntaxre.text.schemes import scheme_mismatch

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task


def parser_of(task: Task, given: Parser | None = None) -> Parser:
    """The ``given`` parser, else the task's, which is loaded once."""
    if given is not None:
        return given
    if task.parser is None:
        task.parser = recorded_parser(task.provenance["parser"] or {"name": task.default_parser})
    return task.parser


def parsed_chunks(
    task: Task, inputs: Any, parser: Parser | None, reparse: bool | None
) -> Iterator[list[Document]]:
    """The inputs as documents with the words and trees that ``task`` needs, some at a time."""
    check_parser(parser)
    tokenizes = any(known is not None for known in (parser, task.provenance["parser"]))
    if reparse is None:
        reparse = task.encoder.needs_trees and task.provenance.get("reparse", False)

    def wanted(document: Document) -> bool:
        if document.heads is not None:
            return bool(reparse)
        return task.encoder.needs_trees or (document.provisional and tokenizes)

    warned = not task.encoder.needs_trees
    idle = parser is not None and task.encoder.needs_trees
    for chunk in chunks(as_documents(inputs)):
        parsed = parse_where(chunk, lambda some: parser_of(task, parser)(some), wanted)
        idle = idle and not any(map(wanted, chunk))
        if not warned and (mismatch := _mismatch(task, parsed)):
            warnings.warn(mismatch, InputWarning, stacklevel=3)
            warned = True
        yield parsed
    if idle:
        warnings.warn(IDLE_PARSER, InputWarning, stacklevel=3)


def annotated(
    task: Task,
    documents: Sequence[Document],
    batch_size: int,
    examples: Sequence[Example] | None = None,
) -> list[Document]:
    """The documents with the task's predictions, for all their examples unless those are given."""
    examples = task.examples(documents, "predict") if examples is None else examples
    found: list[list[Any]] = [[] for _ in examples]
    with evaluating(task):
        for indices, batch in batches(task, examples, batch_size):
            predictions = iter(task.decode(task(batch), batch))
            for i in indices:
                found[i] = [(target, next(predictions)) for target in examples[i].targets]
    answers: dict[int, list[Any]] = {}
    for example, pairs in zip(examples, found, strict=True):
        answers.setdefault(id(example.document), []).extend(pairs)
    return [task.annotate(document, answers.get(id(document), [])) for document in documents]


def evaluate(
    task: Task, inputs: Any, parser: Parser | None, reparse: bool | None, batch_size: int
) -> dict[str, Any]:
    """The report of the task's metric."""
    source = formats.stream([inputs] if isinstance(inputs, Document | Mapping) else inputs)
    task.metric.reset()
    try:
        with evaluating(task):
            for chunk in parsed_chunks(task, source, parser, reparse):
                for _, batch in batches(task, task.examples(chunk, "evaluate"), batch_size):
                    task.score(task.decode(task(batch), batch), batch)
        if not task.metric.update_called:
            raise InputError(f"the input has no gold for the {task.name} task to be scored on")
        if not task.metric.has_gold:
            message = "the input has no positive gold labels, so every score is 0"
            warnings.warn(message, InputWarning, stacklevel=3)
        # Each process has scored the whole input, so there is nothing to add up.
        task.metric._to_sync = False
        return task.metric.report()
    finally:
        task.metric._to_sync = task.metric.sync_on_compute
        task.metric.reset()


def as_documents(inputs: Any) -> Iterator[Document]:
    """A file, or one or many strings, records and documents, as documents."""
    if isinstance(inputs, os.PathLike) or hasattr(inputs, "features"):
        yield from formats.stream(inputs)
        return
    alone = isinstance(inputs, str | Document | Mapping) or not isinstance(inputs, Iterable)
    items = [inputs] if alone else inputs
    records = (Document.from_marked(item) if isinstance(item, str) else item for item in items)
    # A copy for each mention, so that a document given twice is answered twice.
    yield from map(copy, formats.stream(records))


def _mismatch(task: Task, documents: Sequence[Document]) -> str | None:
    if task.provenance.get("soft_heads") and any(d.words and not d.soft_heads for d in documents):
        return "the model was trained on soft edges, but these trees have no soft heads"
    return scheme_mismatch(task.provenance["deprels"], documents)


def batches(
    task: Task, examples: Sequence[Example], batch_size: int
) -> Iterator[tuple[list[int], Batch]]:
    """Batches on the task's device, each with the indices of its examples."""
    if batch_size < 1:
        raise InputError(f"batch_size must be 1 or more, got {batch_size}")
    for indices in LengthBuckets([example.size for example in examples], batch_size):
        batch = task.collate([examples[i] for i in indices])
        yield indices, move_data_to_device(batch, task.device)


@contextmanager
def evaluating(task: Task) -> Iterator[None]:
    """Without dropout and gradients, and afterwards as before."""
    modes = [(module, module.training) for module in task.modules()]
    task.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, training in modes:
            module.training = training
