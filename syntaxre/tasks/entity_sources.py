"""Where a relation model gets the entities that its input lacks."""

import os
import warnings
from collections.abc import Callable

from syntaxre.errors import InputError, InputWarning
from syntaxre.parsing import SpacyParser
from syntaxre.parsing.parsers import Parser, parse_where
from syntaxre.parsing.tree_source import TreeSource
from syntaxre.tasks.base import Task
from syntaxre.tasks.ner import NERTask
from syntaxre.text.document import Document

EntitySource = Task | Parser | str | os.PathLike[str]


def entity_finder(
    task: Task, source: EntitySource | None, parser: Parser | None
) -> Callable[[list[Document]], list[Document]]:
    """A function that gives the documents without entities those of ``source``."""
    if source is None:
        return _as_given
    if source == "parser":
        pipeline = TreeSource(parser).parser or task.own_parser()
        if not isinstance(pipeline, SpacyParser):
            raise InputError("only a spaCy parser finds entities; give a NER model instead")
        source = _entities_only(SpacyParser(pipeline.nlp, entities=True, cache=False))
    elif isinstance(source, str | os.PathLike):
        source = NERTask.from_pretrained(source).to(task.device)
    find = source.predict if isinstance(source, Task) else source
    return lambda documents: parse_where(documents, find, lambda d: not d.entities)


def _entities_only(parser: Parser) -> Parser:
    """``parser``, but leaving trees that documents have as they are."""
    return lambda documents: [
        found if given.heads is None else given.replace(entities=found.entities)
        for given, found in zip(documents, parser(documents), strict=True)
    ]


def _as_given(documents: list[Document]) -> list[Document]:
    if any(document.words and not document.entities for document in documents):
        warnings.warn(
            "some documents have no entities, and so no relations; mark them as <e1>...</e1> and "
            "<e2>...</e2>, list them, or set entities to 'parser' or to a NER model",
            InputWarning,
            stacklevel=2,
        )
    return documents
