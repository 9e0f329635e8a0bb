"""What relation classification and extraction share: the head for pairs, and its loss."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.data.modules import RelationDataModule
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.encoders.word import WordEncoder
from syntaxre.errors import InputError
from syntaxre.introspection import is_built_in, overridden
from syntaxre.nn.heads.sides import BothSides
from syntaxre.nn.heads.span_pairs import SpanPairs
from syntaxre.nn.heads.surface import SurfaceScores
from syntaxre.nn.pair_features import MarkerStates, MaxPooling, PairFeatures
from syntaxre.processing.markings import Marking, marking_named
from syntaxre.processing.relation import RelationProcessor
from syntaxre.tasks.base import Task
from syntaxre.text.annotations import Json
from syntaxre.text.labels import NO_RELATION, find_negative, flipped, is_directed, spelling_key
from syntaxre.text.pairs import lists_its_negatives


class PairTask(Task):
    """A task whose head classifies pairs of entities."""

    processor: RelationProcessor
    flips: Tensor

    def build_head(self, features: PairFeatures | None, tanh: bool | None) -> None:
        marking, labels, dim = self.processor.marking, len(self.labels), self.encoder.dim
        types = len(marking.entity_types)
        if features is None and marking.reads_once:
            features = SpanPairs(dim, types, dropout=self.dropout.p)
        self.pair_features = features or (
            MarkerStates() if marking.appends_markers else MaxPooling()
        )
        self.hidden: nn.Module = nn.Identity()
        width = self.pair_features.width(dim)
        if marking.hides_words if tanh is None else tanh:
            self.hidden, width = nn.Sequential(nn.Linear(width, dim), nn.Tanh()), dim
        self.classifier = nn.Linear(width, labels)
        self.both_sides = BothSides(width, labels, types) if marking.has_sides else None
        self.surface_scores = SurfaceScores()
        if self.processor.in_text_order:
            flips = torch.tensor([self.labels.index(flipped(label)) for label in self.labels])
            self.register_buffer("flips", flips, persistent=False)

    def pair_logits(self, words: Tensor, pieces: Tensor, batch: TensorBatch) -> Tensor:
        """``[pairs, labels]``, from the encoder's output. It leaves ``batch["pair_states"]``."""
        states = self.hidden(self.dropout(self.pair_features(words, pieces, batch)))
        if self.both_sides is None:
            batch["pair_states"] = states
            return self.classifier(states)
        batch["pair_states"] = functional.embedding(batch["sides"], states).flatten(1)
        head, tail = self.both_sides(batch["pair_states"], self.classifier)
        return (head + tail) / 2

    def pairs_loss(self, logits: Tensor, labels: Tensor, batch: TensorBatch) -> Tensor:
        """The mean over pairs. Of two sides, each must tell the label, and its object's type."""
        if self.both_sides is None or "pair_states" not in batch:
            return pair_loss(logits, labels, self.processor)
        states, pairs = batch["pair_states"], batch.get("pairs", batch)
        head, tail = self.both_sides(states, self.classifier)
        # The logits are the sides' mean, and whatever a subclass has added to that.
        lead = self.unswapped((head - tail) / 2, pairs)
        sides = pair_loss(logits + lead, labels, self.processor)
        sides = sides + pair_loss(logits - lead, labels, self.processor)
        return sides + self.both_sides.type_loss(states, pairs["object_types"][pairs["sides"]])

    def unswapped(self, logits: Tensor, batch: TensorBatch) -> Tensor:
        """The label of a pair that was read in the other order names the other direction."""
        if not self.processor.in_text_order:
            return logits
        return torch.where(batch["swapped"][:, None], logits[..., self.flips], logits)

    def with_surface(self, logits: Tensor, batch: TensorBatch) -> Tensor:
        """The weighted mean of the network's logits and those of a stored surface model."""
        if not (share := self._surface_share()):
            return logits
        surface = self.unswapped(self.surface_scores(batch["surface_ids"]), batch)
        return (1 - share) * logits + share * surface

    def on_fit_start(self) -> None:
        super().on_fit_start()
        self._surface_share()

    def _surface_share(self) -> float:
        if self.processor.surface_share and self.surface_scores.weights is None:
            raise InputError("this model has no surface model; leave surface_share out")
        return self.processor.surface_share or 0.0


def marking_for(
    marking: Marking | str, encode_once: bool | None, graph: str | None
) -> Marking | str:
    """``none`` is read once for all pairs, unless each is to have word states of its own."""
    is_shared = encode_once is None and graph in (None, "full")
    return "once" if marking == "none" and is_shared else marking


def graph_for(encoder: Encoder, marking: Marking, graph: str | None) -> str:
    """``graph``, or each paper's own: Tian et al. prune the tree, and Sachan et al. do not.

    A user's layer or encoder gets the whole tree.
    """
    over_words = isinstance(encoder, WordEncoder)
    if marking.has_sides and not over_words and graph not in (None, "full"):
        raise InputError(
            "with subject marking, this encoder cannot prune the tree for each pair; "
            "leave graph out, or use agcn"
        )
    is_ours = all(is_built_in(type(part)) for part in (encoder, encoder.gnn) if part is not None)
    return graph or ("local+global" if over_words and is_ours and marking.prunes else "full")


def adaptive_threshold_loss(logits: Tensor, flags: Tensor, negative: int) -> Tensor:
    """Gold labels must outscore the negative one, and that all others (Zhou et al. 2021)."""
    threshold = torch.arange(logits.shape[1], device=logits.device) == negative
    gold = flags.bool() & ~threshold
    above = logits.float().masked_fill(~(gold | threshold), -torch.inf).log_softmax(1)
    below = logits.float().masked_fill(gold, -torch.inf).log_softmax(1)
    return -(above.masked_fill(~gold, 0).sum(1) + below[:, negative]).mean()


def pair_loss(logits: Tensor, labels: Tensor, processor: RelationProcessor) -> Tensor:
    """The mean over pairs: of the cross-entropy, or with ``multi_label`` of the loss above."""
    if not processor.multi_label:
        return functional.cross_entropy(logits, labels)
    return adaptive_threshold_loss(logits, labels, processor.labels.index(str(processor.negative)))


def pair_options(cls: type, data: RelationDataModule, given: Mapping[str, Json]) -> dict[str, Json]:
    """The arguments of a class for pairs that follow from the data."""
    takes_flags = not overridden(cls, ("loss", "step_loss", "training_step"))
    options: dict[str, Json] = {
        "multi_label": given.get("multi_label", takes_flags and data.multi_label)
    }
    name = marking_for(
        given.get("marking", "punctuation"), given.get("encode_once"), given.get("graph")
    )
    # A subclass may choose its marking itself.
    if not is_built_in(cls) or (isinstance(name, str) and marking_named(name).has_type_tokens):
        options["entity_types"] = given.get("entity_types", data.entity_types)
    usual = find_negative(data.labels)
    is_open = not (given.get("negative") or given.get("pairs") == "listed")
    if (
        is_open
        and usual
        and spelling_key(usual) == "other"
        and not is_directed({*data.labels} - {usual})
        and not lists_its_negatives(data.documents["train"], usual)
    ):
        options["negative"] = NO_RELATION  # and Other is a relation like the rest
    return options
