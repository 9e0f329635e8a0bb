"""Relation extraction."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, cast

from torch import Tensor

from syntaxre.data.base import DataModule
from syntaxre.data.modules import RelationDataModule
from syntaxre.decoding.thresholds import EVEN
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.encoders.word import WordEncoder
from syntaxre.errors import InputError
from syntaxre.metrics.counts import MicroF1, SemEvalF1
from syntaxre.nn.pair_features import PairFeatures
from syntaxre.processing.markings import Marking
from syntaxre.processing.relation import RelationProcessor
from syntaxre.tasks.pairs import PairTask, graph_for, marking_for, pair_options
from syntaxre.text.annotations import Json

_METRICS = {"semeval": SemEvalF1, "micro": MicroF1}


class RelationTask(PairTask):
    """Classifies pairs of entities (Tian et al. 2021, Eq. 8-10)::

        logits = W [max(sentence); max(head); max(tail)]

    A batch has ``labels``, which is ``[pairs]`` ids, or ``[pairs, labels]`` flags with
    ``multi_label``. Logits are ``[pairs, labels]``, in the order of ``self.labels``.

    Prediction classifies a document's listed pairs, which come back in order whatever their label.
    If it lists none, all candidates are classified, and the related ones come back.

    Args:
        marking: How the backbone sees the pair: ``markers``, ``punctuation``, ``mask``, or a
            `Marking`. These take a pass of the backbone for each pair. ``subject`` takes one for
            each entity, and ``packed`` and ``none`` one for each sentence; a batch then counts
            sentences.
        entity_types: The types that ``mask``, ``subject``, ``packed`` and ``none`` know.
        features: The `PairFeatures` to classify, in place of the three maxima.
        tanh: Put a tanh layer before the classifier; by default only with ``mask``.
        metric: ``semeval`` or ``micro``; by default ``semeval`` if labels end like ``(e1,e2)``.
        graph: The arcs that a pair sees; see `prune`. By default each paper's: ``local+global``
            for a `WordEncoder` with one of our layers; else, and with ``packed`` or ``none``,
            ``full``.
        negative: The label for "no relation". By default it is recognised by its name, such as
            ``Other``, ``no_relation`` or ``NA``; if ``labels`` has none, one is added.
        pairs: ``listed`` trains and scores the pairs in ``relations``, and ``all`` every candidate.
            By default ``listed`` if the training data lists its negative pairs, else ``all``.
        negative_rate: The share of generated negative pairs to train on. All are scored.
        type_pairs: The ``(head type, tail type)`` of candidates; ``seen`` for those that the
            DataModule's training relations have, or ``all``.
        symmetric: Labels that hold both ways. They are trained both ways and counted once.
        sentence_gap: How many sentences apart the entities of a candidate may be.
        multi_label: Predict every label that outscores the negative one, with the adaptive
            threshold loss of Zhou et al. (2021).
        encode_once: This, or a pruned ``graph``, gives the marking ``none`` the three maxima. With
            true, the pairs share a pass of a `WordEncoder`; else each has its own.
        context: Read on into the sentences around, up to this many pieces in all.
        threshold: Below 0.5 it finds more, and above less; see `Task.decision_threshold`.
            By default training chooses it.
        directed: Read a listed pair in the order of the text, and flip a label that ends like
            ``(e1,e2)``. By default it does if all labels but the negative one end so.
        surface_share: For a stored model that has a surface model, its share of the decoded logits.

    Those from ``graph`` on go to the `RelationProcessor`. Other arguments are `Task`'s.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> task = RelationTask(WordEncoder(backbone), ["leads", "no_relation", "owns"])
        >>> document = Document.from_marked("<e1>Mia</e1> runs <e2>Zorbo</e2>.", "leads")
        >>> batch = task.collate([document])
        >>> (logits := task(batch)).shape
        torch.Size([1, 3])
        >>> task.loss(logits, batch).backward()
    """

    name = "relation"
    field = "relations"
    processor_class: ClassVar[type[RelationProcessor]] = RelationProcessor
    data_module = RelationDataModule

    def __init__(
        self,
        encoder: Encoder | Description,
        labels: Sequence[str],
        *,
        marking: str | Marking = "punctuation",
        entity_types: Sequence[str] = (),
        features: PairFeatures | None = None,
        tanh: bool | None = None,
        metric: str | None = None,
        graph: str | None = None,
        negative: str | None = None,
        pairs: str | None = None,
        negative_rate: float = 1.0,
        type_pairs: Sequence[Sequence[str | None]] | str | None = "seen",
        symmetric: Sequence[str] = (),
        sentence_gap: int = 0,
        multi_label: bool = False,
        encode_once: bool | None = None,
        context: int = 0,
        threshold: float | None = None,
        directed: bool | None = None,
        surface_share: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(encoder, labels, **options)
        if metric not in (None, *_METRICS):
            raise InputError(f"metric must be semeval or micro, got {metric!r}")
        if encode_once and not (isinstance(self.encoder, WordEncoder) and marking == "none"):
            raise InputError("encode_once needs marking 'none' and a WordEncoder")
        attached = self.attach(marking_for(marking, encode_once, graph), entity_types)
        self.processor = processor = self.processor_class(
            self.encoder.collator,
            self.labels,
            attached,
            graph=graph_for(self.encoder, attached, graph),
            negative=negative,
            pairs=pairs,
            negative_rate=negative_rate,
            type_pairs=type_pairs,
            symmetric=symmetric,
            sentence_gap=sentence_gap,
            multi_label=multi_label,
            encode_once=encode_once,
            context=context,
            threshold=EVEN if threshold is None else threshold,
            directed=directed,
            surface_share=surface_share,
        )
        self.chooses_threshold = None if threshold is None else False
        self.build_head(features, tanh)
        metric = metric or ("semeval" if processor.directed else "micro")
        self.metric = _METRICS[metric](self.labels, processor.negative)

    @classmethod
    def options_from(cls, data: DataModule, given: Mapping[str, Json]) -> dict[str, Json]:
        return pair_options(cls, cast(RelationDataModule, data), given)

    def forward(self, batch: TensorBatch) -> Tensor:
        return self.unswapped(self.pair_logits(*self.encoded(batch), batch), batch)

    def loss(self, logits: Tensor, batch: TensorBatch) -> Tensor:
        return self.pairs_loss(logits, batch["labels"], batch)

    def readout(self, logits: Tensor, batch: TensorBatch) -> Tensor:
        return self.with_surface(logits, batch)
