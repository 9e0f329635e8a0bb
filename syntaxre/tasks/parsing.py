"""Dependency parsing."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, cast

from torch import Tensor, nn

from syntaxre.data.base import DataModule
from syntaxre.data.modules import ParsingDataModule
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.errors import InputError
from syntaxre.metrics.counts import AttachmentScore
from syntaxre.nn.heads.biaffine import ArcScores, Biaffine
from syntaxre.processing.parsing import ParsingProcessor
from syntaxre.tasks.base import Task
from syntaxre.tasks.tree_loss import tree_loss
from syntaxre.text.annotations import Json


class ParsingTask(Task):
    """A biaffine parser (Dozat and Manning 2017) that gives each sentence one tree.

    Logits are the `ArcScores` and, with ``pos_tags``, ``[sentences, words, tags]``. To `predict`,
    ``soft_heads=N`` also gives each word up to N likely heads, with their probabilities.

    Args:
        encoder: One that needs no trees, such as ``WordEncoder(backbone)``.
        labels: The dependency labels, such as ``data.labels``.
        pos_tags: Parts of speech to predict as well, such as ``data.pos_tags``. Role labelling
            finds its predicates by them.

    Other arguments are `Task`'s.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> task = ParsingTask(WordEncoder(backbone), ["nsubj", "root"]).eval()
        >>> [document] = task.predict([Document(["Mia", "runs"])])
        >>> document.heads.count(None)  # even untrained, it gives a tree with one root
        1
    """

    name = "parsing"
    field = "heads"
    processor_class: ClassVar[type[ParsingProcessor]] = ParsingProcessor
    data_module = ParsingDataModule
    monitor = "las"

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
        self.processor = self.processor_class(self.encoder.collator, self.labels, pos_tags)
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

    def readout(
        self, logits: tuple[ArcScores, Tensor | None], batch: TensorBatch
    ) -> tuple[Tensor, ...]:
        """The processor scores labels only for the arcs that it chooses, so it gets weights."""
        scores, pos = logits
        weights = self.scorer.root_features.clone(), self.scorer.label.weight.clone()
        return *scores, *weights, *([] if pos is None else [pos])
