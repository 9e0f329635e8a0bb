"""Sentences to parse."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from syntaxre.alignment.aligner import pad_rows
from syntaxre.decoding.likely_heads import head_probabilities
from syntaxre.decoding.spanning_tree import best_tree
from syntaxre.errors import InputError
from syntaxre.parsing.parsers import Parser, parse_where
from syntaxre.processing.base import Arrays, Processor
from syntaxre.processing.batch import IGNORED, ArrayBatch, Opaque
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Answer, Answers, Example, Purpose, warn_of
from syntaxre.text.annotations import SoftHead, Span
from syntaxre.text.document import Document
from syntaxre.text.trees import restrict

_MOST_WORDS = 5_000  # arc scores grow with the square of a sentence's length
_MOST_SOFT_WORDS = 300  # and marginals with its cube
_LEAST_PROBABILITY = 0.01


class Request(NamedTuple):
    """A sentence to parse, and how many likely heads each word is to get."""

    sentence: Span
    soft_heads: int = 0


class Parsed(NamedTuple):
    """A sentence's analysis, with heads counted from its first word."""

    arcs: list[tuple[int | None, str]]
    pos: list[str] | None
    soft_heads: list[list[SoftHead]] | None


class ParsingProcessor(Processor):
    """Gives each sentence a tree. Its targets are `Request`s, and their answers `Parsed`.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> processor = ParsingTask(WordEncoder(backbone), ["nsubj", "root"]).processor
        >>> examples = processor.examples([Document(["Mia", "runs"], [1, None], ["nsubj", "root"])])
        >>> processor.collate(examples)["heads"].tolist()  # a root heads itself
        [[1, 1]]
    """

    default_parser = "blank:en"  # only its words and sentences are used
    soft_heads = 0

    def __init__(self, collator: Collator, labels: list[str], pos_tags: Sequence[str] = ()) -> None:
        super().__init__(collator, labels)
        self.pos_tags = [*pos_tags]

    def with_options(self, soft_heads: int = 0, **options: Any) -> Self:
        """``soft_heads`` also gives each word up to this many likely heads."""
        processor = copy(super().with_options(**options))
        processor.soft_heads = soft_heads
        return processor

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
                examples.append(
                    Example(document, sentence, size, [Request(sentence, self.soft_heads)])
                )
        long = [d for d, words, _, _ in examples if words.end - words.start > _MOST_SOFT_WORDS]
        if self.soft_heads:
            warn_of(long, f"sentences of over {_MOST_SOFT_WORDS} words get only their best tree")
        return examples

    def collate(self, examples: Sequence[Example]) -> ArrayBatch:
        batch = self.collator.sentences(examples)
        batch["targets"] = Opaque(example.targets[0] for example in examples)
        gold = batch["gold"] = Opaque(map(_gold_arcs, examples))
        heads = [[i if h is None else h for i, (h, _) in enumerate(row)] for row in gold]
        batch["heads"] = pad_rows(heads, IGNORED)
        batch["labels"] = pad_rows([self.label_ids(k for _, k in row) for row in gold], IGNORED)
        ids = {tag: i for i, tag in enumerate(self.pos_tags)}
        tags = [(d.pos or [""] * s.end)[s.start : s.end] for d, s, _, _ in examples]
        batch["pos"] = pad_rows([[ids.get(tag, IGNORED) for tag in row] for row in tags], IGNORED)
        return batch

    def decode(self, logits: Arrays, batch: ArrayBatch, threshold: float) -> list[Parsed]:
        """From the arcs' scores, and the parts of the labels' scores that `readout` gives."""
        arcs, label_parts, pos = logits[0], logits[1:5], logits[5] if self.pos_tags else None
        lengths, soft_heads = batch["sentence_mask"].sum(1).tolist(), batch["targets"][0].soft_heads
        shape = *arcs.shape[:2], min(max(soft_heads, 1), arcs.shape[1])
        heads, chances = np.zeros(shape, np.int64), np.zeros(shape)
        for b, n in enumerate(lengths):
            own = _ranked_heads(arcs[b, :n, :n], min(soft_heads, n))
            heads[b, :n, : own[0].shape[1]], chances[b, :n, : own[1].shape[1]] = own
        columns = heads.tolist(), _best_labels(heads, *label_parts).tolist(), chances.tolist()
        parses = []
        for b, n in enumerate(lengths):
            soft = [
                [
                    SoftHead(None if head == word else head, self.labels[label], round(p, 4))
                    for rank, (head, label, p) in enumerate(zip(*row, strict=True))
                    if rank == 0 or p >= _LEAST_PROBABILITY
                ]
                for word, row in enumerate(zip(*(c[b][:n] for c in columns), strict=True))
            ]
            tags = None if pos is None else [self.pos_tags[i] for i in pos[b, :n].argmax(1)]
            best = [(first.head, first.deprel) for first, *_ in soft]
            parses.append(Parsed(best, tags, soft if soft_heads else None))
        return parses

    def to_score(self, predictions: list[Answer], gold: list[Answer]) -> tuple[Answer, Answer]:
        return [parsed.arcs for parsed in predictions], gold

    def annotate(self, document: Document, answers: Answers) -> Document:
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

    def prepare(self, documents: list[Document], parser: Parser) -> list[Document]:
        return parse_where(documents, parser, lambda document: document.provisional)


def _ranked_heads(arcs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each word's head in the best tree, then its likeliest others; and their probabilities."""
    chosen = np.array([[i if head is None else head] for i, head in enumerate(best_tree(arcs))])
    if not count or len(arcs) > _MOST_SOFT_WORDS:
        return chosen, np.ones(chosen.shape)
    chances = head_probabilities(arcs)
    heads = (-chances - 2 * (chosen == np.arange(len(arcs)))).argsort(1, kind="stable")[:, :count]
    return heads, np.take_along_axis(chances, heads, 1).clip(0, 1)


def _best_labels(
    heads: np.ndarray,
    as_dependent: np.ndarray,
    as_head: np.ndarray,
    root: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """The label of each of a word's ``k`` heads: ``[sentences, words, k]`` in and out."""
    head = as_head[np.arange(len(heads))[:, None, None], heads]
    head[heads == np.arange(heads.shape[1])[:, None]] = root
    dependents = _with_one(as_dependent).reshape(-1, len(root) + 1)
    forms = (dependents @ weights.T).reshape(*heads.shape[:2], -1, len(root) + 1)
    return (_with_one(head) @ forms.swapaxes(2, 3)).argmax(3)


def _with_one(x: np.ndarray) -> np.ndarray:
    return np.concatenate([x, np.ones_like(x[..., :1])], -1)


def _gold_arcs(example: Example) -> list[tuple[int | None, str]]:
    document, words = example.document, range(example.context.start, example.context.end)
    if document.heads is None or document.deprels is None:
        return [(None, "")] * len(words)
    return [
        *zip(restrict(document.heads, words), (document.deprels[i] for i in words), strict=True)
    ]


def _shifted(head: int | None, sentence: Span) -> int | None:
    return None if head is None else sentence.start + head
