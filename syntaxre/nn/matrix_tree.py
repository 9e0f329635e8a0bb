"""Sums over all single-rooted trees, by the matrix-tree theorem (Koo et al. 2007).

``scores`` is ``[batch, words, words]``: ``scores[b, i, j]`` is that of ``j`` heading ``i``, and
the diagonal that of ``i`` being the root. ``mask`` is true at each sentence's words, which come
first. Time and memory grow with the cube of the length.
"""

import torch
from torch import Tensor

# Finite, so that no gradient is inf - inf.
_NEVER = -1e9


def tree_log_partition(scores: Tensor, mask: Tensor) -> Tensor:
    """The log of the summed ``exp(score)`` of all trees, ``[batch]``.

    The Laplacian's determinant is found by Gaussian elimination in which each pivot is a sum of
    arc weights. Nothing is subtracted, so all of it stays in log space, and it is exact where
    words favour a cycle so strongly that the matrix is singular in floating point.
    """
    scores = scores.to(torch.float32 if scores.is_mps else torch.float64)
    scores = scores.masked_fill(~(mask[:, :, None] & mask[:, None, :]), _NEVER)
    roots, arcs = scores.diagonal(dim1=1, dim2=2), scores
    log_z = scores.new_zeros(len(scores))
    for k in range(mask.shape[1] - 1, 0, -1):
        # Leaving the root's weight out of the pivots keeps only the trees with one root.
        pivot = arcs[:, k, :k].logsumexp(1, keepdim=True).masked_fill(~mask[:, k, None], 0)
        through = arcs[:, :k, k] - pivot  # a dependent of k goes on to k's own head
        roots = torch.logaddexp(roots[:, :k], through + roots[:, k, None])
        arcs = torch.logaddexp(arcs[:, :k, :k], through[:, :, None] + arcs[:, None, k, :k])
        log_z = log_z + pivot.squeeze(1)
    return log_z + roots[:, 0]


def arc_marginals(scores: Tensor, mask: Tensor) -> Tensor:
    """The probability of each arc, laid out as ``scores``. Each word's row sums to 1."""
    differentiable = scores.requires_grad and torch.is_grad_enabled()
    with torch.inference_mode(False), torch.enable_grad():
        given = scores if differentiable else scores.detach().clone().requires_grad_()
        log_z = tree_log_partition(given, mask.clone()).sum()
        return torch.autograd.grad(log_z, given, create_graph=differentiable)[0]
