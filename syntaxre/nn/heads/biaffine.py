"""Scores for arcs and for their labels."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional


class ArcScores(NamedTuple):
    """``arcs``, and each word's features for labelling an arc ``as_dependent`` and ``as_head``.

    ``arcs[b, i, j]`` is the score of ``j`` heading ``i``; the diagonal, of ``i`` being the root.
    """

    arcs: Tensor
    as_dependent: Tensor
    as_head: Tensor


class Biaffine(nn.Module):
    """Deep biaffine attention (Dozat and Manning 2017). With ``d`` and ``h`` small MLPs::

        arc_ij = [d_i; 1] U h_j
        label_ij = [d'_i; 1] U_label [h'_j; 1]

    Args:
        dim: Width of the word states.
        num_labels: The number of dependency labels.
        arc_dim: Width of ``d`` and ``h``.
        label_dim: Width of ``d'`` and ``h'``.
    """

    def __init__(self, dim: int, num_labels: int, arc_dim: int = 384, label_dim: int = 96) -> None:
        super().__init__()
        self.widths = [arc_dim, arc_dim, label_dim, label_dim]
        self.features = nn.Sequential(nn.Linear(dim, sum(self.widths)), nn.LeakyReLU(0.1))
        self.arc = nn.Linear(arc_dim, arc_dim)
        self.label = nn.Linear(label_dim + 1, num_labels * (label_dim + 1), bias=False)
        self.root_arc = nn.Linear(arc_dim, 1)
        self.root_features = nn.Parameter(torch.randn(label_dim) / 4)

    def forward(self, words: Tensor, mask: Tensor) -> ArcScores:
        """From ``[batch, words, dim]``. A head in the padding scores minus infinity."""
        dependent, head, as_dependent, as_head = self.features(words).split(self.widths, 2)
        arcs = self.arc(dependent) @ head.mT
        is_root = torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)
        arcs = torch.where(is_root, self.root_arc(dependent), arcs).float()
        return ArcScores(arcs.masked_fill(~mask[:, None], -torch.inf), as_dependent, as_head)

    def label_scores(self, scores: ArcScores, heads: Tensor) -> Tensor:
        """``[batch, words, k, labels]`` for ``k`` heads of each word; a root's is itself."""
        rows, words = (torch.arange(n, device=heads.device) for n in heads.shape[:2])
        flat = heads + rows[:, None, None] * len(words)
        head = functional.embedding(flat, scores.as_head.flatten(0, 1))
        head = torch.where((heads == words[:, None])[..., None], self.root_features, head)
        forms = self.label(_with_one(scores.as_dependent)).unflatten(2, (-1, head.shape[3] + 1))
        return _with_one(head).to(forms.dtype) @ forms.mT


def _with_one(x: Tensor) -> Tensor:
    return functional.pad(x, (0, 1), value=1.0)
