"""Sentences to find entities in, and then the relations among those."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np

from syntaxre.errors import InputError
from syntaxre.processing.base import Arrays, Run
from syntaxre.processing.batch import ArrayBatch, Opaque
from syntaxre.processing.examples import (
    Answer,
    Answers,
    Example,
    Purpose,
    by_length,
    excerpt,
    warn_of,
)
from syntaxre.processing.relation import RelationProcessor
from syntaxre.processing.spans import SpanProcessor
from syntaxre.scoring.triples import Facts, mention
from syntaxre.text.annotations import Relation, Span, Unplaced
from syntaxre.text.document import Document
from syntaxre.text.pairs import Pair, maybe_related, sentence_index

_PIECES_A_STEP = 2048  # of one sentence's pairs in training; more become further examples
_PIECES_A_PASS = 8192  # of pairs in prediction


class Sentence(NamedTuple):
    """A target: a sentence's ``tagging`` example, its gold, and in training those of its pairs."""

    tagging: Example
    gold: Facts
    pairs: Sequence[Example] = ()


class Extracted(NamedTuple):
    """A sentence's entities, in its document's words, and the relations among them."""

    entities: list[Span]
    relations: list[Relation]


@dataclass
class ExtractionProcessor(RelationProcessor):
    """Finds entities, and then pairs them. Its arguments are `ExtractionTask`'s.

    Its targets are `Sentence`s, and their answers `Extracted`. A batch is that of a
    `SpanProcessor`. In training it also has the gold entities' pairs, with ``pair_labels``: in
    its own rows if the marking allows, and else as the batch ``pairs``.
    """

    pairs: str | None = "all"
    entity_types: list[str] = field(default_factory=list)
    max_width: int = 1
    nested: bool = True
    reads_entities = False

    def __post_init__(self) -> None:
        if isinstance(self.entity_types, str) or not self.entity_types:
            raise InputError("extraction needs entity_types; label the entities of the data")
        self.entity_types = [*self.spans.labels]
        super().__post_init__()

    @property
    def spans(self) -> SpanProcessor:
        return SpanProcessor(
            self.collator, self.entity_types, self.max_width, self.nested, self.context
        )

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        documents = [*documents]
        sentences = self.spans.examples(documents, purpose)
        links = [own for d in documents for own in self._links(d, purpose)]
        crossing, golden, doubtful = [], [], {id(d): maybe_related(d) for d in documents}
        for sentence, relations in zip(sentences, links, strict=True):
            document, [tagged] = sentence.document, sentence.targets
            spans = dict.fromkeys(s for s in tagged.spans if s.end <= tagged.sentence.end)
            inside = {span: i for i, span in enumerate(spans)}
            kept = [
                Relation(inside[h], inside[t], k)
                for h, k, t in relations
                if {h, t} <= inside.keys()
            ]
            crossing += [document] * (len(relations) - len(kept))
            if purpose == "train":
                pairs_of = combinations(inside, 2) if document.unplaced else ()
                vague = [pair for pair in pairs_of if doubtful[id(document)](*pair)]
                golden.append(_alone(sentence, [*inside], kept, vague))
        warn_of(crossing, "gold relations leave their sentence, and cannot be found")
        pairs: dict[int, list[Example]] = {}
        for example in super().examples(golden, "train"):
            pairs.setdefault(id(example.document), []).append(example)

        examples = []
        for number, (sentence, relations) in enumerate(zip(sentences, links, strict=True)):
            triples = [(mention(head), label, mention(tail)) for head, label, tail in relations]
            gold = Facts([*map(mention, sentence.targets[0].spans)], triples)
            own = pairs.get(id(golden[number]), []) if golden else []
            for indices in [*by_length(own, _PIECES_A_STEP)] or [[]]:
                part = [own[i] for i in sorted(indices)]
                size = max(example.size for example in (sentence, *part))  # with the markers
                target = Sentence(sentence, gold, part)
                examples.append(sentence._replace(size=size, targets=[target]))
        return examples

    def collate(self, examples: Sequence[Example]) -> ArrayBatch:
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

    def decode(self, logits: Arrays, batch: ArrayBatch, run: Run) -> list[Extracted]:
        """The entities that the spans' logits give, and the relations that a second pass finds."""
        answers, passes = [], []
        found = self.spans.decode(logits[0], batch, run)
        for target, spans in zip(batch["targets"], found, strict=True):
            first = target.tagging.targets[0].sentence.start
            entities = [Span(first + start, first + end, k, p) for start, end, k, p in spans]
            answers.append(answer := Extracted(entities, []))
            if len(entities) > 1:
                alone = _alone(target.tagging, entities, [])
                passes += [
                    (own, answer) for own in self._passes(alone, self.rules.candidates(alone))
                ]
        examples = [example for example, _ in passes]
        for indices in by_length(examples, _PIECES_A_PASS):
            pairs = super().collate([examples[i] for i in indices])
            chosen = iter(super().decode(run(pairs)[1], pairs, run))
            for example, answer in (passes[i] for i in indices):
                for pair in example.targets:
                    unwanted = self.negative, *self._mirrored(pair, example.document)
                    answer.relations.extend(
                        Relation(pair.head, pair.tail, label, score)
                        for label, score in next(chosen).items()
                        if label not in unwanted
                    )
        for answer in answers:
            answer.relations.sort(key=lambda relation: (relation.head, relation.tail))
        return answers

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

    def for_export(self, batch: ArrayBatch) -> ArrayBatch:
        """An export's one graph runs both heads, so the idle one gets the least that it needs."""
        if "stitch" not in batch:
            return batch | {"stitch": np.zeros((1, 2), np.int64)}
        return self.marking.idle_pairs(batch) | batch

    def _links(self, document: Document, purpose: Purpose) -> list[list[tuple[Span, str, Span]]]:
        """The gold relations of each sentence, which is that of the head."""
        links: list[list[tuple[Span, str, Span]]] = [[] for _ in document.sentences]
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
