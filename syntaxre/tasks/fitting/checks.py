"""Faults in a task's arguments, its data or its training, found as early as they can be."""

from collections import Counter
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from syntaxre.data.base import DataModule
from syntaxre.encoders.base import Encoder
from syntaxre.errors import InputError
from syntaxre.processing.edges import MOST_UNLABELLED
from syntaxre.scoring.tally import Report
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document
from syntaxre.text.labels import labels_of

_SAMPLE_DOCUMENTS = 200
_MOST_UNREAD = 0.25
_NO_LABELS = "root", "ROOT", "dep"  # a root has no edge, and "dep" says nothing


def check_rates(options: Mapping[str, Json]) -> None:
    """Raise for a `Task`'s options that are out of range."""
    if not all((options[name] or 0) >= 0 for name in ("lr", "new_lr", "weight_decay")):
        raise InputError("lr, new_lr and weight_decay must be 0 or more")
    if not (0 <= options["warmup"] < 1 and 0 <= options["dropout"] < 1):
        raise InputError("warmup and dropout are shares, from 0 to below 1")
    if not 0 < options["layer_decay"] <= 1:
        raise InputError("layer_decay must be above 0 and at most 1")


def check_data(data: DataModule, encoder: Encoder, negative: str | None) -> None:
    """Raise now for what would otherwise fail at the end of an epoch, or of training."""
    _check_readable(encoder, data.documents["train"])
    if data.documents["val"] and not data.positives("val", negative):
        raise InputError(
            f"the validation data has no {data.kind} to find, so every epoch would score 0; "
            "give validation data that has some, or none with --val 0",
            data.source_name("val"),
        )
    if encoder.needs_trees:
        _check_trees(encoder, data)


def check_monitor(report: Report | None, monitor: str, task_name: str) -> None:
    if report and not isinstance(report.get(monitor), int | float):
        figures = [name for name, value in report.items() if isinstance(value, float)]
        raise InputError(
            f"the metric gives no number {monitor!r} to choose the best epoch by; set "
            f"{task_name}.monitor to one of {figures}"
        )


def check_finite(model: nn.Module, epoch: int) -> None:
    if not torch.stack([weights.isfinite().all() for weights in model.parameters()]).all():
        raise InputError(
            f"training diverged in epoch {epoch}; lower --lr and --new-lr, and "
            "for half precision use bf16-mixed or 16-mixed"
        )


def freeze_unused(model: nn.Module, loss: Tensor) -> None:
    """Freeze the weights that a loss does not reach, such as LUKE's for entities."""
    weights = [parameter for parameter in model.parameters() if parameter.requires_grad]
    gradients = torch.autograd.grad(loss, weights, allow_unused=True) if weights else ()
    for parameter, gradient in zip(weights, gradients, strict=True):
        parameter.requires_grad_(gradient is not None)


def lacks_gradients(module: nn.Module) -> bool:
    """After a backward pass: whether it has weights to learn, and no loss has reached them."""
    learning = [p for p in module.parameters() if p.requires_grad and p.numel()]
    return bool(learning) and all(parameter.grad is None for parameter in learning)


def _check_readable(encoder: Encoder, documents: Sequence[Document]) -> None:
    """Raise if the backbone gets many words as its unknown piece, or as single bytes."""
    aligner = encoder.aligner
    spread = documents[:: max(len(documents) // _SAMPLE_DOCUMENTS, 1)]
    words = Counter(w for d in spread for w in d.words[:200] if any(map(str.isalpha, w)))

    def is_unread(word: str) -> bool:
        pieces = aligner.pieces(word)
        halves = 2 * sum("\ufffd" in aligner.backend.decode([piece]) for piece in pieces)
        return aligner.unknown_id in pieces or (not word.isascii() and halves > len(pieces))

    unread = [word for word in words if is_unread(word)]
    if (share := sum(map(words.__getitem__, unread)) / max(words.total(), 1)) > _MOST_UNREAD:
        raise InputError(
            f"the backbone cannot read {share:.0%} of the training words, such as "
            f"{unread[0]!r:.30}; choose one for their script, such as the multilingual "
            "FacebookAI/xlm-roberta-base"
        )


def _check_trees(encoder: Encoder, data: DataModule) -> None:
    if bare := [d for split in data.documents.values() for d in split if d.heads is None]:
        raise InputError(
            f"the model needs trees, and {len(bare):,} documents have none; give a parser "
            "that makes them, such as SpacyParser(), or their CoNLL-U files as trees",
            bare[0].where,
        )
    labels = Counter(k for d in data.documents["train"] for k in labels_of(d, "deprels"))
    unknown = Counter({k: n for k, n in labels.items() if k not in {*encoder.deprels, *_NO_LABELS}})
    reads_labels = encoder.deprels or getattr(encoder.gnn, "edge_types", None)
    if reads_labels and (share := unknown.total() / max(labels.total(), 1)) > MOST_UNLABELLED:
        raise InputError(
            f"{share:.0%} of the training arcs have a label that the layer does not know, such as "
            f"{unknown.most_common(1)[0][0]!r}; build it with data.deprels"
        )
