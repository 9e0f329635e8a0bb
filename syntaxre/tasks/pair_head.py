"""What relation classification and extraction share: the parts of their head, and its loss."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.data.modules import RelationDataModule
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.encoders.word import WordEncoder
from syntaxre.errors import InputError
from syntaxre.nn.heads.sides import BothSides, type_loss
from syntaxre.nn.pair_features import MarkerStates, MaxPooling, PairFeatures
from syntaxre.processing.markings import Marking, marking_named
from syntaxre.processing.relation import RelationProcessor
from syntaxre.text.annotations import Json
from syntaxre.text.labels import NO_RELATION, find_negative, is_directed, spelling_key
from syntaxre.text.pairs import lists_its_negatives


def graph_for(encoder: Encoder, marking: Marking, graph: str | None) -> str:
    """``graph``, or each paper's own: Tian et al. prune the tree, and Sachan et al. do not."""
    over_words = isinstance(encoder, WordEncoder)
    if marking.has_sides and not over_words and graph not in (None, "full"):
        raise InputError(
            "a subject's pairs share this encoder's graph; leave graph out, or use agcn"
        )
    return graph or ("local+global" if over_words and marking.prunes else "full")


def pair_head(
    dim: int, processor: RelationProcessor, features: PairFeatures | None, tanh: bool | None
) -> tuple[PairFeatures, nn.Module, nn.Linear, BothSides | None]:
    """The features of a pair, a hidden layer or none, the classifier, and its other side if any."""
    marking, labels = processor.marking, len(processor.labels)
    features = features or (MarkerStates() if marking.appends_markers else MaxPooling())
    hidden: nn.Module = nn.Identity()
    width = features.width(dim)
    if marking.hides_words if tanh is None else tanh:
        hidden, width = nn.Sequential(nn.Linear(width, dim), nn.Tanh()), dim
    classifier = nn.Linear(width, labels)
    sides = BothSides(width, labels, len(marking.entity_types)) if marking.has_sides else None
    return features, hidden, classifier, sides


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


def sides_loss(
    sides: Tensor, labels: Tensor, processor: RelationProcessor, batch: TensorBatch
) -> Tensor:
    """Each side must tell the label alone, and its object's type."""
    head, tail = (pair_loss(logits, labels, processor) for logits in sides)
    return head + tail + type_loss(batch)


def pair_options(data: RelationDataModule, given: Mapping[str, Json]) -> dict[str, Json]:
    """The arguments for pairs that follow from the data."""
    options: dict[str, Json] = {"multi_label": given.get("multi_label", data.multi_label)}
    if isinstance(name := given.get("marking"), str) and marking_named(name).has_type_tokens:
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
