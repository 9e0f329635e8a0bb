"""A transformer whose attention follows the tree."""

from collections.abc import Sequence

from torch import Tensor, nn

from syntaxre.nn.edges import edge_dot, edge_softmax, edge_sum
from syntaxre.nn.graph import Graph
from syntaxre.nn.layer import EdgeTypes, GraphLayer, check_heads_divide, plain_deprels


class SyntaxGNN(GraphLayer):
    """Syntax-GNN (Sachan et al. 2021): pre-norm transformer layers, then a LayerNorm.

    In each head, ``j`` ranges over the neighbours of ``i`` and ``i`` itself::

        p_ij = softmax_j(W_Q h_i . W_K h_j / sqrt(dim / num_heads))
        z_i = W_F sum_j p_ij W_V h_j

    Args:
        dim: Width of the states.
        deprels: The dependency labels' names or their number. If given, embeddings of the edge
            types are added to the keys and the values.
        num_layers: Depth of the stack.
        num_heads: Attention heads; by default one for every 64 of ``dim``, if 64 divides it.
        feedforward_dim: Width of the GELU feed-forward layers, by default ``4 * dim``.
        dropout: Dropout on attention weights and on each sublayer's output.

    Shape:
        - Input: ``x`` is ``[batch, nodes, dim]``, and ``graph`` is a `Graph` over those nodes.
        - Output: ``[batch, nodes, dim]``, with zeros in the padding.

    Examples:
        >>> SyntaxGNN(64)(torch.randn(1, 3, 64), Graph.from_heads(torch.tensor([[1, -1, 1]]))).shape
        torch.Size([1, 3, 64])
    """

    def __init__(
        self,
        dim: int,
        deprels: int | Sequence[str] | None = None,
        *,
        num_layers: int = 4,
        num_heads: int | None = None,
        feedforward_dim: int | None = None,
        dropout: float = 0.1,
    ) -> None:
        if num_heads is None:
            num_heads = 1 if dim % 64 else dim // 64
        feedforward_dim = feedforward_dim or 4 * dim
        super().__init__(
            dim,
            num_layers,
            deprels=plain_deprels(deprels),
            num_heads=num_heads,
            feedforward_dim=feedforward_dim,
            dropout=dropout,
        )
        check_heads_divide(dim, num_heads)
        # The heads share a type's key and value embeddings.
        self.edge_types = None if deprels is None else EdgeTypes(deprels, 2 * dim // num_heads)
        self.deprels = () if self.edge_types is None else self.edge_types.names
        self.layers = nn.ModuleList(
            _Layer(dim, num_heads, feedforward_dim, dropout) for _ in range(num_layers)
        )
        self.norm = nn.LayerNorm(dim)

    def propagate(self, h: Tensor, graph: Graph) -> tuple[Tensor, list[Tensor]]:
        types = None
        if self.edge_types is not None:
            self.edge_types.check(graph)
            types = self.edge_types.weight
        weights = []
        for layer in self.layers:
            h, p = layer(h, graph, types)
            weights.append(p)
        return self.norm(h), weights


class _Layer(nn.Module):
    def __init__(self, dim: int, num_heads: int, feedforward_dim: int, dropout: float) -> None:
        super().__init__()
        self.num_heads = num_heads
        self.attention_norm = nn.LayerNorm(dim)
        self.query_key_value = nn.Linear(dim, 3 * dim)
        self.output = nn.Linear(dim, dim)
        self.feedforward = nn.Sequential(
            nn.LayerNorm(dim),
            nn.Linear(dim, feedforward_dim),
            nn.GELU(),
            nn.Linear(feedforward_dim, dim),
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, h: Tensor, graph: Graph, types: Tensor | None) -> tuple[Tensor, Tensor]:
        projected = self.query_key_value(self.attention_norm(h))
        q, k, v = projected.unflatten(1, (3, self.num_heads, -1)).unbind(1)  # [real, heads, width]
        scores = edge_dot(q, k, graph)  # [edges, heads]
        if types is not None:
            type_keys, type_values = types[:, None].chunk(2, -1)  # [types, 1, width] each
            scores = scores + edge_dot(q, type_keys, graph, by_type=True)
        p = edge_softmax(scores / q.shape[-1] ** 0.5, graph)
        kept = self.dropout(p)
        z = edge_sum(kept, v, graph)
        if types is not None:
            z = z + edge_sum(kept, type_values.expand(-1, *v.shape[1:]), graph, by_type=True)
        h = h + self.dropout(self.output(z.flatten(1)))
        return h + self.dropout(self.feedforward(h)), p
