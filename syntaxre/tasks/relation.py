"""Relation extraction."""

from __future__ import annotations

import random
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.data.trees import Parser
from syntaxre.encoders.base import Batch, Encoder
from syntaxre.encoders.word import WordEncoder
from syntaxre.errors import InputError, InputWarning
from syntaxre.metrics.relations import MicroF1, SemEvalF1
from syntaxre.tasks import inference
from syntaxre.tasks.base import Task
from syntaxre.tasks.entity_markers import EntityMarkers
from syntaxre.tasks.entity_sources import entity_finder
from syntaxre.tasks.examples import IGNORED, Example, Purpose, warn_of
from syntaxre.tasks.relation_batches import pair_batch
from syntaxre.text.annotations import Relation, Span
from syntaxre.text.document import Document
from syntaxre.text.labels import flipped, is_directed, settle_negative
from syntaxre.text.pairs import Pair, PairRules, context_of, is_backwards
from syntaxre.text.pruning import check_graph

_SHARED_PAIRS = 128


class RelationTask(Task):
    """Classifies pairs of entities (Tian et al. 2021, Eq. 8-10)::

        logits = W [max(sentence); max(head); max(tail)]

    A batch has ``labels``, which is ``[pairs]`` ids, or ``[pairs, labels]`` flags with
    ``multi_label``. Logits are ``[pairs, labels]``, in the order of ``self.labels``.

    Args:
        graph: The arcs that a pair sees; see `prune`. By default each paper's: ``local+global``
            for a `WordEncoder`, else ``full``.
        marking: How the backbone sees the pair: ``markers``, ``punctuation``, ``mask`` or ``none``.
        entity_types: The types that ``mask`` has tokens for, such as ``data.entity_types``.
        tanh: Put a tanh layer before the classifier; by default only with ``mask``.
        negative: The label for "no relation". By default it is recognised by its name, such as
            ``Other``, ``no_relation`` or ``NA``; if ``labels`` has none, one is added.
        pairs: ``listed`` trains and scores the pairs in ``relations``, and ``all`` every candidate.
            By default ``listed`` if ``labels`` holds the negative label, else ``all``.
        negative_rate: The share of generated negative pairs to train on. All are scored.
        type_pairs: The ``(head type, tail type)`` of candidates, such as ``data.type_pairs()``.
        symmetric: Labels that hold both ways. They are trained both ways and counted once.
        sentence_gap: How many sentences apart the entities of a candidate may be.
        multi_label: Predict every label that outscores the negative one, with the adaptive
            threshold loss of Zhou et al. (2021).
        encode_once: Run the backbone once for all pairs of a sentence. It needs a `WordEncoder`
            and ``marking="none"``, and a batch then counts sentences.
        metric: ``semeval`` or ``micro``; by default ``semeval`` if labels end like ``(e1,e2)``.

    Other arguments are `Task`'s.
    """

    name = "relation"
    flips: Tensor

    def __init__(
        self,
        encoder: Encoder | dict[str, Any],
        labels: Sequence[str],
        *,
        graph: str | None = None,
        marking: str = "punctuation",
        entity_types: Sequence[str] = (),
        tanh: bool | None = None,
        negative: str | None = None,
        pairs: str | None = None,
        negative_rate: float = 1.0,
        type_pairs: Sequence[Sequence[str | None]] | None = None,
        symmetric: Sequence[str] = (),
        sentence_gap: int = 0,
        multi_label: bool = False,
        encode_once: bool = False,
        metric: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(encoder, labels, **options)
        over_words = isinstance(self.encoder, WordEncoder)
        self.graph = graph or ("local+global" if over_words else "full")
        check_graph(self.graph)
        _check_choice("pairs", pairs, "listed", "all")
        _check_choice("metric", metric, "semeval", "micro")
        if not 0 < negative_rate <= 1 or sentence_gap < 0:
            raise InputError("negative_rate must be above 0 and at most 1, sentence_gap 0 or more")
        if encode_once and not (over_words and marking == "none"):
            raise InputError("encode_once needs marking 'none' and a WordEncoder")
        if unknown := [label for label in symmetric if label not in self.labels]:
            raise InputError(f"the symmetric label {unknown[0]!r} is not among {self.labels}")

        if isinstance(type_pairs, str):
            raise InputError(
                "type_pairs must list (head type, tail type), as data.type_pairs() does"
            )

        self.negative, self.pairs = settle_negative(self.labels, negative, pairs, multi_label)
        if self.negative is not None and self.negative not in self.labels:
            self.labels.append(self.negative)
        if negative_rate < 1 and self.pairs == "listed":
            message = "negative_rate samples generated negatives, and listed pairs have none"
            warnings.warn(message, InputWarning, stacklevel=2)
        directed = is_directed(label for label in self.labels if label != self.negative)
        # Such corpora put e1 first, so a reversed pair is read in that order and its label flipped.
        self.in_text_order = directed and self.pairs == "listed"
        if self.in_text_order:
            self.labels += [flip for flip in map(flipped, self.labels) if flip not in self.labels]
            flips = torch.tensor([self.labels.index(flipped(label)) for label in self.labels])
            self.register_buffer("flips", flips, persistent=False)
        allowed = None if type_pairs is None else {(head, tail) for head, tail in type_pairs}
        self.rules = PairRules(allowed, frozenset(symmetric), sentence_gap)
        self.negative_rate, self.multi_label = negative_rate, multi_label
        self.encode_once = encode_once
        self.markers = EntityMarkers(self.encoder, marking, entity_types)

        dim = self.encoder.dim
        deep = marking == "mask" if tanh is None else tanh
        self.hidden = nn.Sequential(nn.Linear(3 * dim, dim), nn.Tanh()) if deep else nn.Identity()
        self.classifier = nn.Linear(dim if deep else 3 * dim, len(self.labels))
        semeval = metric == "semeval" if metric else directed
        self.metric = (SemEvalF1 if semeval else MicroF1)(self.labels, self.negative)

    def forward(self, batch: Batch) -> Tensor:
        words = self.encoder(batch).words  # [pairs, words, dim]
        pooled = [
            words.masked_fill(~batch[mask][..., None], -torch.inf).max(1).values
            for mask in ("word_mask", "head_mask", "tail_mask")
        ]
        logits = self.classifier(self.hidden(self.dropout(torch.cat(pooled, 1))))
        if not self.in_text_order:
            return logits
        return torch.where(batch["swapped"][:, None], logits[:, self.flips], logits)

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        if not self.multi_label:
            return functional.cross_entropy(logits, batch["labels"])
        threshold = torch.arange(len(self.labels), device=logits.device) == self._negative_id
        gold = batch["labels"].bool() & ~threshold
        above = logits.float().masked_fill(~(gold | threshold), -torch.inf).log_softmax(1)
        below = logits.float().masked_fill(gold, -torch.inf).log_softmax(1)
        return -(above.masked_fill(~gold, 0).sum(1) + below[:, self._negative_id]).mean()

    def decode(self, logits: Tensor, batch: Batch) -> list[dict[str, float]]:
        """Each pair's predicted labels, with their probabilities."""
        if not self.multi_label:
            chances, ids = (part.tolist() for part in logits.float().softmax(1).max(1))
            return [{self.labels[i]: p} for i, p in zip(ids, chances, strict=True)]
        answers = []
        for row in (logits.float() - logits[:, self._negative_id, None]).sigmoid().tolist():
            scores = {k: p for k, p in zip(self.labels, row, strict=True) if k != self.negative}
            chosen = {label: p for label, p in scores.items() if p > 0.5}
            answers.append(chosen or {str(self.negative): 1 - max(scores.values(), default=0)})
        return answers

    def score(self, predictions: list[Any], batch: Batch) -> None:
        predicted, wanted = [], []
        for answer, (labels, proposed, mirrored) in zip(predictions, batch["gold"], strict=True):
            predicted.append([label for label in answer if proposed and label not in mirrored])
            wanted.append([label for label in labels if label not in mirrored])
        self.metric.update(predicted, wanted)

    def examples(self, documents: Iterable[Document], purpose: Purpose = "train") -> list[Example]:
        examples: list[Example] = []
        unreached, several, rng = [], [], random.Random(0)
        for document in documents:
            pairs = self._pairs(document, purpose)
            if purpose != "predict":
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
        cut = [e.document for e in examples if e.size > self.encoder.budget]
        warn_of(cut, "pairs lie in more text than fits, and are read in a window around them")
        return examples

    def make_batch(self, examples: Sequence[Example]) -> Batch:
        batch = pair_batch(examples, self.encoder, self.markers, self.graph, self.in_text_order)
        targets = [(example.document, pair) for example in examples for pair in example.targets]
        batch["gold"] = [(p.labels, p.proposed, [*self._mirrored(p, d)]) for d, p in targets]
        gold = [pair.labels or (self.negative,) for _, pair in targets]
        if self.multi_label:
            batch["labels"] = torch.tensor(
                [[k in own for k in self.labels] for own in gold]
            ).float()
        else:
            ids: dict[str | None, int] = {label: i for i, label in enumerate(self.labels)}
            batch["labels"] = torch.tensor([ids.get(own[0], IGNORED) for own in gold])
        return batch

    def annotate(self, document: Document, answers: Sequence[tuple[Any, Any]]) -> Document:
        """Listed pairs come back in order whatever their label; candidates only if related."""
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

    def stream(
        self,
        inputs: Any,
        *,
        parser: Parser | None = None,
        reparse: bool | None = None,
        batch_size: int = 64,
        entities: Any = None,
        all_pairs: bool = False,
    ) -> Iterator[Document]:
        """Like `Task.stream`. A document's listed pairs are classified, or else all candidates.

        Args:
            entities: Finds the entities of documents that have none: a `NERTask`, its folder,
                ``"parser"`` for those of the spaCy pipeline, or a callable on documents.
            all_pairs: Ignore the listed pairs.
        """
        find_entities = entity_finder(self, entities, parser)
        for chunk in inference.parsed_chunks(self, inputs, parser, reparse):
            documents = [d.replace(relations=()) if all_pairs else d for d in find_entities(chunk)]
            yield from inference.annotated(self, documents, batch_size)

    @property
    def _negative_id(self) -> int:
        return self.labels.index(str(self.negative))

    def _pairs(self, document: Document, purpose: Purpose) -> list[Pair]:
        if purpose == "predict":
            return self.rules.listed(document) or [
                pair
                for pair in self.rules.candidates(document)
                if not (self.in_text_order and is_backwards(pair, document))
            ]
        if any(relation.label is None for relation in document.relations):
            raise InputError("a pair has no label; label it, or use predict", document.where)
        if self.pairs == "all":
            return self.rules.candidates(document)
        return self.rules.listed(document, mirror=purpose == "train")

    def _mirrored(self, pair: Pair, document: Document) -> Iterable[str]:
        return self.rules.mirrored(pair, document) if self.pairs == "all" else ()

    def _is_missed(self, pair: Pair, document: Document) -> bool:
        if pair.proposed:
            return False
        return bool({*pair.labels} - {self.negative, *self._mirrored(pair, document)})

    def _grouped(self, document: Document, pairs: list[Pair]) -> Iterator[Example]:
        by_context: dict[Span, list[Pair]] = {}
        for pair in pairs:
            by_context.setdefault(context_of(document, pair), []).append(pair)
        for context, group in by_context.items():
            size = sum(self.piece_counts(document, context))
            step = _SHARED_PAIRS if self.encode_once and size <= self.encoder.budget else 1
            for start in range(0, len(group), step):
                ends = (document.entities[i] for i in (group[start].head, group[start].tail))
                marked = size + self.markers.size(*ends)
                yield Example(document, context, marked, group[start : start + step])


def _one_label_each(pair: Pair) -> list[Pair]:
    return [pair._replace(labels=(label,)) for label in pair.labels] or [pair]


def _check_choice(name: str, value: str | None, *choices: str) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{name} must be {' or '.join(choices)}, got {value!r}")
