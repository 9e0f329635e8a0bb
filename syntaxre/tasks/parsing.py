"""Dependency parsing."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from syntaxre.data.base import DataModule
from syntaxre.data.modules import ParsingDataModule
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch, as_array
from syntaxre.errors import InputError
from syntaxre.metrics.counts import AttachmentScore
from syntaxre.nn.biaffine import ArcScores, Biaffine
from syntaxre.overriding import Forwarded
from syntaxre.prediction.trees import ParsingModel
from syntaxre.processing.parsing import Parsed, ParsingProcessor
from syntaxre.tasks.base import Task
from syntaxre.tasks.tree_loss import tree_loss
from syntaxre.text.annotations import Json


class ParsingTask(ParsingModel, Task):
    """A biaffine parser (Dozat and Manning 2017) that gives each sentence one tree.

    Logits are the `ArcScores` and, with ``pos_tags``, ``[sentences, words, tags]``.

    Args:
        encoder: One that needs no trees, such as ``WordEncoder(backbone)``.
        labels: The dependency labels, such as ``data.labels``.
        pos_tags: Parts of speech to predict as well, such as ``data.pos_tags``. Role labelling
            finds its predicates by them.

    Other arguments are `Task`'s.
    """

    data_module = ParsingDataModule
    monitor = "las"
    default_model = "plain"
    pos_tags = Forwarded[list[str]]("_processor")

    def __init__(
        self,
        encoder: Encoder | Description,
        labels: Sequence[str],
        *,
        pos_tags: Sequence[str] = (),
        **options: Any,
    ) -> None:
        super().__init__(encoder, labels, **options)
        if self.encoder.needs_trees:
            raise InputError(
                "a parser cannot read the trees that it is to find; use the plain model"
            )
        self.processor = ParsingProcessor(self.encoder.collator, self.labels, pos_tags)
        self.scorer = Biaffine(self.encoder.dim, len(self.labels))
        self.tagger = nn.Linear(self.encoder.dim, len(pos_tags)) if pos_tags else None
        self.metric = AttachmentScore(self.labels)

    @classmethod
    def options_from(cls, data: DataModule, given: Mapping[str, Json]) -> dict[str, Json]:
        return {"pos_tags": given.get("pos_tags", cast(ParsingDataModule, data).pos_tags)}

    def forward(self, batch: TensorBatch) -> tuple[ArcScores, Tensor | None]:
        words = self.dropout(self.encoded(batch).words)
        pos = None if self.tagger is None else self.tagger(words)
        return self.scorer(words, batch["sentence_mask"]), pos

    def loss(self, logits: tuple[ArcScores, Tensor | None], batch: TensorBatch) -> Tensor:
        return tree_loss(self.scorer, logits[0], batch, logits[1])

    def decode(self, logits: tuple[ArcScores, Tensor | None], batch: TensorBatch) -> list[Parsed]:
        scores, pos = logits

        def best_labels(heads: np.ndarray) -> np.ndarray:
            asked = torch.from_numpy(heads).to(scores.arcs.device)
            return as_array(self.scorer.label_scores(scores, asked).argmax(3))

        lengths, tags = (
            batch["sentence_mask"].sum(1).tolist(),
            None if pos is None else as_array(pos),
        )
        processor = cast(ParsingProcessor, self.processor)
        return processor.parsed(
            as_array(scores.arcs), lengths, best_labels, batch["soft_heads"], tags
        )

    def _readout(self, batch: TensorBatch) -> tuple[Tensor, ...]:
        scores, pos = self(batch)
        weights = self.scorer.root_features.clone(), self.scorer.label.weight.clone()
        return *scores, *weights, *([] if pos is None else [pos])
