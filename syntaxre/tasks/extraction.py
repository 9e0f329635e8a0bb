"""From text to entities and relations."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, cast

from torch import Tensor

from syntaxre.data.base import DataModule
from syntaxre.data.modules import ExtractionDataModule
from syntaxre.decoding.thresholds import EVEN
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.errors import InputError
from syntaxre.introspection import is_built_in
from syntaxre.metrics.counts import ExtractionF1
from syntaxre.nn.heads.spans import SpanClassifier, summed_loss
from syntaxre.nn.pair_features import PairFeatures
from syntaxre.nn.pooling import stitched
from syntaxre.processing.extraction import ExtractionProcessor
from syntaxre.processing.markings import Marking
from syntaxre.tasks.base import Logits
from syntaxre.tasks.pairs import PairTask, graph_for, marking_for, pair_options
from syntaxre.text.annotations import Json

_LAYER_DECAY = 0.85
_SWAPPED_SENTENCES = 60  # swapping pays on a small corpus, and costs on a large one


class ExtractionLogits(NamedTuple):
    """``spans`` as for `SpanNERTask`, and ``pairs`` as for `RelationTask`, if the batch has any."""

    spans: Tensor | None
    pairs: Tensor | None


class ExtractionTask(PairTask):
    """Finds the entities of each sentence, and then the relations among them, with one encoder.

    Logits are a pair ``(spans, pairs)``. In training, the pairs are those of the gold entities.
    In prediction, a second stage has those of the entities that it has found.
    Predictions replace a document's entities and relations.

    ``batch["labels"]`` is ``[sentences, first word, width - 1]``: 0 for no entity, 1 + the index
    in ``entity_types``, or -100 past the sentence's end. A validation batch has no pairs, nor has
    a training batch without candidates; ``pairs`` is then None.

    Args:
        labels: The relations' labels, such as ``data.labels``.
        entity_types: The entities' labels, such as ``data.entity_types``.
        max_width: As for `SpanNERTask`.
        nested: Likewise.
        smoothing: The share of an entity's label that goes to spans a word longer or shorter.
        entity_threshold: As `Task.decision_threshold`, for the entities.
        swap: The share of training mentions that take the words of another of their type, anew
            in each epoch. It needs our DataModule.

    Other arguments are `RelationTask`'s. The ``threshold`` is that of the relations.
    `train` sets ``entity_threshold`` and ``swap`` by the size of the corpus.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> encoder = WordEncoder(backbone)
        >>> task = ExtractionTask(encoder, ["leads"], entity_types=["ORG", "PER"], max_width=4)
        >>> spans, link = [Span(0, 1, "PER"), Span(2, 3, "ORG")], Relation(0, 1, "leads")
        >>> document = Document(["Mia", "runs", "Zorbo"], entities=spans, relations=[link])
        >>> logits = task(task.collate(task.examples([document])))
        >>> logits.spans.shape, logits.pairs.shape
        (torch.Size([1, 3, 4, 3]), torch.Size([2, 2]))
    """

    name = "extraction"
    field = "triples"
    processor_class: ClassVar[type[ExtractionProcessor]] = ExtractionProcessor
    data_module = ExtractionDataModule
    processor: ExtractionProcessor

    def __init__(
        self,
        encoder: Encoder | Description,
        labels: Sequence[str],
        *,
        entity_types: Sequence[str] = (),
        max_width: int | None = None,
        nested: bool | None = None,
        smoothing: float = 0.1,
        entity_threshold: float = 0.25,
        swap: float = 0.0,
        marking: str | Marking = "none",
        features: PairFeatures | None = None,
        tanh: bool | None = None,
        graph: str | None = None,
        negative: str | None = None,
        negative_rate: float = 1.0,
        type_pairs: Sequence[Sequence[str | None]] | str | None = "seen",
        symmetric: Sequence[str] = (),
        multi_label: bool = False,
        encode_once: bool | None = None,
        context: int = 0,
        threshold: float | None = None,
        surface_share: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(encoder, labels, **options)
        attached = self.attach(marking_for(marking, encode_once, graph), entity_types)
        self.processor = processor = self.processor_class(
            self.encoder.collator,
            self.labels,
            attached,
            graph=graph_for(self.encoder, attached, graph),
            negative=negative,
            negative_rate=negative_rate,
            type_pairs=type_pairs,
            symmetric=symmetric,
            multi_label=multi_label,
            encode_once=encode_once,
            context=context,
            threshold=EVEN if threshold is None else threshold,
            surface_share=surface_share,
            entity_types=cast(list[str], entity_types),
            max_width=max_width,
            nested=nested,
            entity_threshold=entity_threshold,
            swap=swap,
            width=self.encoder.dim,
        )
        if not 0 <= smoothing < 1:
            raise InputError(f"smoothing must be from 0 to below 1, got {smoothing}")
        self.smoothing = smoothing
        self.chooses_threshold = None if threshold is None else False
        self.build_head(features, tanh)
        self.metric = ExtractionF1(self.labels, processor.negative, entity_types, sorted(symmetric))
        self.spans = SpanClassifier(self.encoder.dim, len(entity_types), max_width)

    @classmethod
    def options_from(cls, data: DataModule, given: Mapping[str, Json]) -> dict[str, Json]:
        found = cast(ExtractionDataModule, data)
        own = {"entity_types": found.entity_types, **found.span_options()}
        marking = given.get("marking", "none"), given.get("encode_once"), given.get("graph")
        if marking_for(*marking) == "once":
            # The embeddings' dense gradient would be much of such a short step.
            own |= {"freeze": "embeddings", "layer_decay": _LAYER_DECAY}
            sentences = sum(len(document.sentences) for document in data.documents["train"])
            sentences = min(sentences, data.limit or sentences)
            # From few labels, a model is shy of entities.
            own["entity_threshold"] = round(min(max(sentences / 2000, 0.05), 0.25), 2)
            if is_built_in(cls):  # a subclass may look the words up in their document
                own["swap"] = round(min(_SWAPPED_SENTENCES / sentences, 0.5), 2)
        return pair_options(cls, found, given) | {k: given.get(k, v) for k, v in own.items()}

    def _usual_rates(self, batch_size: int) -> dict[str, float]:
        rates = super()._usual_rates(batch_size)
        is_decayed = self.processor.marking.reads_once and self.fit_options["layer_decay"] < 1
        return rates | {"lr": 2 * rates["lr"]} if is_decayed else rates

    def forward(self, batch: TensorBatch) -> ExtractionLogits:
        if "earlier_states" in batch:
            words = batch["states"] = batch["earlier_states"].to(self.classifier.weight.dtype)
            return ExtractionLogits(None, self.pair_logits(words, words, batch))
        words, pieces = self.encoder(batch)
        spans = pairs = None
        if "head_mask" in batch:
            pairs = self.pair_logits(words, pieces, batch)
        if "stitch" in batch:
            batch["states"] = stitched(words, batch["stitch"])
            spans = self.spans(self.dropout(batch["states"]), self.processor.max_width)
        if "pairs" in batch:
            pairs = ExtractionTask.forward(self, batch["pairs"]).pairs
            batch["pair_states"] = batch["pairs"].pop("pair_states")
        return ExtractionLogits(spans, pairs)

    def loss(self, logits: ExtractionLogits, batch: TensorBatch) -> Tensor:
        """Every span and every pair weighs the same, and the sum is divided by the sentences."""
        total = summed_loss(cast(Tensor, logits.spans), batch["labels"], self.smoothing)
        if logits.pairs is None:
            # Several processes stay in step only if every weight gets a gradient.
            head = self.pair_features, self.hidden, self.classifier, self.both_sides
            idle = (weights for part in head if part is not None for weights in part.parameters())
            return (total + 0 * sum(weights.sum() for weights in idle)) / len(batch["labels"])
        pairs = self.pairs_loss(logits.pairs, batch["pair_labels"], batch)
        return (total + len(logits.pairs) * pairs) / len(batch["labels"])

    def readout(self, logits: ExtractionLogits, batch: TensorBatch) -> Logits:
        """If the text is read once, the first stage hands its word states to the second."""
        spans, pairs = logits
        if self.processor.marking.reads_once:
            return pairs if spans is None else (spans, batch["states"])
        if pairs is None:
            return logits
        return ExtractionLogits(spans, self.with_surface(pairs, batch.get("pairs", batch)))
