"""Sentences to find entities in, and then the relations among those."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, combinations
from typing import Any, NamedTuple

import numpy as np

from syntaxre.decoding.thresholds import EVEN, handicap
from syntaxre.errors import InputError
from syntaxre.processing.base import Arrays, Augmentation
from syntaxre.processing.batch import ArrayBatch, Opaque
from syntaxre.processing.examples import (
    Answer,
    Answers,
    Example,
    Purpose,
    Stage,
    by_length,
    excerpt,
    warn_of,
)
from syntaxre.processing.relation import RelationProcessor, note_facts, warn_unreached
from syntaxre.processing.spans import SpanProcessor
from syntaxre.processing.surface import WIDTH
from syntaxre.processing.swapping import MentionSwapping
from syntaxre.processing.tagging import Tagged
from syntaxre.scoring.triples import Facts, mention
from syntaxre.text.annotations import Json, Relation, Span, Unplaced
from syntaxre.text.document import Document
from syntaxre.text.pairs import Pair, maybe_related, sentence_index

_PIECES_A_STEP = 1024  # of one sentence's pairs in training; more become further examples

Link = tuple[Span, str, Span]


class Sentence(NamedTuple):
    """A target: a sentence's ``tagging`` example, its gold, and in training those of its pairs."""

    tagging: Example
    gold: Facts
    pairs: Sequence[Example] = ()


class Reread(NamedTuple):
    """A target: a `Pair` of entities that were found, with the states of its document's words."""

    head: int
    tail: int
    states: np.ndarray
    labels: tuple[str, ...] = ()
    proposed: bool = True


class Extracted(NamedTuple):
    """A sentence's entities, in its document's words, and the relations among them."""

    entities: list[Span]
    relations: list[Relation]


