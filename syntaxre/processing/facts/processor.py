"""Pairs of a document's concepts."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise, permutations
from typing import Any, ClassVar, Self

import numpy as np

from syntaxre import limits
from syntaxre.decoding.thresholds import EVEN
from syntaxre.errors import InputError
from syntaxre.knowledge.grouping import Aliases, Grouping
from syntaxre.parsing.parsers import Parser
from syntaxre.processing.base import Arrays, Processor
from syntaxre.processing.batch import ArrayBatch, Opaque
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Answer, Answers, Example, Purpose
from syntaxre.processing.facts.concepts import Candidates, linked, pair_arrays, window_arrays
from syntaxre.processing.relation import (
    TypePair,
    as_type_pairs,
    check_pair_rules,
    warn_unreached,
    widened,
)
from syntaxre.text.annotations import Fact, Json, Span
from syntaxre.text.concepts import Concept, claim_of, concepts_in, evidence_for, fact_types
from syntaxre.text.document import Document
from syntaxre.text.labels import NO_RELATION, find_negative

_PIECES_A_SECTION = 2048  # of a long document in training, which keeps every window's activations
_PAIRS_A_PASS, _PAIRS_A_PIECE = 100_000, 12  # in prediction; a pair's vectors take some 13 kB

Found = tuple[str, str, str, float]  # a head, a tail, a label and a score


@dataclass
class FactProcessor(Processor):
    """Pairs the concepts of each document. Its arguments are `FactTask`'s, but for:

    Args:
        markers: The marker that is added to a mention of no known type, and then those of the
            ``entity_types``.

    A target is a document's `Candidates`, and its answer a list of `Found`.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> FactTask(WordEncoder(backbone), ["married"], symmetric=["married"]).processor.labels
        ['married', 'no_relation']
    """

    collator: Collator
    labels: list[str]
    markers: Sequence[int]
    entity_types: Sequence[str] = ()
    type_pairs: Collection[Sequence[str | None]] | str | None = None
    symmetric: Collection[str] = ()
    threshold: float = EVEN
    reads_entities: ClassVar[bool] = True
    gives_probabilities: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_pair_rules(self.labels, self.symmetric, self.type_pairs)
        self.left_open = frozenset(["type_pairs"] if self.type_pairs == "seen" else [])
        self.type_pairs, self.grouping = as_type_pairs(self.type_pairs), Grouping()
        self.symmetric = frozenset(self.symmetric)
        self.negative = find_negative({*self.labels} - {"Other", "other"}) or NO_RELATION
        if self.negative not in self.labels:
            self.labels.append(self.negative)
        self.set_threshold(self.threshold)

    @property
    def has_threshold(self) -> bool:
        return True

    def settings_from(self, documents: Sequence[Document]) -> dict[str, Json]:
        def type_pairs(document: Document) -> set[TypePair]:
            seen = [types for types in fact_types([document]) if types[2] != self.negative]
            return {(h, t) for h, t, _ in seen} | {
                (t, h) for h, t, k in seen if k in self.symmetric
            }

        return {"type_pairs": widened(self.type_pairs, map(type_pairs, documents))}

    def adopt(self, settings: Mapping[str, Json]) -> None:
        super().adopt(settings)
        self.type_pairs = as_type_pairs(self.type_pairs)

    def with_options(self, aliases: Aliases | None = None, **options: Any) -> Self:
        """``aliases`` are the `Grouping`'s, which gives concepts to mentions that have none."""
        processor = copy(super().with_options(**options))
        processor.grouping = Grouping(aliases)
        return processor

    def prepare(self, documents: list[Document], parser: Parser) -> list[Document]:
        return [*map(self.grouping, documents)]

    def prepare_gold(self, document: Document) -> Document:
        unknown = {link.label for link in document.relations if link.label} - {*self.labels}
        return self.grouping.as_facts(document, find_negative(unknown))

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        examples, unreached, gold = [], [], 0
        for document in (document for document in documents if document.words):
            if purpose == "train":
                self.check_known((fact.label for fact in document.facts), document)
            sections = self._sections(document) if purpose == "train" else [None]
            own = [self._example(document, section) for section in sections]
            examples += (
                [e for e in own if e.targets[0].pairs] if purpose == "train" else _parts(*own)
            )
            if purpose != "predict":
                unreached += [document] * len(self._unreached(document, own))
                gold += len(document.facts)
        causes = "a concept has no mention, its type is not paired, or it is related to itself"
        warn_unreached(unreached, gold, f"facts are not candidates ({causes})", purpose)
        return examples

    def collate(self, examples: Sequence[Example]) -> ArrayBatch:
        targets: list[Candidates] = [example.targets[0] for example in examples]
        shown = [self._shown(example) for example in examples]
        batch = self.collator.sentences(shown)
        rows = batch["stitch"][:, 0] // batch["word_mask"].shape[1]
        windows = [range(*own) for own in pairwise([*rows, len(batch["word_mask"])])]
        starts, padded = [e.context.start for e in shown], [e.targets[0] for e in shown]
        markers = dict(zip((None, *self.entity_types), self.markers, strict=True))
        batch |= pair_arrays(padded, starts, batch["stitch"].shape[1])
        batch |= window_arrays(padded, windows, batch, markers)
        batch["labels"] = np.concatenate([*map(self._flags, shown)])
        batch["targets"] = Opaque(([*own.concepts], own.pairs) for own in targets)
        batch["gold"] = Opaque(example.document for example in examples)
        return batch

    def decode(self, logits: Arrays, batch: ArrayBatch, threshold: float) -> list[list[Found]]:
        """Every label that outscores the negative one. A symmetric one has its two sides' mean."""
        negative = self.labels.index(str(self.negative))
        all_leads, answers = logits.astype(float) - logits[:, negative, None], []
        both_ways = np.array([label in self.symmetric for label in self.labels])
        ends = accumulate((max(len(pairs), 1) for _, pairs in batch["targets"]), initial=0)
        for (ids, pairs), start in zip(batch["targets"], ends, strict=False):
            leads, rows = all_leads[start:][: len(pairs)], {pair: i for i, pair in enumerate(pairs)}
            reverse = leads[[rows.get((tail, head), i) for (head, tail), i in rows.items()]]
            chances = np.exp(-np.logaddexp(0, -np.where(both_ways, (leads + reverse) / 2, leads)))
            chances[:, negative], found = 0, dict[tuple[str, str, str], float]()
            for row, column in np.argwhere(chances > threshold).tolist():
                fact = Fact(ids[pairs[row][0]], ids[pairs[row][1]], self.labels[column])
                found[claim_of(fact, self.symmetric)] = float(chances[row, column])
            answers.append([(*claim, score) for claim, score in found.items()])
        return answers

    def annotate(self, document: Document, answers: Answers) -> Document:
        facts = [
            Fact(head, tail, label, score, evidence_for(document, concepts[head], concepts[tail]))
            for (concepts, _), found in answers
            for head, tail, label, score in found
        ]
        return document.replace(facts=facts, relations=(), unplaced=())

    def to_score(self, predictions: list[Answer], gold: list[Answer]) -> tuple[Answer, Answer]:
        return [[Fact(*own) for own in found] for found in predictions], gold

    def known_types(self, trained_on: Collection[str]) -> set[str]:
        return {*self.entity_types}

    def workload(self, document: Document) -> int:
        return len({concept for span in document.entities for concept in span.concepts}) ** 2

    def cost(self, example: Example) -> int:
        return example.size

    def trial(self, documents: list[Document]) -> ArrayBatch:
        def with_concepts(document: Document) -> Document:
            """Fewer words have fewer concepts and mentions, so that every size varies."""
            size = len(document.words)
            spans = [Span(i, i + 1, None, None, [str(min(i, size // 4))]) for i in range(size)]
            return document.replace(entities=spans, relations=())

        anything = copy(self)
        anything.type_pairs = None
        return self.collate(anything.examples(map(with_concepts, documents), "predict"))

    def _sections(self, document: Document) -> Iterator[Span]:
        sizes = [*accumulate(self.collator.aligner.sizes(document.words))]
        size = sizes[-1] / -(-sizes[-1] // _PIECES_A_SECTION)  # even ones
        for _, group in groupby(range(len(sizes)), lambda word: (sizes[word] - 0.5) // size):
            words = [*group]
            yield Span(words[0], words[-1] + 1)

    def _example(self, document: Document, words: Span | None) -> Example:
        concepts = concepts_in(document, words)
        if (count := len(concepts) * (len(concepts) - 1)) > limits.DOCUMENT_PAIRS:
            raise InputError(
                f"{count:,} pairs of concepts are over the limit of {limits.DOCUMENT_PAIRS:,}; "
                "split the document",
                document.where,
            )
        types, allowed = [concept.type for concept in concepts.values()], self.type_pairs
        pairs = [
            (head, tail)
            for head, tail in permutations(range(len(types)), 2)
            if allowed is None or (types[head], types[tail]) in allowed
        ]
        words = words or Span(0, len(document.words))
        size = sum(self.piece_counts(document, words)) if pairs else 1
        return Example(document, words, size, [Candidates(concepts, pairs)])

    def _unreached(self, document: Document, examples: Sequence[Example]) -> list[Fact]:
        pairs = set()
        for concepts, numbers in (example.targets[0] for example in examples):
            ids = [*concepts]
            pairs |= {(ids[head], ids[tail]) for head, tail in numbers}
        return [
            fact
            for fact in document.facts
            if fact.label != self.negative
            and (fact.head, fact.tail) not in pairs
            and not (fact.label in self.symmetric and (fact.tail, fact.head) in pairs)
        ]

    def _shown(self, example: Example) -> Example:
        """As the model reads it. With no pair, that is one word, paired with itself."""
        if not example.targets[0].pairs:
            idle = Candidates({"": Concept([Span(0, 1)], None, frozenset([0]))}, [(0, 0)])
            return Example(example.document, Span(0, 1), 1, [idle])
        if not self.collator.needs_trees:
            return example
        return example._replace(document=linked(example.document, example.targets[0].concepts))

    def _flags(self, example: Example) -> np.ndarray:
        """``[pairs, labels]``, 1 at a pair's gold labels."""
        concepts, pairs = example.targets[0]
        ids, flags = [*concepts], np.zeros((len(pairs), len(self.labels)), np.float32)
        rows = {(ids[head], ids[tail]): row for row, (head, tail) in enumerate(pairs)}
        for fact in (fact for fact in example.document.facts if fact.label in self.labels):
            ends = fact.head, fact.tail
            for own in (ends, ends[::-1]) if fact.label in self.symmetric else (ends,):
                if own in rows:
                    flags[rows[own], self.labels.index(fact.label)] = 1
        return flags


def _parts(example: Example) -> list[Example]:
    """A document of very many pairs is read several times. A pair stays with its reverse."""
    concepts, pairs = example.targets[0]
    count = max(-(-len(pairs) // _PAIRS_A_PASS), 1)
    parts = ([pair for pair in pairs if sum(pair) % count == part] for part in range(count))
    return [
        example._replace(
            size=max(example.size, len(own) // _PAIRS_A_PIECE), targets=[Candidates(concepts, own)]
        )
        for own in parts
    ]
