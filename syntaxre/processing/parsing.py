"""Sentences to parse."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from syntaxre.alignment.aligner import pad_rows
from syntaxre.errors import InputError
from syntaxre.parsing.parsers import Parser, parse_where
from syntaxre.processing.base import Processor
from syntaxre.processing.batch import IGNORED, ArrayBatch
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Answers, Example, Purpose
from syntaxre.text.annotations import SoftHead, Span
from syntaxre.text.document import Document
from syntaxre.text.trees import restrict

_MOST_WORDS = 5_000  # arc scores grow with the square of a sentence's length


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
    """Its targets are `Request`s, and their answers `Parsed`."""

    def __init__(self, collator: Collator, labels: list[str], pos_tags: Sequence[str] = ()) -> None:
        super().__init__(collator, labels)
        self.pos_tags = [*pos_tags]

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
                examples.append(Example(document, sentence, size, [Request(sentence)]))
        return examples

    def collate(self, examples: Sequence[Example]) -> ArrayBatch:
        batch = self.collator.sentences(examples)
        batch["soft_heads"] = examples[0].targets[0].soft_heads
        gold = batch["gold"] = [_gold_arcs(example) for example in examples]
        heads = [[i if h is None else h for i, (h, _) in enumerate(row)] for row in gold]
        batch["heads"] = pad_rows(heads, IGNORED)
        batch["labels"] = pad_rows([self.label_ids(k for _, k in row) for row in gold], IGNORED)
        ids = {tag: i for i, tag in enumerate(self.pos_tags)}
        tags = [(d.pos or [""] * s.end)[s.start : s.end] for d, s, _, _ in examples]
        batch["pos"] = pad_rows([[ids.get(tag, IGNORED) for tag in row] for row in tags], IGNORED)
        return batch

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


def _gold_arcs(example: Example) -> list[tuple[int | None, str]]:
    document, words = example.document, range(example.context.start, example.context.end)
    if document.heads is None or document.deprels is None:
        return [(None, "")] * len(words)
    return [
        *zip(restrict(document.heads, words), (document.deprels[i] for i in words), strict=True)
    ]


def _shifted(head: int | None, sentence: Span) -> int | None:
    return None if head is None else sentence.start + head
