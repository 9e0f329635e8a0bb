"""Predicting relations between entities that the input or another model gives."""

from collections.abc import Iterator, Mapping
from typing import cast

from syntaxre.errors import OnFault
from syntaxre.parsing.parsers import Parser
from syntaxre.prediction.chunks import Inputs
from syntaxre.prediction.entities import Entities, EntitySource, entity_finder
from syntaxre.prediction.model import Model
from syntaxre.processing.relation import RelationProcessor
from syntaxre.text.document import Document


class RelationModel(Model):
    """What a `RelationTask` and its export share."""

    name = "relation"
    field = "relations"
    stream_options = ("entities", "replace_entities", "type_map", "all_pairs")

    def stream(
        self,
        inputs: Inputs,
        *,
        parser: Parser | None = None,
        reparse: bool | None = None,
        batch_size: int = 64,
        skip_faults: bool | OnFault = False,
        entities: EntitySource | None = None,
        replace_entities: bool = False,
        type_map: Mapping[str, str] | None = None,
        all_pairs: bool = False,
    ) -> Iterator[Document]:
        """Like `Task.stream`. A document's listed pairs are classified, or else all candidates.

        Listed pairs come back in order whatever their label; candidates only if related.

        Args:
            entities: Finds the entities of documents that have none: a `NERTask`, its folder,
                ``"parser"`` for those of the spaCy pipeline, or a callable on documents.
            replace_entities: Use ``entities`` for all documents, and drop their own annotations
                of entities and relations. An end-to-end score needs this.
            type_map: New names for entity types, such as ``{"PERSON": "Peop"}``.
            all_pairs: Ignore the listed pairs.
        """
        find = entity_finder(entities, lambda: parser or self.own_parser(), str(self.device))
        known = cast(RelationProcessor, self.processor).known_types(self.provenance)
        before = Entities(find, known, replace_entities, type_map or {}, all_pairs)
        return self._stream(inputs, parser, reparse, batch_size, skip_faults, before)
