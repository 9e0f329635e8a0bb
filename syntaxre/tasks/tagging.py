"""What role labelling and entity recognition share: spans as BIO tags, under a CRF."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from syntaxre.alignment.aligner import pad_rows
from syntaxre.encoders.base import Batch, Encoder
from syntaxre.errors import InputError
from syntaxre.nn.crf import CRF
from syntaxre.tasks.base import Task
from syntaxre.tasks.examples import IGNORED, Example, Purpose, warn_of
from syntaxre.tasks.stitching import sentence_batch, sentence_states
from syntaxre.text import bio
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document

# A prediction's start, end, label and score. Lightning cannot pass frozen dataclasses on.
Found = tuple[int, int, str, float]


class Tagged(NamedTuple):
    """A sentence to tag, with its gold spans and, for roles, its predicate."""

    sentence: Span
    spans: Sequence[Span]
    predicate: int | None = None


class TaggingTask(Task):
    """Tags each word of a sentence, in windows if the sentence is too long for the backbone.

    A batch has ``labels``, the ids of ``self.tags``, and ``sentence_mask``, both ``[sentences,
    words]``. Logits are ``[sentences, words, tags]``. A span's score is the mean probability of
    its tags.

    Args:
        crf: Train a CRF. If false, each word has its own softmax; decoding still obeys BIO.

    Other arguments are `Task`'s.
    """

    predicate_id = 0

    def __init__(
        self,
        encoder: Encoder | dict[str, Any],
        labels: Sequence[str],
        *,
        crf: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(encoder, labels, **options)
        self.tags = bio.tag_set(self.labels)
        self.classifier = nn.Linear(self.encoder.dim, len(self.tags))
        self.crf, self.use_crf = CRF(self.tags, learned=crf), crf

    def targets(self, document: Document) -> Iterator[Tagged]:
        """What there is to tag in a document."""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Tensor:
        return self.classifier(self.dropout(sentence_states(self.encoder, batch)))

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        tags, mask = batch["labels"], batch["sentence_mask"]
        if self.use_crf:
            total = self.crf(logits, tags, mask).sum()
        else:
            wanted = tags.masked_fill(~mask, IGNORED).flatten()
            total = functional.cross_entropy(logits.flatten(0, 1), wanted, reduction="sum")
        # Dividing by words would weigh a word less for being in a batch of long sentences.
        return total / len(mask)

    def decode(self, logits: Tensor, batch: Batch) -> list[list[Found]]:
        """Each sentence's spans, counted from its first word."""
        mask = batch["sentence_mask"]
        best = self.crf.decode(logits, mask)
        chances = self.crf.marginals(logits, mask).gather(2, best[..., None]).squeeze(2)
        return [
            [
                (span.start, span.end, str(span.label), fmean(scores[span.start : span.end]))
                for span in bio.tags_to_spans([self.tags[i] for i in ids])
            ]
            for ids, scores in zip(best.tolist(), chances.tolist(), strict=True)
        ]

    def score(self, predictions: list[Any], batch: Batch) -> None:
        predicted, gold = (
            [[Span(*span) for span in row] for row in rows] for rows in (predictions, batch["gold"])
        )
        self.metric.update(predicted, gold)

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        examples, unreached = [], []
        for document in documents:
            for target in self.targets(document):
                if purpose == "predict":
                    target = target._replace(spans=())
                if any(span.label is None for span in target.spans):
                    raise InputError("a span has no label; label it", document.where)
                if purpose == "train":
                    self.check_known((span.label for span in target.spans), document)
                unreached += [document] * (len({*target.spans}) - len(_taggable(target)))
                size = sum(self.piece_counts(document, target.sentence))
                examples.append(Example(document, target.sentence, size, [target]))
        fate = "are not trained on" if purpose == "train" else "are scored all the same"
        warn_of(unreached, f"gold spans overlap a longer one or leave their sentence, and {fate}")
        return examples

    def make_batch(self, examples: Sequence[Example]) -> Batch:
        targets = [example.targets[0] for example in examples]
        predicates = [target.predicate for target in targets if target.predicate is not None]
        batch = sentence_batch(self.encoder, examples, predicates, self.predicate_id)
        batch["labels"] = pad_rows([self._tag_ids(target) for target in targets], 0)
        batch["gold"] = [_from_sentence_start(target.spans, target) for target in targets]
        return batch

    def _tag_ids(self, target: Tagged) -> list[int]:
        spans = [Span(*span) for span in _from_sentence_start(_taggable(target), target)]
        tags = bio.spans_to_tags(spans, target.sentence.end - target.sentence.start)
        return [self.tags.index(tag) if tag in self.tags else 0 for tag in tags]


def placed(target: Tagged, found: Iterable[Found]) -> list[Span]:
    """Predicted spans, counted from the start of the document."""
    shift = target.sentence.start
    return [Span(start + shift, end + shift, label, score) for start, end, label, score in found]


def _taggable(target: Tagged) -> list[Span]:
    start, end = target.sentence.start, target.sentence.end
    return bio.outermost(span for span in target.spans if start <= span.start and span.end <= end)


def _from_sentence_start(spans: Iterable[Span], target: Tagged) -> list[tuple[int, int, Any]]:
    shift = target.sentence.start
    return [(span.start - shift, span.end - shift, span.label) for span in spans]
