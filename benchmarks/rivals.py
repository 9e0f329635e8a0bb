"""A-GCN as others would write it, on the weights of ours, so that outputs can be compared."""

import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import softmax

from syntaxre import AGCN, Graph


class _TypedAttention(MessagePassing):
    def forward(self, x: Tensor, edges: Tensor, bonus: Tensor, shift: Tensor) -> Tensor:
        return self.propagate(edges, x=x, bonus=bonus, shift=shift)

    def message(
        self, x_i: Tensor, x_j: Tensor, bonus: Tensor, shift: Tensor, index: Tensor
    ) -> Tensor:
        scores = ((x_i * x_j).sum(1) + bonus) / x_i.shape[1] ** 0.5
        return softmax(scores, index)[:, None] * (x_j + shift)


_PASSING = _TypedAttention()


def geometric(model: AGCN, h: Tensor, graph: Graph) -> Tensor:
    """PyTorch Geometric, on rows without padding. It too projects the type table, not each edge."""
    edges, table = torch.stack([graph.sources, graph.targets]), model.edge_types.weight
    for layer in model.layers:
        bonus = table.square().sum(1).index_select(0, graph.types)
        shift = layer.type_projection(table).index_select(0, graph.types)
        h = layer.linear(_PASSING(h, edges, bonus, shift)).relu()
    return h


def dense(model: AGCN, h: Tensor, adjacency: Tensor, types: Tensor) -> Tensor:
    """Eq. 3-7 as they stand, for every pair of words: ``[batch, n, n, dim]``."""
    e = model.edge_types(types)
    for layer in model.layers:
        h_i, h_j = torch.broadcast_tensors(h[:, :, None], h[:, None])
        scores = (torch.cat([h_i, e], 3) * torch.cat([h_j, e], 3)).sum(3) / model.scale
        p = scores.masked_fill(adjacency == 0, -1e30).softmax(2)
        h = (p[..., None] * layer.linear(h_j + layer.type_projection(e))).sum(2).relu()
    return h
