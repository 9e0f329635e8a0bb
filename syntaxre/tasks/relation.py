"""Relation extraction."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.data.base import DataModule
from syntaxre.data.modules import RelationDataModule
from syntaxre.decoding.thresholds import EVEN
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch, as_array
from syntaxre.encoders.word import WordEncoder
from syntaxre.errors import InputError, InputWarning
from syntaxre.metrics.counts import MicroF1, SemEvalF1
from syntaxre.nn.pair_features import MarkerStates, MaxPooling, PairFeatures
from syntaxre.overriding import Forwarded
from syntaxre.prediction.relations import RelationModel
from syntaxre.processing.markings import Marking, Packed
from syntaxre.processing.relation import RelationProcessor
from syntaxre.tasks.base import Task
from syntaxre.text.annotations import Json
from syntaxre.text.labels import flipped, is_directed, settle_negative
from syntaxre.text.pairs import PairRules
from syntaxre.text.pruning import check_graph


class PairTask(Task):
    """The head that `RelationTask` and `ExtractionTask` share. The first has its arguments."""

    data_module = RelationDataModule
    flips: Tensor
    graph, pairs = Forwarded[str]("_processor"), Forwarded[str]("_processor")
    negative, rules = Forwarded[str | None]("_processor"), Forwarded[PairRules]("_processor")
    multi_label, in_text_order = Forwarded[bool]("_processor"), Forwarded[bool]("_processor")
    negative_rate, encode_once = Forwarded[float]("_processor"), Forwarded[bool]("_processor")

    def __init__(
        self,
        encoder: Encoder | Description,
        labels: Sequence[str],
        *,
        graph: str | None = None,
        marking: str | Marking = "punctuation",
        features: PairFeatures | None = None,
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
        context: int = 0,
        threshold: float = EVEN,
        metric: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(encoder, labels, **options)
        over_words = isinstance(self.encoder, WordEncoder)
        packed = marking == "packed" or isinstance(marking, Packed)
        graph = graph or ("local+global" if over_words and not packed else "full")
        check_graph(graph)
        if packed:
            self.encoder.check_packing()
            if graph != "full":
                raise InputError("packed pairs share their tree; leave graph out, or make it full")
        _check_choice("pairs", pairs, "listed", "all")
        _check_choice("metric", metric, "semeval", "micro")
        if not 0 < negative_rate <= 1 or min(sentence_gap, context) < 0:
            raise InputError(
                "negative_rate must be above 0 and at most 1, sentence_gap and context 0 or more"
            )
        if encode_once and not (over_words and marking == "none"):
            raise InputError("encode_once needs marking 'none' and a WordEncoder")
        if unknown := [label for label in symmetric if label not in self.labels]:
            raise InputError(f"the symmetric label {unknown[0]!r} is not among {self.labels}")
        if isinstance(type_pairs, str):
            raise InputError(
                "type_pairs must list (head type, tail type), as data.type_pairs() does"
            )

        pairs = pairs or self._pairs_by_default()
        negative, pairs = settle_negative(self.labels, negative, pairs, multi_label)
        if negative is not None and negative not in self.labels:
            self.labels.append(negative)
        if negative_rate < 1 and pairs == "listed":
            message = "negative_rate samples generated negatives, and listed pairs have none"
            warnings.warn(message, InputWarning, stacklevel=2)
        directed = is_directed(label for label in self.labels if label != negative)
        # Such corpora put e1 first, so a reversed pair is read in that order and its label flipped.
        if in_text_order := directed and pairs == "listed":
            self.labels += [flip for flip in map(flipped, self.labels) if flip not in self.labels]
            flips = torch.tensor([self.labels.index(flipped(label)) for label in self.labels])
            self.register_buffer("flips", flips, persistent=False)
        allowed = None if type_pairs is None else {(head, tail) for head, tail in type_pairs}
        self.processor = RelationProcessor(
            self.encoder.collator,
            self.labels,
            self.attach(marking, entity_types),
            PairRules(allowed, frozenset(symmetric), sentence_gap),
            *(negative, pairs, in_text_order, negative_rate, multi_label, encode_once, graph),
            context,
        )
        self._set_threshold(threshold)
        self._note_given(features=features, context=context, threshold=threshold)

        self.pair_features = features or (MarkerStates() if packed else MaxPooling())
        dim, width = self.encoder.dim, self.pair_features.width(self.encoder.dim)
        deep = marking == "mask" if tanh is None else tanh
        self.hidden = nn.Sequential(nn.Linear(width, dim), nn.Tanh()) if deep else nn.Identity()
        self.classifier = nn.Linear(dim if deep else width, len(self.labels))
        semeval = metric == "semeval" if metric else directed
        self.metric = (SemEvalF1 if semeval else MicroF1)(self.labels, negative)

    @classmethod
    def options_from(cls, data: DataModule, given: Mapping[str, Json]) -> dict[str, Json]:
        data = cast(RelationDataModule, data)
        options: dict[str, Json] = {"multi_label": given.get("multi_label", data.multi_label)}
        if given.get("marking") in ("mask", "packed"):
            options["entity_types"] = given.get("entity_types", data.entity_types)
        if given.get("type_pairs") == "seen":
            options["type_pairs"] = data.type_pairs(given.get("negative"))
        return options

    def forward(self, batch: TensorBatch) -> Tensor:
        logits = self._classified(*self.encoded(batch), batch)
        if not self.in_text_order:
            return logits
        return torch.where(batch["swapped"][:, None], logits[:, self.flips], logits)

    def loss(self, logits: Tensor, batch: TensorBatch) -> Tensor:
        if not self.multi_label:
            return functional.cross_entropy(logits, batch["labels"])
        threshold = torch.arange(len(self.labels), device=logits.device) == self._negative_id
        gold = batch["labels"].bool() & ~threshold
        above = logits.float().masked_fill(~(gold | threshold), -torch.inf).log_softmax(1)
        below = logits.float().masked_fill(gold, -torch.inf).log_softmax(1)
        return -(above.masked_fill(~gold, 0).sum(1) + below[:, self._negative_id]).mean()

    def decode(self, logits: Tensor, batch: TensorBatch) -> list[dict[str, float]]:
        """Each pair's predicted labels, with their probabilities."""
        return cast(RelationProcessor, self.processor).chosen(as_array(logits))

    def _classified(self, words: Tensor, pieces: Tensor, batch: TensorBatch) -> Tensor:
        features = self.pair_features(words, pieces, batch)  # [pairs, width]
        return self.classifier(self.hidden(self.dropout(features)))

    def _pairs_by_default(self) -> str | None:
        return None

    @property
    def _negative_id(self) -> int:
        return self.labels.index(str(self.negative))


