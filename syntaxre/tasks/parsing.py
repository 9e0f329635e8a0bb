"""Dependency parsing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn

from syntaxre.data.base import DataModule
from syntaxre.data.modules import ParsingDataModule
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.errors import InputError, OnFault
from syntaxre.metrics.attachment import AttachmentScore
from syntaxre.nn.biaffine import ArcScores, Biaffine
from syntaxre.nn.matrix_tree import arc_marginals
from syntaxre.nn.spanning_tree import best_tree
from syntaxre.overriding import Forwarded
from syntaxre.parsing.parsers import Parser
from syntaxre.prediction.chunks import Inputs
from syntaxre.processing.examples import Example, warn_of
from syntaxre.processing.parsing import Parsed, ParsingProcessor, Request
from syntaxre.tasks.base import Task
from syntaxre.tasks.tree_loss import tree_loss
from syntaxre.text.annotations import Json, SoftHead
from syntaxre.text.document import Document

_MOST_SOFT_WORDS = 300  # marginals grow with the cube of a sentence's length
_LEAST_PROBABILITY = 0.01


class ParsingTask(Task):
    """A biaffine parser (Dozat and Manning 2017) that gives each sentence one tree.

    Logits are the `ArcScores` and, with ``pos_tags``, ``[sentences, words, tags]``.

    Args:
        encoder: One that needs no trees, such as ``WordEncoder(backbone)``.
        labels: The dependency labels, such as ``data.labels``.
        pos_tags: Parts of speech to predict as well, such as ``data.pos_tags``. Role labelling
            finds its predicates by them.

    Other arguments are `Task`'s.
    """

    name = "parsing"
    field = "heads"
    data_module = ParsingDataModule
    monitor = "las"
    default_model = "plain"
    stream_options = ("soft_heads",)
    pos_tags = Forwarded[list[str]]("_processor")
    default_parser = "blank:en"  # only its words and sentences are used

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
        parses = []
        for b, length in enumerate(batch["sentence_mask"].sum(1).tolist()):
            own = ArcScores(*(part[b : b + 1, :length] for part in scores))
            arcs = own.arcs[0, :, :length]
            heads = best_tree(arcs)
            chosen = torch.tensor([[i if head is None else head] for i, head in enumerate(heads)])
            labels = [label for [label] in self._labels(own, chosen)]
            tags = soft = None
            if pos is not None:
                tags = [self.pos_tags[i] for i in pos[b, :length].argmax(1).tolist()]
            if count := batch["soft_heads"]:
                soft = self._soft_heads(own, arcs, chosen.to(arcs.device), count)
            parses.append(Parsed([*zip(heads, labels, strict=True)], tags, soft))
        return parses

    def score(self, predictions: list[Parsed], batch: TensorBatch) -> None:
        self.metric.update([parsed.arcs for parsed in predictions], batch["gold"])

    def stream(
        self,
        inputs: Inputs,
        *,
        parser: Parser | None = None,
        reparse: bool | None = None,
        batch_size: int = 64,
        skip_faults: bool | OnFault = False,
        soft_heads: int = 0,
    ) -> Iterator[Document]:
        """Like `Task.stream`. ``parser`` only splits raw text into words and sentences.

        Args:
            soft_heads: Also give each word up to this many likely heads, with their probabilities.
        """

        def retarget(examples: list[Example]) -> list[Example]:
            sizes = ((document, words.end - words.start) for document, words, _, _ in examples)
            long = [document for document, size in sizes if soft_heads and size > _MOST_SOFT_WORDS]
            warn_of(long, f"sentences of over {_MOST_SOFT_WORDS} words get only their best tree")
            return [e._replace(targets=[Request(e.context, soft_heads)]) for e in examples]

        return self._stream(inputs, parser, reparse, batch_size, skip_faults, retarget=retarget)

    def _labels(self, scores: ArcScores, heads: Tensor) -> list[list[str]]:
        """The best label of each of one sentence's ``[words, k]`` arcs."""
        best = self.scorer.label_scores(scores, heads[None].to(self.device))[0].argmax(2)
        return [[self.labels[i] for i in row] for row in best.tolist()]

    def _soft_heads(
        self, scores: ArcScores, arcs: Tensor, chosen: Tensor, count: int
    ) -> list[list[SoftHead]]:
        """Each word's head in the best tree, then its likeliest others."""
        in_tree = torch.zeros_like(arcs).scatter(1, chosen, 1.0)
        marginals = in_tree
        if len(arcs) <= _MOST_SOFT_WORDS:
            [marginals] = arc_marginals(arcs[None], torch.ones_like(arcs[:1], dtype=torch.bool))
        heads = (marginals + 2 * in_tree).topk(min(count, len(arcs)), 1).indices
        chances = marginals.gather(1, heads).clamp(0, 1).tolist()
        rows = zip(heads.tolist(), self._labels(scores, heads), chances, strict=True)
        return [
            [
                SoftHead(None if head == word else head, label, round(p, 4))
                for rank, (head, label, p) in enumerate(zip(*row, strict=True))
                if rank == 0 or p >= _LEAST_PROBABILITY
            ]
            for word, row in enumerate(rows)
        ]
