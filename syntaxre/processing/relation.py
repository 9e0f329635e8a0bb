"""Pairs of entities."""

import random
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from syntaxre.decoding.thresholds import EVEN, best_classes
from syntaxre.errors import InputError, InputWarning
from syntaxre.processing.base import Arrays, Processor
from syntaxre.processing.batch import ArrayBatch, Opaque
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Answer, Answers, Example, Purpose, warn_of
from syntaxre.processing.markings import Marking
from syntaxre.processing.markings.shared import SharedText
from syntaxre.processing.surface import surface_ids
from syntaxre.text.annotations import Json, Relation, Span
from syntaxre.text.concepts import USE_FACTS, has_vague_relations
from syntaxre.text.document import Document
from syntaxre.text.labels import flipped, is_directed, settle_negative
from syntaxre.text.pairs import (
    Pair,
    PairRules,
    check_label_has_pair,
    context_of,
    is_backwards,
    is_half_marked,
    lists_its_negatives,
    maybe_related,
    related_types,
)
from syntaxre.text.pruning import check_graph

_STATES_A_PIECE = 32  # about what a piece costs in the backbone
_MOST_LOST = 0.02

TypePair = tuple[str | None, str | None]


@dataclass
class RelationProcessor(Processor):
    """Chooses the pairs of entities to classify. Its arguments are `RelationTask`'s.

    A target is a pair, and its answer maps each predicted label to its probability.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> processor = RelationTask(WordEncoder(backbone), ["leads"], pairs="all").processor
        >>> document = Document(["Mia", "runs", "Zorbo"], entities=[Span(0, 1), Span(2, 3)])
        >>> [example.targets[0][:2] for example in processor.examples([document], "predict")]
        [(0, 1), (1, 0)]
    """

    collator: Collator
    labels: list[str]
    marking: Marking
    graph: str = "full"
    negative: str | None = None
    pairs: str | None = None
    negative_rate: float = 1.0
    type_pairs: Collection[Sequence[str | None]] | str | None = None
    symmetric: Collection[str] = ()
    sentence_gap: int = 0
    multi_label: bool = False
    encode_once: bool | None = None
    context: int = 0
    threshold: float = EVEN
    surface_share: float | None = None
    directed: bool | None = None
    reads_entities: ClassVar[bool] = True
    gives_probabilities: ClassVar[bool] = True

    def __post_init__(self) -> None:
        self._check()
        is_open = {
            "pairs": self.pairs is None,
            "type_pairs": self.type_pairs == "seen",
            "surface_share": self.surface_share is None,  # a checkpoint may have a surface model
        }
        self.left_open |= {name for name in is_open if is_open[name]}
        self.type_pairs = as_type_pairs(self.type_pairs)
        self.symmetric = frozenset(self.symmetric)
        self.negative, self.pairs = settle_negative(
            self.labels, self.negative, self.pairs, self.multi_label
        )
        if self.negative is not None and self.negative not in self.labels:
            self.labels.append(self.negative)
        if self.directed is None:
            self.directed = is_directed(label for label in self.labels if label != self.negative)
        if self.in_text_order:
            self.labels += [flip for flip in map(flipped, self.labels) if flip not in self.labels]
        if self.negative_rate < 1 and self.pairs == "listed":
            message = (
                "negative_rate has no effect: it samples generated negatives, and listed pairs "
                "have none"
            )
            warnings.warn(message, InputWarning, stacklevel=3)
        self.set_threshold(self.threshold)

    @property
    def rules(self) -> PairRules:
        return PairRules(self.type_pairs, self.symmetric, self.sentence_gap)

    @property
    def in_text_order(self) -> bool:
        """Such corpora put e1 first, so a reversed pair is swapped, and its label flipped."""
        return self.pairs == "listed" and bool(self.directed)

    @property
    def has_threshold(self) -> bool:
        return self.negative is not None

    def settings_from(self, documents: Sequence[Document]) -> dict[str, Json]:
        is_listed = self.pairs == "listed" and (
            self.directed or lists_its_negatives(documents, str(self.negative))
        )
        seen = (related_types([document], self.negative) for document in documents)
        return {
            "pairs": "listed" if is_listed else "all",
            "type_pairs": widened(self.type_pairs, seen),
        }

    def adopt(self, settings: Mapping[str, Json]) -> None:
        super().adopt(settings)
        self.type_pairs = as_type_pairs(self.type_pairs)

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        examples: list[Example] = []
        note_facts(documents := [*documents], purpose)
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
                doubtful = maybe_related(document)
                pairs = [
                    pair
                    for pair in sampled
                    if pair.proposed and (pair.labels or not doubtful(*_entities(document, pair)))
                ]
                if not self.multi_label:
                    several += [document for pair in pairs if len(pair.labels) > 1]
                    pairs = [single for pair in pairs for single in _one_label_each(pair)]
            examples += self._passes(document, pairs)
        gold = sum(link.label != self.negative for d in documents for link in d.relations)
        cause = "by --sentence-gap or --type-pairs, or as they relate an entity to itself"
        warn_unreached(unreached, gold, f"pairs are not candidates ({cause})", purpose)
        warn_of(several, "pairs have several labels; to predict all, give --set multi_label=true")
        warn_of(lone, "documents have one entity and so no pair; mark <e2>...</e2> too")
        cut = [e.document for e in examples if e.size > self.collator.budget]
        warn_of(cut, "pairs lie in more text than fits, and are read in a window around them")
        return examples

    def collate(self, examples: Sequence[Example]) -> ArrayBatch:
        self._check_graph()  # it may have been set since
        spans, pairs = self._shown(examples)
        batch = self.marking.rows(self.collator, examples, spans, self.graph) | pairs
        batch["head_mask"], batch["tail_mask"] = batch.pop("span_masks").swapaxes(0, 1).copy()
        batch["gold"] = Opaque(
            (pair.labels, pair.proposed, [*self._mirrored(pair, example.document)])
            for example in examples
            for pair in example.targets
        )
        return batch

    def decode(self, logits: Arrays, batch: ArrayBatch, threshold: float) -> list[Answer]:
        negative = self.labels.index(self.negative) if self.negative in self.labels else None
        if not self.multi_label:
            best = (part.tolist() for part in best_classes(logits, negative, threshold))
            return [{self.labels[i]: p} for i, p in zip(*best, strict=True)]
        leads = logits - logits[:, negative, None]
        answers = []
        for row in np.exp(-np.logaddexp(0, -leads)).tolist():
            scores = {k: p for k, p in zip(self.labels, row, strict=True) if k != self.negative}
            chosen = {label: p for label, p in scores.items() if p > threshold}
            answers.append(chosen or {str(self.negative): 1 - max(scores.values(), default=0)})
        return answers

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

    def to_score(self, predictions: list[Answer], gold: list[Answer]) -> tuple[Answer, Answer]:
        predicted, wanted = [], []
        for answer, (labels, proposed, mirrored) in zip(predictions, gold, strict=True):
            predicted.append([label for label in answer if proposed and label not in mirrored])
            wanted.append([label for label in labels if label not in mirrored])
        return predicted, wanted

    def counted_gold(self, document: Document) -> Document:
        """Among all candidates, a symmetric relation counts in the direction that is predicted."""
        relations = [
            Relation(pair.head, pair.tail, label)
            for pair in self.rules.listed(document, mirror=self.pairs == "all")
            for label in pair.labels
            if label not in self._mirrored(pair, document)
        ]
        return document.replace(relations=relations)

    def compared(self, document: Document, answers: Answers) -> tuple[Document, Document]:
        given = document if self.pairs == "listed" else document.replace(relations=())
        proposed = [(pair, answer) for pair, answer in answers if pair.proposed]
        return self.counted_gold(document), self.annotate(given, proposed)

    def workload(self, document: Document) -> int:
        listed = len(document.relations)
        return listed if listed and self.pairs == "listed" else len(document.entities) ** 2

    def count_rows(self, example: Example) -> int:
        return self.marking.count_rows(example)

    def cost(self, example: Example) -> int:
        """Each pair that shares a pass still reads all its word states."""
        rows, pairs = self.marking.count_rows(example), len(example.targets)
        words = example.context.end - example.context.start
        return (rows * pairs > 1) * (rows * example.size + pairs * words // _STATES_A_PIECE)

    def known_types(self, trained_on: Collection[str]) -> set[str]:
        paired = {name for pair in self.type_pairs or () for name in pair if name}
        return {*paired, *trained_on} if paired or self.marking.shows_types else set()

    def _shown(self, examples: Sequence[Example]) -> tuple[list[list[Span]], ArrayBatch]:
        """Each pair's entities in the order that the model sees, and its label and features."""
        targets = [(example, pair) for example in examples for pair in example.targets]
        in_text_order = self.in_text_order
        swapped = [in_text_order and is_backwards(pair, e.document) for e, pair in targets]
        spans = [
            _entities(example.document, pair)[:: -1 if swap else 1]
            for (example, pair), swap in zip(targets, swapped, strict=True)
        ]
        batch = ArrayBatch(swapped=np.array(swapped))
        gold = [pair.labels or (self.negative,) for _, pair in targets]
        if self.multi_label:
            batch["labels"] = np.array([[k in own for k in self.labels] for own in gold], "float32")
        else:
            batch["labels"] = np.array(self.label_ids(own[0] for own in gold), np.int64)
        if self.surface_share:
            shown = zip(targets, spans, strict=True)
            ids = [surface_ids(e, head, tail, self.marking) for (e, _), (head, tail) in shown]
            batch["surface_ids"] = np.array(ids, np.int64)
        return spans, batch

    def _check_graph(self) -> None:
        check_graph(self.graph)
        if self.graph != "full" and not self.marking.prunes:
            raise InputError(
                "this marking cannot prune the tree for each pair; "
                "leave graph out, or choose the marking subject"
            )

    def _check(self) -> None:
        self._check_graph()
        if type(self.marking) is Marking:  # so that its head loads under any later graph
            self.encode_once = bool(self.encode_once)
        if self.pairs not in (None, "listed", "all"):
            raise InputError(f"pairs must be listed or all, got {self.pairs!r}")
        if not 0 < self.negative_rate <= 1 or min(self.sentence_gap, self.context) < 0:
            raise InputError(
                "negative_rate must be above 0 and at most 1, sentence_gap and context 0 or more"
            )
        if not 0 <= (self.surface_share or 0) <= 1:
            raise InputError(f"surface_share must be from 0 to 1, got {self.surface_share}")
        check_pair_rules(self.labels, self.symmetric, self.type_pairs)

    def _pairs(self, document: Document, purpose: Purpose) -> list[Pair]:
        if purpose == "predict":
            if listed := self.rules.listed(document):
                return listed
            candidates = self.rules.candidates(document)
            if self.in_text_order:
                return [pair for pair in candidates if not is_backwards(pair, document)]
            return candidates
        self._check_labelled(document)
        if self.pairs == "all":
            return self.rules.candidates(document)
        return self.rules.listed(document, mirror=purpose == "train")

    def _check_labelled(self, document: Document) -> None:
        if any(relation.label is None for relation in document.relations):
            raise InputError("a pair has no label; label it, or use predict", document.where)

    def _context_of(self, document: Document, pair: Pair) -> Span:
        return context_of(document, pair)

    def _mirrored(self, pair: Pair, document: Document) -> Collection[str]:
        return self.rules.mirrored(pair, document) if self.symmetric and self.pairs == "all" else ()

    def _is_missed(self, pair: Pair, document: Document) -> bool:
        if pair.proposed:
            return False
        return bool({*pair.labels} - {self.negative, *self._mirrored(pair, document)})

    def _passes(self, document: Document, pairs: list[Pair]) -> Iterator[Example]:
        marking = SharedText() if self.encode_once else self.marking
        by_context: dict[Span, list[Pair]] = {}
        for pair in pairs:
            by_context.setdefault(self._context_of(document, pair), []).append(pair)
        for sentences, group in by_context.items():
            context = self.collator.widened(document, sentences, self.context)
            whole = Example(document, context, sum(self.piece_counts(document, context)), group)
            yield from marking.passes(self.collator, whole, [_entities(document, p) for p in group])


def check_pair_rules(labels: Sequence[str], symmetric: Collection[str], type_pairs: object) -> None:
    if unknown := [label for label in symmetric if label not in labels]:
        raise InputError(f"the symmetric label {unknown[0]!r} is not among {labels}")
    if isinstance(type_pairs, str) and type_pairs not in ("seen", "all"):
        raise InputError("type_pairs must be seen, all, or a list of (head type, tail type)")


def as_type_pairs(type_pairs: Json) -> set[TypePair] | None:
    """None allows all, as ``seen`` does until there is data."""
    return None if type_pairs is None or isinstance(type_pairs, str) else {*map(tuple, type_pairs)}


def widened(known: Json, seen: Iterable[set[TypePair]]) -> set[TypePair] | None:
    """The ``known`` pairs of types with those of each document; or None, which allows all.

    The share of those that only one document has is about the share that new text would lose
    (Good 1953). Without types, every pair is a candidate too, whatever types a later input has.
    """
    counts = Counter(pair for pairs in seen for pair in pairs)
    is_too_few = not known and [*counts.values()].count(1) > _MOST_LOST * counts.total()
    return None if is_too_few or not any(map(any, counts)) else {*(known or ()), *counts}


def warn_unreached(lost: Sequence[Document], gold: int, what: str, purpose: Purpose) -> None:
    """Of gold that no candidate stands for."""
    fate = "are not trained on" if purpose == "train" else "count as missed"
    share = f"{len(lost) / max(gold, 1):.0%} of them"
    remedy = "to pair all types, train with --type-pairs all, or load with type_pairs='all'"
    warn_of(lost, f"gold {what}, and {fate}. That is {share}; {remedy}")


def note_facts(documents: Sequence[Document], purpose: Purpose) -> None:
    if purpose != "predict" and any(map(has_vague_relations, documents)):
        warnings.warn(USE_FACTS, InputWarning, stacklevel=4)


def _entities(document: Document, pair: Pair) -> list[Span]:
    return [document.entities[pair.head], document.entities[pair.tail]]


def _one_label_each(pair: Pair) -> list[Pair]:
    return [pair._replace(labels=(label,)) for label in pair.labels] or [pair]
