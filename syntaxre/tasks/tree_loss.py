"""The loss of a biaffine parser."""

import torch
from torch import Tensor
from torch.nn import functional

from syntaxre.encoders.tensors import TensorBatch
from syntaxre.nn.heads.biaffine import ArcScores, Biaffine


def tree_loss(
    scorer: Biaffine, scores: ArcScores, batch: TensorBatch, pos: Tensor | None = None
) -> Tensor:
    """The cross-entropy of heads, of the gold arcs' labels and of any ``pos``, per sentence."""
    labels = scorer.label_scores(scores, batch["heads"].clamp_min(0)[..., None]).squeeze(2)
    parts = (scores.arcs, batch["heads"]), (labels, batch["labels"]), (pos, batch["pos"])
    losses = [
        functional.cross_entropy(logits.flatten(0, 1), gold.flatten(), reduction="sum")
        for logits, gold in parts
        if logits is not None
    ]
    return torch.stack(losses).sum() / len(batch["heads"])
