"""Sentences to find entities in, and then the relations among those."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from syntaxre.processing.base import Run
from syntaxre.processing.batch import ArrayBatch, Gold
from syntaxre.processing.examples import Answer, Answers, Example, Purpose, excerpt, warn_of
from syntaxre.processing.fields import Place, typed_place
from syntaxre.processing.relation import RelationProcessor
from syntaxre.processing.spans import SpanProcessor
from syntaxre.scoring.triples import Facts, mention
from syntaxre.text.annotations import Relation, Span
from syntaxre.text.document import Document
from syntaxre.text.pairs import Pair, sentence_index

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


Logits = Callable[[ArrayBatch], np.ndarray]


@dataclass
class ExtractionProcessor(RelationProcessor):
    """Its targets are `Sentence`s, and their answers `Extracted`.

    A batch is that of a `SpanProcessor`. In training it has that of the gold ``pairs`` inside.
    Where those are packed, its rows are theirs.
    """

    entity_types: list[str] = field(default_factory=list)
    max_width: int = 1
    nested: bool = True
    settings = (*RelationProcessor.settings, "entity_types", "max_width", "nested")

    @property
    def spans(self) -> SpanProcessor:
        return SpanProcessor(
            self.collator, self.entity_types, self.max_width, self.nested, self.context
        )

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        documents = [*documents]
        sentences = self.spans.examples(documents, purpose)
        links = [own for d in documents for own in self._links(d, purpose)]
        crossing, golden = [], []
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
                golden.append(_alone(sentence, [*inside], kept))
        warn_of(crossing, "gold relations leave their sentence, and cannot be found")
        pairs: dict[int, list[Example]] = {}
        for example in super().examples(golden, "train"):
            pairs.setdefault(id(example.document), []).append(example)

        examples = []
        for number, (sentence, relations) in enumerate(zip(sentences, links, strict=True)):
            triples = [(mention(head), label, mention(tail)) for head, label, tail in relations]
            gold = Facts([*map(mention, sentence.targets[0].spans)], triples)
            own = pairs.get(id(golden[number]), []) if golden else []
            for part in [*_bounded(own, _PIECES_A_STEP)] or [[]]:
                size = max(
                    e.size for e in (sentence, *part)
                )  # markers count, or batches are padded
                target = Sentence(sentence, gold, part)
                examples.append(sentence._replace(size=size, targets=[target]))
        return examples

    def collate(self, examples: Sequence[Example]) -> ArrayBatch:
        targets: list[Sentence] = [example.targets[0] for example in examples]
        batch = self.spans.collate([target.tagging for target in targets])
        batch["gold"], batch["sentences"] = Gold(t.gold for t in targets), Gold(targets)
        if not (pairs := [example for target in targets for example in target.pairs]):
            return batch
        if not self.is_packed or any(e.size > self.collator.budget for e in (*examples, *pairs)):
            return batch | {"pairs": super().collate(pairs)}
        # The text sees no marker, so the pairs' pass serves the spans as well.
        rows = [target.pairs or [target.tagging._replace(targets=[])] for target in targets]
        shared = super().collate([example for own in rows for example in own])
        firsts = np.cumsum([0, *map(len, rows)])[:-1, None]
        words = batch["stitch"] % batch["word_mask"].shape[1]
        return shared | {
            "stitch": firsts * shared["word_mask"].shape[1] + words,
            "sentence_mask": batch["sentence_mask"],
            "labels": batch["labels"],
            "gold": batch["gold"],
            "sentences": batch["sentences"],
            "pairs": shared,
        }

    def decode(self, batch: ArrayBatch, run: Run) -> list[Answer]:
        spans, _ = run(self._for_both_heads(batch))
        return self.extracted(
            spans, batch["sentences"], lambda own: run(self._for_both_heads(own))[1]
        )

    def extracted(
        self, span_logits: np.ndarray, targets: Sequence[Sentence], pair_logits: Logits
    ) -> list[Extracted]:
        """The entities that the logits give, and the relations that a second pass finds."""
        sentences: list[Span] = [target.tagging.targets[0].sentence for target in targets]
        found = self.spans.chosen(span_logits, np.array([s.end - s.start for s in sentences]))
        answers, examples, owner = [], [], dict[int, Extracted]()
        for target, words, own in zip(targets, sentences, found, strict=True):
            entities = [Span(words.start + a, words.start + b, k, p) for a, b, k, p in own]
            answers.append(Extracted(entities, []))
            if len(entities) > 1:
                alone = _alone(target.tagging, entities, [])
                examples += (pairs := [*self._grouped(alone, self.rules.candidates(alone))])
                owner |= {id(example): answers[-1] for example in pairs}
        for part in _bounded(sorted(examples, key=lambda e: -e.size), _PIECES_A_PASS):
            chosen = iter(self.chosen(pair_logits(super().collate(part))))
            for example in part:
                for pair in example.targets:
                    unwanted = self.negative, *self.rules.mirrored(pair, example.document)
                    owner[id(example)].relations.extend(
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

    def item(self, target: Answer, label: str, identity: Answer) -> tuple[Place, str]:
        return typed_place(*identity), label

    def trial(self, documents: list[Document]) -> ArrayBatch:
        pairs = super().examples(documents, "predict")
        return self._for_both_heads(super().collate(pairs), words=3)

    def idle_pair(self, target: Sentence) -> ArrayBatch:
        """A batch of one made-up pair, for a step whose sentences have none."""
        word = Span(target.tagging.context.start, target.tagging.context.start + 1)
        alone = _alone(target.tagging, [word, word], [])
        return super().collate([*self._grouped(alone, [Pair(0, 1)])])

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

    def _for_both_heads(self, batch: ArrayBatch, words: int = 1) -> ArrayBatch:
        """An export's one graph runs both heads, so the idle one gets the least that it needs."""
        pieces, mask = batch["attention_mask"], batch["word_mask"]
        pairs = np.zeros((1, 4), np.int64)
        idle = ArrayBatch(
            stitch=np.zeros((words, words + 1), np.int64),
            added_ids=np.zeros_like(pieces),
            groups=pieces - 1,
            positions=(pieces.cumsum(1) - 1) * pieces,
            pair_rows=pairs[:, 0],
            marker_pieces=pairs,
            marker_words=pairs,
            head_mask=mask,
            tail_mask=mask,
        )
        if self.is_packed:
            idle["head_mask"] = idle["tail_mask"] = mask[:1]
            return idle | batch
        return ArrayBatch(stitch=idle["stitch"], head_mask=mask, tail_mask=mask) | batch


def _alone(sentence: Example, entities: Sequence[Span], relations: list[Relation]) -> Document:
    """A sentence in its context as a document, whose cost does not follow the whole one's."""
    first, end = sentence.context.start, sentence.context.end
    spans = [Span(s.start - first, s.end - first, s.label) for s in entities]
    words = excerpt(sentence.document, range(first, end))
    return words.replace(entities=spans, relations=relations, sentence_starts=[0])


def _bounded(examples: Sequence[Example], pieces: int) -> Iterator[list[Example]]:
    start = 0
    while start < len(examples):
        count = max(pieces // examples[start].size, 1)
        yield [*examples[start : start + count]]
        start += count
