"""Dependency parsing."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.alignment.aligner import pad_rows
from syntaxre.data.trees import Parser, parse_where
from syntaxre.encoders.base import Batch, Encoder
from syntaxre.errors import InputError
from syntaxre.metrics.attachment import AttachmentScore
from syntaxre.nn.biaffine import ArcScores, Biaffine
from syntaxre.nn.matrix_tree import arc_marginals
from syntaxre.nn.spanning_tree import best_tree
from syntaxre.tasks import inference
from syntaxre.tasks.base import Task
from syntaxre.tasks.examples import IGNORED, Example, Purpose, warn_of
from syntaxre.tasks.stitching import sentence_batch, sentence_states
from syntaxre.text.annotations import SoftHead, Span
from syntaxre.text.document import Document
from syntaxre.text.trees import restrict

_MOST_WORDS = 5_000  # arc scores grow with the square of a sentence's length,
_MOST_SOFT_WORDS = 300  # and marginals with its cube
_LEAST_PROBABILITY = 0.01


class Parsed(NamedTuple):
    """A sentence's analysis, with heads counted from its first word."""

    arcs: list[tuple[int | None, str]]
    pos: list[str] | None
    soft_heads: list[list[SoftHead]] | None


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
    monitor = "las"
    default_parser = "blank:en"  # only its words and sentences are used

    def __init__(
        self,
        encoder: Encoder | dict[str, Any],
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
        self.pos_tags = [*pos_tags]
        self.scorer = Biaffine(self.encoder.dim, len(self.labels))
        self.tagger = nn.Linear(self.encoder.dim, len(pos_tags)) if pos_tags else None
        self.metric = AttachmentScore(self.labels)

    def forward(self, batch: Batch) -> tuple[ArcScores, Tensor | None]:
        words = self.dropout(sentence_states(self.encoder, batch))
        pos = None if self.tagger is None else self.tagger(words)
        return self.scorer(words, batch["sentence_mask"]), pos

    def loss(self, logits: tuple[ArcScores, Tensor | None], batch: Batch) -> Tensor:
        scores, pos = logits
        labels = self.scorer.label_scores(scores, batch["heads"].clamp_min(0)[..., None])
        parts = {"heads": scores.arcs, "labels": labels.squeeze(2), "pos": pos}
        losses = [
            functional.cross_entropy(part.flatten(0, 1), batch[name].flatten(), reduction="sum")
            for name, part in parts.items()
            if part is not None
        ]
        return torch.stack(losses).sum() / len(batch["heads"])

    def decode(self, logits: tuple[ArcScores, Tensor | None], batch: Batch) -> list[Parsed]:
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

    def score(self, predictions: list[Any], batch: Batch) -> None:
        self.metric.update([parsed.arcs for parsed in predictions], batch["gold"])

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        examples = []
        for document in documents:
            if purpose != "predict" and document.words and document.deprels is None:
                raise InputError("has no labelled tree; give a treebank", document.where)
            if purpose == "train":
                self.check_known(document.deprels or (), document)
            for sentence in document.sentences:
                if sentence.end - sentence.start > _MOST_WORDS:
                    problem = f"has a sentence of over {_MOST_WORDS:,} words; give sentence_starts"
                    raise InputError(problem, document.where)
                size = sum(self.piece_counts(document, sentence))
                examples.append(Example(document, sentence, size, [_Request(sentence)]))
        return examples

    def make_batch(self, examples: Sequence[Example]) -> Batch:
        batch = sentence_batch(self.encoder, examples)
        batch["soft_heads"] = examples[0].targets[0].soft_heads
        batch["gold"] = [_gold_arcs(example) for example in examples]
        heads = [[i if h is None else h for i, (h, _) in enumerate(row)] for row in batch["gold"]]
        batch["heads"] = pad_rows(heads, IGNORED)
        batch["labels"] = _ids([[label for _, label in row] for row in batch["gold"]], self.labels)
        tags = [(d.pos or [""] * s.end)[s.start : s.end] for d, s, _, _ in examples]
        batch["pos"] = _ids(tags, self.pos_tags)
        return batch

    def annotate(self, document: Document, answers: Sequence[tuple[Any, Any]]) -> Document:
        heads, deprels, soft = [], [], []
        pos: list[str] = []
        for (sentence, _), parsed in answers:
            heads += [_shifted(head, sentence) for head, _ in parsed.arcs]
            deprels += [label for _, label in parsed.arcs]
            pos += parsed.pos or ()
            for row in parsed.soft_heads or ():
                soft.append([arc._replace(head=_shifted(arc.head, sentence)) for arc in row])
        return document.replace(
            heads=heads, deprels=deprels, pos=pos or document.pos, soft_heads=soft or None
        )

    def stream(
        self,
        inputs: Any,
        *,
        parser: Parser | None = None,
        reparse: bool | None = None,
        batch_size: int = 64,
        soft_heads: int = 0,
    ) -> Iterator[Document]:
        """Like `Task.stream`. ``parser`` only splits raw text into words and sentences.

        Args:
            soft_heads: Also give each word up to this many likely heads, with their probabilities.
        """
        for chunk in inference.parsed_chunks(self, inputs, parser, reparse):
            documents = parse_where(
                chunk, lambda raw: inference.parser_of(self, parser)(raw), lambda d: d.provisional
            )
            examples = [
                example._replace(targets=[_Request(example.context, soft_heads)])
                for example in self.examples(documents, "predict")
            ]
            long = [
                d for d, s, _, _ in examples if soft_heads and s.end - s.start > _MOST_SOFT_WORDS
            ]
            warn_of(long, f"sentences of over {_MOST_SOFT_WORDS} words get only their best tree")
            yield from inference.annotated(self, documents, batch_size, examples)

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


class _Request(NamedTuple):
    sentence: Span
    soft_heads: int = 0


def _gold_arcs(example: Example) -> list[tuple[int | None, str]]:
    document, words = example.document, range(example.context.start, example.context.end)
    if document.heads is None or document.deprels is None:
        return [(None, "")] * len(words)
    return [
        *zip(restrict(document.heads, words), (document.deprels[i] for i in words), strict=True)
    ]


def _ids(rows: Sequence[Sequence[str]], names: Sequence[str]) -> Tensor:
    ids = {name: i for i, name in enumerate(names)}
    return pad_rows([[ids.get(name, IGNORED) for name in row] for row in rows], IGNORED)


def _shifted(head: int | None, sentence: Span) -> int | None:
    return None if head is None else sentence.start + head
