"""From text to entities and relations."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, cast

import numpy as np
from pytorch_lightning.utilities import move_data_to_device
from torch import Tensor

from syntaxre.data.base import DataModule
from syntaxre.data.modules import ExtractionDataModule
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch, as_array, as_tensors
from syntaxre.errors import InputError
from syntaxre.metrics.counts import ExtractionF1
from syntaxre.nn.pooling import stitched
from syntaxre.nn.spans import SpanClassifier, summed_loss
from syntaxre.processing.batch import ArrayBatch
from syntaxre.processing.extraction import Extracted, ExtractionProcessor
from syntaxre.processing.markings import Marking
from syntaxre.tasks.relation import PairTask
from syntaxre.text.annotations import Json

_OF_LISTED_PAIRS = ("pairs", "sentence_gap", "encode_once", "metric")


class ExtractionTask(PairTask):
    """Finds the entities of each sentence, and then the relations among them, with one encoder.

    Logits are those of the spans, as for ``NERTask(spans=True)``. `decode` makes a second
    pass for the relations among the entities that it has found. So does `loss` for the gold ones,
    unless their markers are packed into the first.
    Predictions replace a document's entities and relations.

    Args:
        labels: The relations' labels, such as ``data.labels``.
        entity_types: The entities' labels, such as ``data.entity_types``.
        max_width: The most words in an entity.
        nested: Let entities nest and overlap. If false, the likelier of two is kept.
        marking: As for `RelationTask`.

    Other arguments are `RelationTask`'s, but for ``pairs``, ``sentence_gap``, ``encode_once`` and
    ``metric``. The ``threshold`` is that of the relations.
    """

    name = "extraction"
    field = "triples"
    data_module = ExtractionDataModule
    default_model = "plain"

    def __init__(
        self,
        encoder: Encoder | Description,
        labels: Sequence[str],
        *,
        entity_types: Sequence[str] = (),
        max_width: int = 10,
        nested: bool = True,
        marking: str | Marking = "packed",
        **options: Any,
    ) -> None:
        if isinstance(entity_types, str) or not entity_types:
            raise InputError("extraction needs entity_types; label the entities of the data")
        if given := [name for name in _OF_LISTED_PAIRS if options.get(name)]:
            raise InputError(f"extraction pairs all entities of a sentence; leave {given[0]} out")
        super().__init__(encoder, labels, entity_types=entity_types, marking=marking, **options)
        pairs = self._processor
        settled: dict[str, Any] = {
            part.name: getattr(pairs, part.name) for part in fields(cast(Any, pairs))
        }
        spans: dict[str, Any] = {
            "entity_types": [*entity_types],
            "max_width": max_width,
            "nested": nested,
        }
        self.processor = processor = ExtractionProcessor(**settled | spans)
        self.spans = SpanClassifier(self.encoder.dim, len(entity_types), processor.spans.max_width)
        self.metric = ExtractionF1(
            self.labels, self.negative, entity_types, sorted(self.rules.symmetric)
        )

    @classmethod
    def options_from(cls, data: DataModule, given: Mapping[str, Json]) -> dict[str, Json]:
        found = cast(ExtractionDataModule, data)
        own = {"entity_types": found.entity_types, **found.span_options()}
        return super().options_from(data, given) | {k: given.get(k, v) for k, v in own.items()}

    def forward(self, batch: TensorBatch) -> Tensor:
        words, pieces = self.encoder(batch)
        if "pair_rows" in batch:
            batch["pair_logits"] = self._classified(words, pieces, batch)
        batch["states"] = stitched(words, batch["stitch"])
        return self.spans(self.dropout(batch["states"]))

    def pair_logits(self, pairs: TensorBatch) -> Tensor:
        """``[pairs, labels]``, for a batch as a `RelationTask` has it."""
        return super().forward(pairs)

    def loss(self, logits: Tensor, batch: TensorBatch) -> Tensor:
        """Every span and every pair weighs the same, and the sum is divided by the sentences."""
        # With no pair, one that counts for nothing keeps several processes' gradients in step.
        pairs = batch.get("pairs") or self._here(self._extractor.idle_pair(batch["sentences"][0]))
        count = len(pairs["labels"]) * ("pairs" in batch)
        found = batch["pair_logits"] if "pair_logits" in batch else self.pair_logits(pairs)
        relations = count * super().loss(found, pairs)
        return (summed_loss(logits, batch["labels"]) + relations) / len(logits)

    def decode(self, logits: Tensor, batch: TensorBatch) -> list[Extracted]:  # type: ignore[override]
        """Each sentence's entities and relations."""
        # Choosing a threshold decodes the same logits many times, and so the same pairs.
        if "decoded" not in batch or batch["decoded"][0] is not logits:
            batch["decoded"] = logits, {}
        known = batch["decoded"][1]

        def second_pass(pairs: ArrayBatch) -> np.ndarray:
            key = tuple(part.tobytes() for part in pairs.values() if isinstance(part, np.ndarray))
            if key not in known:
                known[key] = as_array(self.pair_logits(self._here(pairs)))
            return known[key]

        return self._extractor.extracted(as_array(logits), batch["sentences"], second_pass)

    def _pairs_by_default(self) -> str:
        return "all"

    def _readout(self, batch: TensorBatch) -> tuple[Tensor, ...]:
        words, pieces = self.encoder(batch)
        return self.spans(stitched(words, batch["stitch"])), self._classified(words, pieces, batch)

    def _here(self, batch: ArrayBatch) -> TensorBatch:
        return move_data_to_device(as_tensors(batch), self.device)

    @property
    def _extractor(self) -> ExtractionProcessor:
        return cast(ExtractionProcessor, self.processor)
