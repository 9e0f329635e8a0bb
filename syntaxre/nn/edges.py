"""The three operations over a graph's edges that every layer is made of.

Each is a gather and a scatter, which runs on any device. `cpu_kernels` spares the CPU the
``[edges, dim]`` copies where it can.
"""

import torch
from torch import Tensor

from syntaxre.nn import cpu_kernels
from syntaxre.nn.graph import Graph


def edge_dot(queries: Tensor, keys: Tensor, graph: Graph, *, by_type: bool = False) -> Tensor:
    """For each edge, its target's query times its source's key.

    Args:
        queries: ``[nodes, dim]``, or ``[nodes, heads, dim]``.
        keys: The same.
        graph: Its real nodes are the rows, as in `Graph.pack`.
        by_type: ``keys`` has a row for each edge type instead, as the weight of `EdgeTypes` does.

    Returns:
        ``[edges]``, or ``[edges, heads]``.

    Examples:
        >>> graph, h = Graph.from_heads(torch.tensor([[1, -1]])), torch.tensor([[2.0], [3.0]])
        >>> graph.to_dense(edge_dot(h, h, graph)).tolist()
        [[[4.0, 6.0], [6.0, 9.0]]]
    """
    if cpu_kernels.can_run(queries, keys):
        return cpu_kernels.EdgeDot.apply(queries, keys, _index(graph, keys, by_type))
    # In half precision, the squared norm of a backbone's state can overflow.
    queries = _widened(queries).index_select(0, graph.targets)
    keys = _widened(keys).index_select(0, graph.types if by_type else graph.sources)
    return (queries * keys).sum(-1)


def edge_sum(weights: Tensor, values: Tensor, graph: Graph, *, by_type: bool = False) -> Tensor:
    """For each node, the weighted sum of the values of the nodes that it reads.

    Args:
        weights: ``[edges]``, or ``[edges, heads]``.
        values: ``[nodes, dim]``, or ``[nodes, heads, dim]``.
        graph: Its real nodes are the rows, as in `Graph.pack`.
        by_type: ``values`` has a row for each edge type instead.

    Returns:
        ``[nodes, dim]``, or ``[nodes, heads, dim]``.

    Examples:
        >>> graph = Graph.from_heads(torch.tensor([[1, -1, 1]]))
        >>> edge_sum(torch.ones(7), torch.tensor([[1.0], [10.0], [100.0]]), graph).tolist()
        [[11.0], [111.0], [110.0]]
    """
    weights = weights.to(values.dtype)
    if cpu_kernels.can_run(values):
        return cpu_kernels.EdgeSum.apply(weights, values, _index(graph, values, by_type))
    read = values.index_select(0, graph.types if by_type else graph.sources)
    sums = values.new_zeros(graph.rows.shape[0], *values.shape[1:])
    return sums.index_add_(0, graph.targets, weights.unsqueeze(-1) * read)


def edge_softmax(scores: Tensor, graph: Graph) -> Tensor:
    """The softmax over the edges that each node reads. A soft edge counts by its weight.

    ``scores`` is ``[edges]`` or ``[edges, heads]``, and so is the result.

    Examples:
        >>> edge_softmax(torch.zeros(4), Graph.from_heads(torch.tensor([[1, -1]]))).tolist()
        [0.5, 0.5, 0.5, 0.5]
    """
    scores, targets, weights = _widened(scores), graph.targets, graph.weights
    per_edge = (-1, *[1] * (scores.dim() - 1))
    live = scores.detach()
    if weights is not None:
        weights = weights.view(per_edge)
        live = live + _widened(weights.detach()).log()
    totals = scores.new_zeros(graph.rows.shape[0], *scores.shape[1:])
    index = targets.view(per_edge).expand_as(scores)
    peaks = totals.scatter_reduce(0, index, live.to(totals.dtype), "amax", include_self=False)
    shifted = scores - peaks.index_select(0, targets)
    # Only an edge of next to no weight can lie far above the peak; 0 * inf would be NaN.
    terms = shifted.exp() if weights is None else weights * shifted.clamp_max(80).exp()
    return terms / totals.index_add(0, targets, terms.to(totals.dtype)).index_select(0, targets)


def _index(graph: Graph, table: Tensor, by_type: bool) -> cpu_kernels.EdgeIndex:
    """The graph keeps it for its other layers."""
    known, key = vars(graph).setdefault("_indices", {}), (by_type, len(table))
    if key not in known:
        columns = graph.types if by_type else graph.sources
        known[key] = cpu_kernels.EdgeIndex(graph.targets, columns, (len(graph.rows), len(table)))
    return known[key]


def _widened(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))
