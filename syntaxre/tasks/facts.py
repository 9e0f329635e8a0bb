"""Relations among the concepts of a whole document."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, cast

from torch import Tensor, nn

from syntaxre.data.base import DataModule
from syntaxre.data.modules import FactDataModule
from syntaxre.decoding.thresholds import EVEN
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.metrics.counts import FactF1
from syntaxre.nn.heads.concepts import ConceptPairs, pair_contexts
from syntaxre.processing.facts.concepts import BINS
from syntaxre.processing.facts.processor import FactProcessor
from syntaxre.tasks.base import Task
from syntaxre.tasks.pairs import adaptive_threshold_loss
from syntaxre.text.annotations import Json


class FactTask(Task):
    """Classifies every pair of a document's concepts, after ATLOP (Zhou et al. 2021).

    The backbone reads the document once, with an embedding of its type added to each mention. A
    pair may get several labels. Logits and a batch's ``labels`` are ``[pairs, labels]``.
    Predictions replace a document's facts and relations.

    Args:
        entity_types: The types of mentions, such as ``data.entity_types``.
        type_pairs: The ``(head type, tail type)`` of candidates; ``seen`` for those that the
            DataModule's training facts have, or ``all``.
        symmetric: Labels that hold both ways, such as ``data.symmetric``. Each counts once.
        threshold: Below 0.5 it finds more, and above less. By default training chooses it.

    Other arguments are `Task`'s.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> task = FactTask(WordEncoder(backbone), ["leads"], entity_types=["ORG", "PER"])
        >>> spans = [Span(0, 1, "PER", concepts=["mia"]), Span(2, 3, "ORG", concepts=["zorbo"])]
        >>> facts = [Fact("mia", "zorbo", "leads")]
        >>> document = Document(["Mia", "runs", "Zorbo"], entities=spans, facts=facts)
        >>> task(task.collate(task.examples([document]))).shape  # both ways; leads, or no fact
        torch.Size([2, 2])
    """

    name = "facts"
    field = "facts"
    processor_class: ClassVar[type[FactProcessor]] = FactProcessor
    data_module = FactDataModule
    processor: FactProcessor

    def __init__(
        self,
        encoder: Encoder | Description,
        labels: Sequence[str],
        *,
        entity_types: Sequence[str] = (),
        type_pairs: Sequence[Sequence[str | None]] | str | None = "seen",
        symmetric: Sequence[str] = (),
        threshold: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(encoder, labels, **options)
        self.processor = self.processor_class(
            self.encoder.collator,
            self.labels,
            self.encoder.add_markers(f"<mention:{name}>" for name in ("", *entity_types)),
            entity_types=[*entity_types],
            type_pairs=type_pairs,
            symmetric=symmetric,
            threshold=EVEN if threshold is None else threshold,
        )
        self.chooses_threshold = None if threshold is None else False
        self.encoder.watch_attention()
        self.pairs = ConceptPairs(self.encoder.dim, BINS)
        self.classifier = nn.Linear(self.pairs.width, len(self.labels))
        self.metric = FactF1(self.labels, self.processor.negative, sorted(symmetric))

    @classmethod
    def options_from(cls, data: DataModule, given: Mapping[str, Json]) -> dict[str, Json]:
        found = cast(FactDataModule, data)
        usual = {"entity_types": found.entity_types, "symmetric": found.symmetric}
        return {name: given.get(name) or value for name, value in usual.items()}

    def forward(self, batch: TensorBatch) -> Tensor:
        words, pieces = self.encoded(batch)
        # Where a backbone's attention is out of reach, the states' likeness stands in for it.
        queries, keys = batch.pop("attention_states", (pieces[:, None],) * 2)
        contexts = pair_contexts(pieces, queries, keys, batch)
        batch["pair_states"] = self.dropout(self.pairs(words, contexts, batch))
        return self.classifier(batch["pair_states"])

    def loss(self, logits: Tensor, batch: TensorBatch) -> Tensor:
        negative = self.labels.index(str(self.processor.negative))
        return adaptive_threshold_loss(logits, batch["labels"], negative)
