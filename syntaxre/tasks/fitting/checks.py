"""Faults in a task's arguments, its data or its training, found as early as they can be."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch

from syntaxre.data.base import DataModule
from syntaxre.encoders.base import Encoder, on_trial
from syntaxre.encoders.description import Description, rebuild_encoder
from syntaxre.errors import InputError, InputWarning
from syntaxre.metrics.reports import empty_report
from syntaxre.processing.edges import MOST_UNLABELLED
from syntaxre.scoring.tally import Report
from syntaxre.tasks.storing.subclasses import refuse_idle_hooks
from syntaxre.text.document import Document
from syntaxre.text.labels import labels_of

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task

_TRIAL_DOCUMENTS, _SAMPLE_DOCUMENTS = 32, 200
_MOST_UNREAD = 0.25
_NO_LABELS = "root", "ROOT", "dep"  # a root has no edge, and "dep" says nothing


def checked_parts(
    task: "Task", encoder: Encoder | Description, labels: Sequence[str]
) -> tuple[Encoder, list[str]]:
    built = rebuild_encoder(encoder) if isinstance(encoder, dict) else encoder
    if not isinstance(built, Encoder):
        raise InputError(f"expected an Encoder such as WordEncoder(backbone), got {encoder!r:.60}")
    names = [*map(str, labels)]
    if isinstance(labels, str) or not names or len({*names}) < len(names):
        raise InputError(f"labels must be a list of distinct names, got {labels!r:.80}")
    refuse_idle_hooks(task, built)
    return built, names


def check_rates(
    lr: float, new_lr: float, weight_decay: float, warmup: float, dropout: float
) -> None:
    if not (lr >= 0 and new_lr >= 0 and weight_decay >= 0):
        raise InputError("lr, new_lr and weight_decay must be 0 or more")
    if not (0 <= warmup < 1 and 0 <= dropout < 1):
        raise InputError("warmup and dropout are shares, from 0 to below 1")


def check_before_fit(task: "Task", data: DataModule) -> None:
    """Raise now for what would otherwise fail at the end of an epoch, or of training."""
    for split in ("val", "test"):
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            examples = data.examples(task, split)
        if examples and not hasattr(task, "metric"):
            raise InputError(f"{type(task).__name__} has no metric; set it in the constructor")
    _check_readable(task.encoder, data.documents["train"])
    if data.documents["val"]:
        if not data.positives("val", task.processor.negative):
            raise InputError(
                f"the validation data has no {data.kind} to find, so every epoch would score 0; "
                "give validation data that has some, or none with --val 0",
                data.source_name("val"),
            )
        check_monitor(task, empty_report(task.metric, task.monitor))
    if task.encoder.needs_trees:
        _check_trees(task.encoder, data)
    if task.trainer.world_size > 1:
        freeze_unused(task, data)


def check_monitor(task: "Task", report: Report | None) -> None:
    choosing = task.hparams["keep_best"] is not False and task.trainer.state.fn == "fit"
    if choosing and report and not isinstance(report.get(task.monitor), int | float):
        figures = [name for name, value in report.items() if isinstance(value, float)]
        raise InputError(
            f"the metric gives no number {task.monitor!r} to choose the best epoch by; set "
            f"{type(task).__name__}.monitor to one of {figures}"
        )


def check_finite(task: "Task") -> None:
    if not torch.stack([weights.isfinite().all() for weights in task.parameters()]).all():
        raise InputError(
            f"training diverged in epoch {task.current_epoch + 1}; lower lr and new_lr, and "
            "for half precision use bf16-mixed or 16-mixed"
        )


def freeze_unused(task: "Task", data: DataModule) -> None:
    """Freeze the backbone's weights that a step does not reach, such as LUKE's for entities.

    With several processes, they would stop training.
    """
    weights = [own for own in task.encoder.backbone.parameters() if own.requires_grad]
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        examples = task.examples(data.documents["train"][:_TRIAL_DOCUMENTS])[:2]
    if weights and examples:
        with on_trial(task):
            loss = task.step_loss(
                task.transfer_batch_to_device(task.collate(examples), task.device, 0), 0
            )
        gradients = torch.autograd.grad(loss, weights, allow_unused=True)
        for own, gradient in zip(weights, gradients, strict=True):
            own.requires_grad_(gradient is not None)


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