@dataclass
class ExtractionProcessor(RelationProcessor):
    """Finds entities, and then pairs them. Its arguments are `ExtractionTask`'s, and the
    ``width`` of the encoder's states.

    Its targets are `Sentence`s, and their answers `Extracted`. A batch is that of a
    `SpanProcessor`. In training it also has the gold entities' pairs, with ``pair_labels``: in
    its own rows if the marking allows, and else as the batch ``pairs``. In prediction, the pairs
    of the entities that it has found are a second `Stage`, with a `RelationProcessor`'s batches.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> task = ExtractionTask(WordEncoder(backbone), ["leads"], entity_types=["PER"])
        >>> len(task.processor.examples([Document.from_text("Mia left. Ode stayed.")], "predict"))
        2
    """

    pairs: str | None = "all"
    entity_types: list[str] = field(default_factory=list)
    max_width: int | None = None
    nested: bool | None = None
    entity_threshold: float = EVEN
    swap: float = 0.0
    width: int = 0
    reads_entities = False
    pairs_gold_entities = False  # in `evaluate` examples, so that relations are judged alone

    def __post_init__(self) -> None:
        if isinstance(self.entity_types, str) or not self.entity_types:
            raise InputError(
                "extraction needs entity_types, and the data has no entities; annotate some"
            )
        handicap(self.entity_threshold)  # which checks it
        if not 0 <= self.swap <= self.marking.reads_once:
            raise InputError(
                f"swap must be from 0 to 1, and needs the marking none; got {self.swap}"
            )
        spans = self.spans
        self.entity_types, self.left_open = [*spans.labels], spans.left_open
        self.max_width, self.nested = spans.max_width, spans.nested
        super().__post_init__()

    @property
    def spans(self) -> SpanProcessor:
        return SpanProcessor(
            self.collator, self.entity_types, self.max_width, self.nested, self.context
        )

    @property
    def least_batch(self) -> int:
        return 8 if self.marking.reads_once else 1

    def settings_from(self, documents: Sequence[Document]) -> dict[str, Json]:
        return super().settings_from(documents) | self.spans.settings_from(documents)

    def prepare_gold(self, document: Document) -> Document:
        return self.spans.prepare_gold(document)

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        note_facts(documents := [*documents], purpose)
        sentences = self.spans.examples(documents, purpose)
        links = [own for document in documents for own in self._links(document, purpose)]
        lost = [
            sentence.document
            for sentence, own in zip(sentences, links, strict=True)
            for _ in self._out_of_reach(sentence, own)
        ]
        causes = "leave their sentence, or lie far apart in a very long one"
        warn_of(lost, f"gold relations {causes}, and cannot be found")
        if purpose == "train":
            return self._with_pairs(sentences, links)
        unpaired = [
            sentence.document
            for sentence, own in zip(sentences, links, strict=True)
            for head, label, tail in own
            if label != self.negative and not self.rules.may_relate(head, label, tail)
        ]
        what = "relations join types that are not paired"
        warn_unreached(unpaired, sum(map(len, links)), what, purpose)
        examples = []
        for sentence, own in zip(sentences, links, strict=True):
            examples.append(sentence._replace(targets=[Sentence(sentence, _facts(sentence, own))]))
        return examples

    def count_rows(self, example: Example) -> int:
        return 1 if isinstance(example.targets[0], Sentence) else super().count_rows(example)

    def cost(self, example: Example) -> int:
        passes = example.targets[0].pairs
        return sum(max(RelationProcessor.cost(self, own), own.size) for own in passes)

    def collate(self, examples: Sequence[Example]) -> ArrayBatch:
        if not isinstance(examples[0].targets[0], Sentence):
            return self._pair_batch(examples)
        targets: list[Sentence] = [example.targets[0] for example in examples]
        batch = self.spans.collate([target.tagging for target in targets])
        batch["gold"], batch["targets"] = Opaque(t.gold for t in targets), Opaque(targets)
        if not (pairs := [example for target in targets for example in target.pairs]):
            return batch
        fits = all(example.size <= self.collator.budget for example in (*examples, *pairs))
        if not (fits and self.marking.reads_text_unmarked):
            batch["pairs"] = super().collate(pairs)
            batch["pair_labels"] = batch["pairs"]["labels"]
            return batch
        rows = [target.pairs or [target.tagging._replace(targets=[])] for target in targets]
        shared = super().collate([example for own in rows for example in own])
        firsts = np.cumsum([0, *map(len, rows)])[:-1, None]
        words = batch["stitch"] % batch["word_mask"].shape[1]
        return shared | {
            "stitch": firsts * shared["word_mask"].shape[1] + words,
            "sentence_mask": batch["sentence_mask"],
            "labels": batch["labels"],
            "pair_labels": shared["labels"],
            "gold": batch["gold"],
            "targets": batch["targets"],
        }

    def augmentation(self, examples: Sequence[Example]) -> Augmentation | None:
        if not self.swap:
            return None
        sentences = (example.targets[0].tagging for example in examples)
        return MentionSwapping(self.collator, self.entity_types, sentences, self.swap)

    def decode(self, logits: Arrays, batch: ArrayBatch, threshold: float) -> list[Answer]:
        """Each sentence's entities, as a stage for their pairs; or in that stage, the labels."""
        if "targets" not in batch:
            return super().decode(
                logits[1] if isinstance(logits, tuple) else logits, batch, threshold
            )
        stages = []
        found = self.spans.decode(logits[0], batch, self.entity_threshold)
        for row, (target, spans) in enumerate(zip(batch["targets"], found, strict=True)):
            first = target.tagging.targets[0].sentence.start
            entities = [Span(first + start, first + end, k, p) for start, end, k, p in spans]
            if self.pairs_gold_entities:
                entities = sorted({*target.tagging.targets[0].spans}, key=mention)
            states = logits[1][row] if self.marking.reads_once else None
            passes = [*self._second_passes(target.tagging, entities, states)]
            merge = partial(self._extracted, entities, passes)
            stages.append(Stage([example for example, _ in passes], merge))
        return stages

    def to_score(self, predictions: list[Answer], gold: list[Answer]) -> tuple[Answer, Answer]:
        facts = []
        for entities, relations in (answer or ([], []) for answer in predictions):
            found = [*map(mention, entities)]
            facts.append(Facts(found, [(found[r.head], r.label, found[r.tail]) for r in relations]))
        return facts, gold

    def annotate(self, document: Document, answers: Answers) -> Document:
        entities: list[Span] = []
        relations = []
        for _, found in answers:
            n = len(entities)
            relations += [
                Relation(n + r.head, n + r.tail, r.label, r.score) for r in found.relations
            ]
            entities += found.entities
        return document.replace(entities=entities, relations=relations)

    def workload(self, document: Document) -> int:
        return len(document.sentences)

    def compared(self, document: Document, answers: Answers) -> tuple[Document, Document]:
        return document, self.annotate(document, answers)

    def counted_gold(self, document: Document) -> Document:
        return document

    def trial(self, documents: list[Document]) -> ArrayBatch:
        batch = super().collate(super().examples(documents, "predict"))
        batch["stitch"] = np.zeros(batch["word_mask"].shape, np.int64)
        return batch

    def trials(self, documents: list[Document]) -> list[ArrayBatch]:
        if not self.marking.reads_once:
            return super().trials(documents)
        pairs, rng = self.trial(documents), np.random.default_rng(0)
        del pairs["stitch"]
        states = rng.standard_normal((*pairs["word_mask"].shape, self.width), np.float32)
        return [
            self.collate(self.examples(documents, "predict")),
            pairs | {"earlier_states": states},
        ]

    def for_export(self, batch: ArrayBatch) -> ArrayBatch:
        """If one graph runs both heads, the idle one gets the least that it needs."""
        if self.marking.reads_once:
            return batch
        if "stitch" not in batch:
            return batch | {"stitch": np.zeros((1, 2), np.int64)}
        idle = self.marking.idle_pairs(batch)
        return idle | {"surface_ids": np.zeros((len(idle["head_mask"]), WIDTH), np.int64)} | batch

    def _pair_batch(self, examples: Sequence[Example]) -> ArrayBatch:
        batch = super().collate(examples)
        if isinstance(examples[0].targets[0], Reread):
            batch["earlier_states"] = np.zeros((*batch["word_mask"].shape, self.width), np.float32)
            for row, example in zip(batch["earlier_states"], examples, strict=True):
                row[: len(example.document.words)] = example.targets[0].states
        return batch

    def _windows(self, sentence: Example) -> list[tuple[Example, int]]:
        """The parts of a sentence whose entities are paired, each with the end of its first half.

        A very long sentence has parts that overlap by half, so that its cost follows its length.
        """
        document, words, budget = (
            sentence.document,
            sentence.targets[0].sentence,
            self.collator.budget,
        )
        if sentence.size <= 3 * budget // 4:
            return [(sentence, words.end)]
        sizes = [0, *accumulate(self.piece_counts(document, words))]
        marks = range(0, sizes[-1], budget // 3)
        cuts = sorted({bisect_left(sizes, mark) for mark in marks} | {len(sizes) - 1})
        windows = []
        for start, half, end in zip(cuts, cuts[1:], [*cuts[2:], cuts[-1]], strict=False):
            own = Span(words.start + start, words.start + end)
            part = Example(document, own, sizes[end] - sizes[start], [Tagged(own, ())])
            windows.append((part, words.start + half))
        return windows

    def _second_passes(
        self, sentence: Example, entities: list[Span], states: np.ndarray | None
    ) -> Iterator[tuple[Example, list[int]]]:
        """The passes for the pairs of predicted entities, each with its entities' numbers.

        Given the ``states`` of the sentence's words, they read those, and need no context.
        """
        for window, half in self._windows(sentence) if len(entities) > 1 else ():
            numbers = _inside(entities, words := window.targets[0].sentence)
            shown = window if states is None else window._replace(context=words)
            alone = _alone(shown, [entities[i] for i in numbers], [])
            starts = [entities[i].start for i in numbers]  # the next window has the later pairs
            pairs: list[Any] = [
                p
                for p in self.rules.candidates(alone)
                if min(starts[p.head], starts[p.tail]) < half
            ]
            if states is not None:
                read = states[words.start - sentence.targets[0].sentence.start :][
                    : len(alone.words)
                ]
                pairs = [Reread(pair.head, pair.tail, read) for pair in pairs]
            yield from ((example, numbers) for example in self._passes(alone, pairs))

    def _extracted(
        self, entities: list[Span], passes: list[tuple[Example, list[int]]], found: list[Answers]
    ) -> Extracted:
        relations = [
            Relation(numbers[pair.head], numbers[pair.tail], label, score)
            for (example, numbers), answers in zip(passes, found, strict=True)
            for pair, labels in answers
            for label, score in labels.items()
            if label not in (self.negative, *self._mirrored(pair, example.document))
        ]
        return Extracted(entities, sorted(relations, key=lambda link: (link.head, link.tail)))

    def _out_of_reach(self, sentence: Example, links: list[Link]) -> Iterator[Link]:
        windows = [own.targets[0].sentence for own, _ in self._windows(sentence)] if links else []
        for head, label, tail in links:
            number = bisect_right(windows, min(head.start, tail.start), key=lambda own: own.start)
            if not number or max(head.end, tail.end) > windows[number - 1].end:
                yield head, label, tail

    def _with_pairs(self, sentences: list[Example], links: list[list[Link]]) -> list[Example]:
        """For training: each window's spans, with as many of its gold pairs as a step holds."""
        windows, documents = [], {id(own.document): own.document for own in sentences}
        doubtful = {key: maybe_related(document) for key, document in documents.items()}
        for sentence, relations in zip(sentences, links, strict=True):
            gold, facts = [*dict.fromkeys(sentence.targets[0].spans)], _facts(sentence, relations)
            for window, _ in self._windows(sentence):
                words = window.targets[0].sentence
                spans = [s for s in gold if words.start <= s.start and s.end <= words.end]
                index = {span: i for i, span in enumerate(spans)}
                kept = [
                    Relation(index[h], index[t], k)
                    for h, k, t in relations
                    if h in index and t in index
                ]
                pairs = combinations(spans, 2) if window.document.unplaced else ()
                vague = [pair for pair in pairs if doubtful[id(window.document)](*pair)]
                tagging = window._replace(
                    targets=[sentence.targets[0]._replace(sentence=words, spans=spans)]
                )
                windows.append((tagging, facts, _alone(window, spans, kept, vague)))
        passes: dict[int, list[Example]] = {}
        for example in super().examples([alone for _, _, alone in windows], "train"):
            passes.setdefault(id(example.document), []).append(example)
        examples = []
        for tagging, facts, alone in windows:
            own = passes.get(id(alone), [])
            steps = by_length(own, _PIECES_A_STEP, count_rows=self.marking.count_rows)
            for indices in [*steps] or [[]]:
                part = [own[i] for i in sorted(indices)]
                size = max(example.size for example in (tagging, *part))  # with the markers
                examples.append(
                    tagging._replace(size=size, targets=[Sentence(tagging, facts, part)])
                )
        return examples

    def _links(self, document: Document, purpose: Purpose) -> list[list[Link]]:
        """The gold relations of each sentence, which is that of the head."""
        links: list[list[Link]] = [[] for _ in document.sentences]
        if purpose != "predict":
            self._check_labelled(document)
            for relation in document.relations:
                head, tail = document.entities[relation.head], document.entities[relation.tail]
                links[sentence_index(document, head.start)].append(
                    (head, str(relation.label), tail)
                )
        return links

    def _context_of(self, document: Document, pair: Pair) -> Span:
        return Span(0, len(document.words))  # it is a sentence alone, with its context


def _facts(sentence: Example, links: list[Link]) -> Facts:
    triples = [(mention(head), label, mention(tail)) for head, label, tail in links]
    return Facts([*map(mention, sentence.targets[0].spans)], triples)


def _inside(spans: Sequence[Span], words: Span) -> list[int]:
    """The numbers of those of the sorted ``spans`` that lie within ``words``."""
    first, end = (bisect_left(spans, at, key=lambda s: s.start) for at in (words.start, words.end))
    return [i for i in range(first, end) if spans[i].end <= words.end]


def _alone(
    sentence: Example,
    entities: Sequence[Span],
    relations: list[Relation],
    vague: Sequence[tuple[Span, Span]] = (),
) -> Document:
    """A sentence in its context as a document, whose cost does not follow the whole one's."""
    first, end = sentence.context.start, sentence.context.end

    def moved(span: Span) -> Span:
        return Span(span.start - first, span.end - first, span.label)

    return excerpt(sentence.document, range(first, end)).replace(
        entities=[*map(moved, entities)],
        relations=relations,
        unplaced=[Unplaced("relations", None, [moved(a)], [moved(b)]) for a, b in vague],
        sentence_starts=[0],
    )
