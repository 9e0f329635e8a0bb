"""The three operations over edges that every layer is made of.

``targets`` is in rising order, as in a `Graph`. Each operation is a gather and a scatter, which
runs on any device; `cpu_kernels` spares the CPU the ``[edges, dim]`` copies where it can.
"""

import torch
from torch import Tensor

from syntaxre.nn import cpu_kernels


def edge_dot(queries: Tensor, keys: Tensor, targets: Tensor, sources: Tensor) -> Tensor:
    """``queries[target] . keys[source]``: ``[nodes, ..., dim]`` to ``[edges, ...]``."""
    if cpu_kernels.can_run(queries, keys):
        return cpu_kernels.EdgeDot.apply(queries, keys, targets, sources)
    # In half precision, the squared norm of a backbone's state can overflow.
    queries, keys = _widened(queries), _widened(keys)
    return (queries.index_select(0, targets) * keys.index_select(0, sources)).sum(-1)


def edge_sum(
    weights: Tensor, values: Tensor, targets: Tensor, sources: Tensor, nodes: int
) -> Tensor:
    """Each node's sum of ``weight * values[source]``: ``[edges, ...]`` to ``[nodes, ..., dim]``."""
    weights = weights.to(values.dtype)
    if cpu_kernels.can_run(values):
        return cpu_kernels.EdgeSum.apply(weights, values, targets, sources, nodes)
    messages = weights.unsqueeze(-1) * values.index_select(0, sources)
    return messages.new_zeros(nodes, *values.shape[1:]).index_add_(0, targets, messages)


def edge_softmax(scores: Tensor, targets: Tensor, nodes: int, weights: Tensor | None) -> Tensor:
    """``weight * exp(score)``, normalised over each node's edges: ``[edges, ...]`` in and out."""
    scores = _widened(scores)
    per_edge = (-1, *[1] * (scores.dim() - 1))
    live = scores.detach()
    if weights is not None:
        weights = weights.view(per_edge)
        live = live + _widened(weights.detach()).log()
    totals = scores.new_zeros(nodes, *scores.shape[1:])
    index = targets.view(per_edge).expand_as(scores)
    peaks = totals.scatter_reduce(0, index, live.to(totals.dtype), "amax", include_self=False)
    shifted = scores - peaks.index_select(0, targets)
    # Only an edge of next to no weight can lie far above the peak; 0 * inf would be NaN.
    terms = shifted.exp() if weights is None else weights * shifted.clamp_max(80).exp()
    return terms / totals.index_add(0, targets, terms.to(totals.dtype)).index_select(0, targets)


def _widened(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))