class RelationTask(RelationModel, PairTask):
    """Classifies pairs of entities (Tian et al. 2021, Eq. 8-10)::

        logits = W [max(sentence); max(head); max(tail)]

    A batch has ``labels``, which is ``[pairs]`` ids, or ``[pairs, labels]`` flags with
    ``multi_label``. Logits are ``[pairs, labels]``, in the order of ``self.labels``.

    Args:
        graph: The arcs that a pair sees; see `prune`. By default each paper's: ``local+global``
            for a `WordEncoder`, else, and with ``packed``, ``full``.
        marking: How the backbone sees the pair: ``markers``, ``punctuation``, ``mask``, ``none``,
            a `Marking`, or ``packed``, with which a sentence's pairs share a pass and a batch
            counts passes.
        features: The `PairFeatures` to classify, in place of the three maxima.
        entity_types: The types that ``mask`` and ``packed`` have tokens for.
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
        context: Read on into the sentences around, up to this many pieces in all.
        threshold: Below 0.5 it finds more, and above less; see `Task.decision_threshold`.
        metric: ``semeval`` or ``micro``; by default ``semeval`` if labels end like ``(e1,e2)``.

    Other arguments are `Task`'s.
    """


def _check_choice(name: str, value: str | None, *choices: str) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{name} must be {' or '.join(choices)}, got {value!r}")
