"""Predicting relations between entities that the input or another model gives."""

import os
from collections.abc import Iterator, Mapping
from typing import cast

from syntaxre.errors import InputError, OnFault, SkippedFaults
from syntaxre.parsing.parsers import Parser
from syntaxre.prediction.chunks import Inputs, by_document
from syntaxre.prediction.entities import Entities, EntitySource, entity_finder
from syntaxre.prediction.model import Labelled, Model, labelled
from syntaxre.processing.relation import RelationProcessor
from syntaxre.scoring.tally import Report
from syntaxre.scoring.triples import Facts, TripleTally
from syntaxre.text.document import Document, with_fixed_sentences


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
        before = self._entities(entities, parser, replace_entities, type_map, all_pairs)
        return self._stream(inputs, parser, reparse, batch_size, skip_faults, before)

    def evaluate(
        self,
        inputs: Labelled,
        *,
        parser: Parser | None = None,
        reparse: bool | None = None,
        batch_size: int = 64,
        skip_faults: bool | OnFault = False,
        errors: str | os.PathLike[str] | None = None,
        entities: EntitySource | None = None,
        type_map: Mapping[str, str] | None = None,
    ) -> Report:
        """Like `Task.evaluate`.

        Args:
            entities: Find the entities with this, as for `stream`, and score the chain from end
                to end as an `ExtractionTask` is scored.
            type_map: New names for the types that it finds.
        """
        if entities is None:
            if type_map:
                raise InputError(
                    "type_map renames what an entity model finds; name one as entities"
                )
            return super().evaluate(
                inputs,
                parser=parser,
                reparse=reparse,
                batch_size=batch_size,
                skip_faults=skip_faults,
                errors=errors,
            )
        finder, mistakes = (
            self._entities(entities, parser, True, type_map),
            self._mistakes("triples"),
        )
        processor = cast(RelationProcessor, self.processor)
        types = self.provenance.get("entity_types", ())
        tally = TripleTally(processor.labels, processor.negative, types, processor.rules.symmetric)
        with SkippedFaults(skip_faults) as faults:
            predictor = self._predictor(parser, reparse, batch_size, faults)

            def chained(golds: list[Document]) -> list[tuple[Document, Document]]:
                # With their words fixed, the gold's spans and the predicted ones count the same.
                found = finder([with_fixed_sentences(gold) for gold in golds])
                return [
                    *zip(
                        golds,
                        predictor.annotated(found, self.examples(found, "predict")),
                        strict=True,
                    )
                ]

            for chunk in predictor.parsed(labelled(inputs, faults.on_fault)):
                for gold, predicted in by_document(chained, chunk, faults.on_fault):
                    tally.update([Facts.of(predicted)], [Facts.of(gold)])
                    if errors:
                        mistakes.add(gold, predicted)
        if not tally.has_gold:
            raise InputError("the input has no gold relations to score the chain on")
        if errors:
            mistakes.write(errors)
        return tally.report() | ({"skipped": faults.count} if faults.count else {})

    def _entities(
        self,
        source: EntitySource | None,
        parser: Parser | None,
        replace: bool,
        type_map: Mapping[str, str] | None,
        all_pairs: bool = False,
    ) -> Entities:
        find = entity_finder(source, lambda: parser or self.own_parser(), str(self.device))
        known = cast(RelationProcessor, self.processor).known_types(self.provenance)
        return Entities(find, known, replace, type_map or {}, all_pairs)
