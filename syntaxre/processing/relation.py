"""Pairs of entities."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from syntaxre.decoding.thresholds import EVEN, best_classes
from syntaxre.errors import InputError
from syntaxre.processing.base import Processor, Run
from syntaxre.processing.batch import ArrayBatch, Gold
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Answer, Answers, Example, Purpose, warn_of
from syntaxre.processing.fields import Place
from syntaxre.processing.markings import Marking, Packed, Punctuation
from syntaxre.processing.packing import packed_batch
from syntaxre.text.annotations import Json, Relation, Span
from syntaxre.text.document import Document
from syntaxre.text.pairs import (
    Pair,
    PairRules,
    check_label_has_pair,
    context_of,
    is_backwards,
    is_half_marked,
)

_SHARED_PAIRS = 128
_PACKED_PAIRS = 48  # attention grows with the square of a row


@dataclass
class RelationProcessor(Processor):
    """Its targets are `Pair`s. With ``in_text_order``, the earlier entity is shown as the head.

    The other fields are `RelationTask`'s arguments, settled.
    """

    collator: Collator
    labels: list[str]
    marking: Marking
    rules: PairRules
    negative: str | None
    pairs: str
    in_text_order: bool
    negative_rate: float
    multi_label: bool
    encode_once: bool
    graph: str = "full"
    context: int = 0
    threshold: float = EVEN
    settings: ClassVar[Sequence[str]] = (
        *("marking", "rules", "negative", "pairs", "in_text_order", "negative_rate"),
        *("multi_label", "encode_once", "graph", "context", "threshold"),
    )

    @property
    def is_packed(self) -> bool:
        return isinstance(self.marking, Packed)

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        examples: list[Example] = []
        unreached, several, lone, rng = [], [], [], random.Random(0)
        for document in documents:
            pairs = self._pairs(document, purpose)
            lone += [document] * is_half_marked(document)
            if purpose != "predict":
                check_label_has_pair(document)
                unreached += [document for pair in pairs if self._is_missed(pair, document)]
            if purpose == "train":
                self.check_known((relation.label for relation in document.relations), document)
                sampled = (p for p in pairs if p.labels or rng.random() < self.negative_rate)
                pairs = [pair for pair in sampled if pair.proposed]
                if not self.multi_label:
                    several += [document for pair in pairs if len(pair.labels) > 1]
                    pairs = [single for pair in pairs for single in _one_label_each(pair)]
            examples += self._grouped(document, pairs)
        fate = "are not trained on" if purpose == "train" else "count as missed"
        cause = "by sentence_gap or type_pairs, or as they relate an entity to itself"
        warn_of(unreached, f"gold pairs are no candidates ({cause}), and {fate}")
        warn_of(several, "pairs have several labels, which only multi_label can predict")
        warn_of(lone, "documents have one entity and so no pair; mark <e2>...</e2> too")
        cut = [e.document for e in examples if e.size > self.collator.budget]
        warn_of(cut, "pairs lie in more text than fits, and are read in a window around them")
        return examples

    def collate(self, examples: Sequence[Example]) -> ArrayBatch:
        targets = [(example.document, pair) for example in examples for pair in example.targets]
        swapped = [self.in_text_order and is_backwards(pair, d) for d, pair in targets]
        spans = [
            _entities(document, pair)[:: -1 if swap else 1]
            for (document, pair), swap in zip(targets, swapped, strict=True)
        ]
        if isinstance(self.marking, Packed):
            batch = packed_batch(self.collator, examples, spans, self.marking)
        else:
            batch = self.collator.spans(examples, spans, self.marking, self.graph)
        batch["head_mask"], batch["tail_mask"] = batch.pop("span_masks").swapaxes(0, 1).copy()
        batch["swapped"] = np.array(swapped)
        batch["gold"] = Gold((p.labels, p.proposed, [*self._mirrored(p, d)]) for d, p in targets)
        gold = [pair.labels or (self.negative,) for _, pair in targets]
        if self.multi_label:
            batch["labels"] = np.array([[k in own for k in self.labels] for own in gold], "float32")
        else:
            batch["labels"] = np.array(self.label_ids(own[0] for own in gold), np.int64)
        return batch

    def decode(self, batch: ArrayBatch, run: Run) -> list[dict[str, float]]:
        return self.chosen(*run(batch))

    def chosen(self, logits: np.ndarray) -> list[dict[str, float]]:
        """Each pair's predicted labels, with their probabilities."""
        negative = self.labels.index(self.negative) if self.negative in self.labels else None
        if not self.multi_label:
            best = (part.tolist() for part in best_classes(logits, negative, self.threshold))
            return [{self.labels[i]: p} for i, p in zip(*best, strict=True)]
        leads = logits - logits[:, negative, None]
        answers = []
        for row in np.exp(-np.logaddexp(0, -leads)).tolist():
            scores = {k: p for k, p in zip(self.labels, row, strict=True) if k != self.negative}
            chosen = {label: p for label, p in scores.items() if p > self.threshold}
            answers.append(chosen or {str(self.negative): 1 - max(scores.values(), default=0)})
        return answers

    def to_score(self, predictions: list[Answer], gold: list[Answer]) -> tuple[Answer, Answer]:
        predicted, wanted = [], []
        for answer, (labels, proposed, mirrored) in zip(predictions, gold, strict=True):
            predicted.append([label for label in answer if proposed and label not in mirrored])
            wanted.append([label for label in labels if label not in mirrored])
        return predicted, wanted

    def annotate(self, document: Document, answers: Answers) -> Document:
        listed = self.rules.listed(document)
        place = {pair[:2]: i for i, pair in enumerate(listed)}
        relations = [
            Relation(pair.head, pair.tail, label, score)
            for pair, labels in sorted(answers, key=lambda a: (place.get(a[0][:2], 0), a[0][:2]))
            for label, score in labels.items()
            if listed
            or (label != self.negative and label not in self.rules.mirrored(pair, document))
        ]
        return document.replace(relations=relations)

    def workload(self, document: Document) -> int:
        listed = len(document.relations)
        return listed if listed and self.pairs == "listed" else len(document.entities) ** 2

    def known_types(self, provenance: dict[str, Json]) -> set[str]:
        """The entity types of training, if candidates or markers depend on them."""
        paired = {name for pair in self.rules.type_pairs or () for name in pair if name}
        typed = paired or isinstance(self.marking, Punctuation | Packed)
        return {*paired, *provenance.get("entity_types", ())} if typed else set()

    def item(self, target: Pair, label: str, identity: str) -> tuple[Place, str]:
        """The place and the label of what the metric counted as ``(label, identity)``."""
        return (target.head, target.tail), identity

    def _pairs(self, document: Document, purpose: Purpose) -> list[Pair]:
        if purpose == "predict":
            return self.rules.listed(document) or [
                pair
                for pair in self.rules.candidates(document)
                if not (self.in_text_order and is_backwards(pair, document))
            ]
        self._check_labelled(document)
        if self.pairs == "all":
            return self.rules.candidates(document)
        return self.rules.listed(document, mirror=purpose == "train")

    def _check_labelled(self, document: Document) -> None:
        if any(relation.label is None for relation in document.relations):
            raise InputError("a pair has no label; label it, or use predict", document.where)

    def _context_of(self, document: Document, pair: Pair) -> Span:
        return context_of(document, pair)

    def _mirrored(self, pair: Pair, document: Document) -> Iterable[str]:
        return self.rules.mirrored(pair, document) if self.pairs == "all" else ()

    def _is_missed(self, pair: Pair, document: Document) -> bool:
        if pair.proposed:
            return False
        return bool({*pair.labels} - {self.negative, *self._mirrored(pair, document)})

    def _grouped(self, document: Document, pairs: list[Pair]) -> Iterator[Example]:
        by_context: dict[Span, list[Pair]] = {}
        for pair in pairs:
            by_context.setdefault(self._context_of(document, pair), []).append(pair)
        for sentences, group in by_context.items():
            context = self.collator.widened(document, sentences, self.context)
            size = sum(self.piece_counts(document, context))
            if self.is_packed:
                yield from self._packed(Example(document, context, size, group))
                continue
            step = _SHARED_PAIRS if self.encode_once and size <= self.collator.budget else 1
            for start in range(0, len(group), step):
                marked = size + self.marking.size(_entities(document, group[start]))
                yield Example(document, context, marked, group[start : start + step])

    def _packed(self, whole: Example) -> Iterator[Example]:
        """Even shares of the pairs. Both directions stay together, as they share their markers."""
        by_entities: dict[frozenset[int], list[Pair]] = {}
        for pair in whole.targets:
            by_entities.setdefault(frozenset(pair[:2]), []).append(pair)
        groups, each = [*by_entities.values()], self.marking.size(())
        most = min(max((self.collator.budget - whole.size) // each, 1), _PACKED_PAIRS)
        passes = -(-len(groups) // most)
        for share in (groups[i::passes] for i in range(passes)):
            targets = [pair for group in share for pair in group]
            yield whole._replace(size=whole.size + each * len(share), targets=targets)


def _entities(document: Document, pair: Pair) -> list[Span]:
    return [document.entities[pair.head], document.entities[pair.tail]]


def _one_label_each(pair: Pair) -> list[Pair]:
    return [pair._replace(labels=(label,)) for label in pair.labels] or [pair]
