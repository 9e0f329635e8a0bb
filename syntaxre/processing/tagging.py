"""Spans as BIO tags."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from syntaxre.alignment.aligner import pad_rows
from syntaxre.decoding.bio_paths import TagPaths
from syntaxre.decoding.thresholds import EVEN, handicap
from syntaxre.errors import InputError, InputWarning
from syntaxre.processing.base import Arrays, Processor
from syntaxre.processing.batch import ArrayBatch, Opaque
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Answer, Answers, Example, Purpose, warn_of
from syntaxre.text import bio
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document
from syntaxre.text.entity_types import ONE_TYPE, of_one_type, without_untyped_names
from syntaxre.text.pairs import sentence_index

Found = tuple[int, int, str, float]  # a prediction's start, end, label and score


class Tagged(NamedTuple):
    """A sentence to tag, with its gold spans and, for roles, its predicate and sense.

    It ``has_gap`` if it may hold a gold span that could not be placed.
    """

    sentence: Span
    spans: Sequence[Span]
    predicate: int | None = None
    sense: str | None = None
    has_gap: bool = False


class TaggingProcessor(Processor):
    """Spans as BIO ``tags``. Its targets are `Tagged`, and their answers lists of `Found`."""

    gives_probabilities = True
    learns_around_gaps = False  # tags cannot say that a word's label is not known

    def __init__(self, collator: Collator, labels: list[str], threshold: float = EVEN) -> None:
        super().__init__(collator, labels)
        self.tags = bio.tag_set(labels)
        self.set_threshold(threshold)

    @property
    def has_threshold(self) -> bool:
        return True

    def targets(self, document: Document) -> Iterator[Tagged]:
        """What there is to tag in a document."""
        raise NotImplementedError

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        examples, unreached, gaps = [], [], []
        for document in documents:
            for target in self.targets(_widened(document) if purpose == "train" else document):
                if purpose == "predict":
                    target = target._replace(spans=(), sense=None)
                if any(span.label is None for span in target.spans):
                    raise InputError("a span has no label; label it", document.where)
                if purpose == "train" and target.has_gap and not self.learns_around_gaps:
                    gaps.append(document)
                    continue
                if purpose == "train":
                    self.check_known((span.label for span in target.spans), document)
                unreached += [document] * (len({*target.spans}) - len(self.reachable(target)))
                size = sum(self.piece_counts(document, target.sentence))
                examples.append(Example(document, target.sentence, size, [target]))
        labels = (span.label for example in examples for span in example.targets[0].spans)
        if purpose == "train" and examples and all(label == "V" for label in labels):
            message = "the training data has no span at all, so the model learns to find none"
            warnings.warn(message, InputWarning, stacklevel=3)
        fate = "are not trained on" if purpose == "train" else "are scored all the same"
        self._warn_unreached(unreached, fate)
        cause = "may hold a name that was not placed; to train on them too, give --set spans=true"
        warn_of(gaps, f"sentences {cause}")
        return examples

    def collate(self, examples: Sequence[Example]) -> ArrayBatch:
        targets = [example.targets[0] for example in examples]
        batch = self.collator.sentences(examples)
        batch["labels"] = pad_rows([self._tag_ids(target) for target in targets], 0)
        batch["gold"] = Opaque(from_sentence_start(target.spans, target) for target in targets)
        return batch

    def decode(self, logits: Arrays, batch: ArrayBatch, threshold: float) -> list[Answer]:
        """From the emissions and the CRF's three tables, as the task's ``readout`` gives them."""
        logits, *tables = logits
        best = TagPaths(*tables, outside=handicap(threshold)).best
        rows = zip(logits, batch["sentence_mask"], strict=True)
        return [self._found(*best(emissions[real])) for emissions, real in rows]

    def _found(self, tag_ids: list[int], chances: list[float]) -> list[Found]:
        """A sentence's spans, counted from its first word."""
        return [
            (span.start, span.end, str(span.label), fmean(chances[span.start : span.end]))
            for span in bio.tags_to_spans([self.tags[i] for i in tag_ids])
        ]

    def to_score(self, predictions: list[Answer], gold: list[Answer]) -> tuple[Answer, Answer]:
        found, wanted = ([[Span(*s) for s in row] for row in rows] for rows in (predictions, gold))
        return found, wanted

    def reachable(self, target: Tagged) -> list[Span]:
        """The gold spans that the model can give."""
        start, end = target.sentence.start, target.sentence.end
        return bio.outermost(s for s in target.spans if start <= s.start and s.end <= end)

    def _warn_unreached(self, documents: list[Document], fate: str) -> None:
        warn_of(documents, f"gold spans overlap a longer one or leave their sentence, and {fate}")

    def _tag_ids(self, target: Tagged) -> list[int]:
        spans = [Span(*span) for span in from_sentence_start(self.reachable(target), target)]
        tags = bio.spans_to_tags(spans, target.sentence.end - target.sentence.start)
        return [self.tags.index(tag) if tag in self.tags else 0 for tag in tags]


