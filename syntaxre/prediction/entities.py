"""The entities that a relation model pairs: the input's own, or another model's."""

import os
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Protocol, runtime_checkable

import syntaxre
from syntaxre.errors import InputError, InputWarning
from syntaxre.parsing import SpacyParser
from syntaxre.parsing.parsers import Parser, parse_where
from syntaxre.processing.fields import field_named
from syntaxre.storage.model_folder import CONFIG
from syntaxre.text.document import Document
from syntaxre.text.labels import label_set


@runtime_checkable
class _Tagger(Protocol):
    def predict(self, inputs: list[Document]) -> list[Document]: ...


EntitySource = _Tagger | Parser | str | os.PathLike[str]


@dataclass
class Entities:
    """Gives documents the entities to pair. Fields are `Predictor`'s, but for:

    Attributes:
        find: The `entity_finder`, if there is one.
        known_types: The types that the model was trained on; empty if it ignores types.
    """

    find: Parser | None
    known_types: Collection[str]
    replace_entities: bool
    type_map: Mapping[str, str]
    all_pairs: bool
    _named: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        if self.replace_entities and self.find is None:
            raise InputError(
                "replacing the entities needs a model to find new ones; "
                "name it with --entities (in Python, entities=)"
            )

    def __call__(self, documents: list[Document]) -> list[Document]:
        if self.replace_entities:
            documents = [d.replace(entities=(), relations=()) for d in documents]
        if self.find is None and any(d.words and not d.entities for d in documents):
            _warn(
                "some documents have no entities, and so no relations; mark them as <e1>...</e1> "
                "and <e2>...</e2>, list them, or set entities to 'parser' or to a NER model"
            )
        elif self.find is not None:
            if any(document.entities for document in documents):
                _warn(
                    "some documents keep their own entities, and the entity model does not see "
                    "them; to use only its own, give --replace-entities (replace_entities=True)"
                )
            documents = parse_where(documents, self.find, lambda document: not document.entities)
        documents = [*map(self._mapped, documents)] if self.type_map else documents
        new = {*label_set(documents, "entities")} - {*self.known_types} - self._named
        if self.known_types and new:
            self._named |= new
            _warn(
                f"the model does not know the entity types {', '.join(sorted(new))}, but only "
                f"{', '.join(sorted(self.known_types))}; rename them with --type-map FROM:TO "
                "(type_map={...})"
            )
        untyped = (s.label is None for d in documents if not d.relations for s in d.entities[1:])
        if self.known_types and any(untyped):
            _warn(
                "some entities have no type, and this model chooses its pairs by type; label them"
            )
        return [d.replace(relations=()) for d in documents] if self.all_pairs else documents

    def _mapped(self, document: Document) -> Document:
        spans = document.entities
        named = [replace(s, label=self.type_map.get(s.label or "", s.label)) for s in spans]
        return document.replace(entities=named)


def entity_finder(
    source: EntitySource | None, parser: Callable[[], Parser], device: str
) -> Parser | None:
    """``source`` as a function from documents to the same with entities."""
    if source == "parser":
        if not isinstance(pipeline := parser(), SpacyParser):
            raise InputError("only a spaCy parser finds entities; give a NER model instead")
        return _entities_only(SpacyParser(pipeline.nlp, entities=True, cache=False))
    if isinstance(source, str | os.PathLike):
        config = Path(source, CONFIG)
        version = config.exists() and (config.absolute(), config.read_bytes())
        source = _tagger(source if isinstance(source, str) else Path(source), version, device)
    return _without_relations(source) if isinstance(source, _Tagger) else source


def _without_relations(model: _Tagger) -> Parser:
    return lambda documents: [found.replace(relations=()) for found in model.predict(documents)]


@lru_cache(maxsize=1)
def _tagger(folder: str | Path, version: object, device: str) -> _Tagger:
    """Loaded once, and again only if the folder is saved anew."""
    model = syntaxre.load(folder)
    if "entities" not in field_named(model.field).fills:
        raise InputError(f"holds a {model.name} model, which finds no entities", os.fspath(folder))
    return model.to(device)


def _entities_only(parser: Parser) -> Parser:
    """``parser``, but leaving trees that documents have as they are."""
    return lambda documents: [
        found if given.heads is None else given.replace(entities=found.entities)
        for given, found in zip(documents, parser(documents), strict=True)
    ]


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=3)
