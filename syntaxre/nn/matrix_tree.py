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
    scores[:, :, 0].masked_fill_(~mask, 0)  # padding hangs on the first word, for nothing
    arcs = torch.cat([scores.diagonal(dim1=1, dim2=2)[..., None], scores], 2)  # the root first
    pivots = []
    for k in range(mask.shape[1] - 1, 0, -1):
        others, own = arcs.split([k, 1], 1)
        direct, to_k = others.split([k + 1, 1], 2)
        heads = own[..., : k + 1]
        # Leaving the root's weight out of the pivots keeps only the trees with one root.
        pivots.append(heads[..., 1:].logsumexp(2, keepdim=True))
        # A dependent of k goes on to k's own head.
        arcs = torch.logaddexp(direct, to_k + (heads - pivots[-1]))
    return torch.cat([*pivots, arcs[..., :1]], 2).sum((1, 2))


def arc_marginals(scores: Tensor, mask: Tensor) -> Tensor:
    """The probability of each arc, over all single-rooted trees (Koo et al. 2007).

    Args:
        scores: ``[batch, words, words]``. ``scores[b, i, j]`` is the score of ``j`` heading ``i``,
            and the diagonal is the score of being the root.
        mask: ``[batch, words]``, true at each sentence's words.

    Returns:
        ``[batch, words, words]``, laid out as ``scores``. Each word's row sums to 1.

    Examples:
        >>> arc_marginals(torch.zeros(1, 2, 2), torch.tensor([[True, True]])).tolist()
        [[[0.5, 0.5], [0.5, 0.5]]]
    """
    differentiable = scores.requires_grad and torch.is_grad_enabled()
    with torch.inference_mode(False), torch.enable_grad():
        given = scores if differentiable else scores.detach().clone().requires_grad_()
        log_z = tree_log_partition(given, mask.clone()).sum()
        return torch.autograd.grad(log_z, given, create_graph=differentiable)[0]
