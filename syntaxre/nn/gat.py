"""The graph attention network."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.nn.edges import edge_softmax, edge_sum
from syntaxre.nn.graph import Graph
from syntaxre.nn.layer import GraphLayer, check_heads_divide


class GAT(GraphLayer):
    """Graph attention (Veličković et al. 2018). In each head, whose outputs are concatenated::

        p_ij = softmax_j(leaky_relu(a . [W h_i; W h_j]))
        h_i <- elu(sum_j p_ij W h_j)

    Args:
        dim: Width of the states.
        num_layers: Depth of the stack.
        num_heads: Attention heads, which share ``dim``.
        dropout: Dropout on each layer's input.

    Shape:
        - Input: ``x`` is ``[batch, nodes, dim]``, and ``graph`` is a `Graph` over those nodes.
        - Output: ``[batch, nodes, dim]``, with zeros in the padding.

    Examples:
        >>> GAT(64)(torch.randn(1, 3, 64), Graph.from_heads(torch.tensor([[1, -1, 1]]))).shape
        torch.Size([1, 3, 64])
    """

    def __init__(
        self, dim: int, *, num_layers: int = 2, num_heads: int = 4, dropout: float = 0.0
    ) -> None:
        super().__init__(dim, num_layers, num_heads=num_heads, dropout=dropout)
        check_heads_divide(dim, num_heads)
        self.layers = nn.ModuleList(_Layer(dim, num_heads) for _ in range(num_layers))
        self.dropout = nn.Dropout(dropout)

    def propagate(self, h: Tensor, graph: Graph) -> tuple[Tensor, list[Tensor]]:
        weights = []
        for layer in self.layers:
            h, p = layer(self.dropout(h), graph)
            weights.append(p)
        return h, weights


class _Layer(nn.Module):
    def __init__(self, dim: int, num_heads: int) -> None:
        super().__init__()
        self.linear = nn.Linear(dim, dim, bias=False)
        self.scorer = nn.Parameter(torch.empty(2, num_heads, dim // num_heads))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        nn.init.xavier_uniform_(self.linear.weight)
        nn.init.normal_(self.scorer, std=(2 * self.scorer.shape[-1]) ** -0.5)

    def forward(self, h: Tensor, graph: Graph) -> tuple[Tensor, Tensor]:
        z = self.linear(h).unflatten(1, self.scorer.shape[1:])  # [real, heads, dim / heads]
        as_target, as_source = (z * self.scorer[:, None]).sum(-1)  # [real, heads] each
        scores = as_target.index_select(0, graph.targets) + as_source.index_select(0, graph.sources)
        p = edge_softmax(functional.leaky_relu(scores, 0.2), graph)
        return functional.elu(edge_sum(p, z, graph).flatten(1)), p