class NERProcessor(TaggingProcessor):
    """Tags the entities of each sentence. Its arguments are `NERTask`'s.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> processor = NERTask(WordEncoder(backbone), ["PER"]).processor
        >>> examples = processor.examples([Document(["Mia", "runs"], entities=[Span(0, 1, "PER")])])
        >>> [processor.tags[i] for i in processor.collate(examples)["labels"][0]]
        ['B-PER', 'O']
    """

    def targets(self, document: Document) -> Iterator[Tagged]:
        entities: list[list[Span]] = [[] for _ in document.sentences]
        for entity in document.entities:
            entities[sentence_index(document, entity.start)].append(entity)
        absent = (own for own in document.unplaced if own.kind == "entities")
        gaps = {sentence_index(document, span.start) for own in absent for span in own.tails}
        for number, (sentence, spans) in enumerate(zip(document.sentences, entities, strict=True)):
            yield Tagged(sentence, spans, has_gap=number in gaps)

    def prepare_gold(self, document: Document) -> Document:
        return with_types([document], self.labels)[0]

    def annotate(self, document: Document, answers: Answers) -> Document:
        entities = [span for target, found in answers for span in placed(target, found)]
        return document.replace(entities=entities, relations=())


def with_types(documents: Sequence[Document], types: Sequence[str]) -> list[Document]:
    """Labelled documents for a model that finds entities of these types."""
    if types in ([], [ONE_TYPE]):
        return [*map(of_one_type, documents)]
    typed = [*map(without_untyped_names, documents)]
    lost = [old for old, new in zip(documents, typed, strict=True) if new is not old]
    warn_of(lost, "documents have a name without a type, whose relations count as missed; add it")
    return typed


def _widened(document: Document) -> Document:
    """With `Unplaced` spans on the words that cover them, so that those are taught as no O."""
    if not document.unplaced:
        return document
    entities, arguments = [*document.entities], dict[int, list[Span]]()
    for own in document.unplaced:
        if own.kind == "entities" and own.label:
            entities += [Span(span.start, span.end, own.label) for span in own.heads]
        for predicate in own.heads if own.kind == "roles" else ():
            arguments.setdefault(predicate.start, []).extend(own.tails)
    frames = [
        replace(frame, arguments=[*frame.arguments, *arguments.get(frame.predicate, ())])
        for frame in document.frames
    ]
    return document.replace(entities=entities, frames=frames)


def placed(target: Tagged, found: Iterable[Found]) -> list[Span]:
    """Predicted spans, counted from the start of the document."""
    shift = target.sentence.start
    return [Span(start + shift, end + shift, label, score) for start, end, label, score in found]


def from_sentence_start(spans: Iterable[Span], own: Tagged) -> list[tuple[int, int, str | None]]:
    shift = own.sentence.start
    return [(span.start - shift, span.end - shift, span.label) for span in spans]
