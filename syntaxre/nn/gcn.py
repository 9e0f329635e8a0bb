"""The standard graph convolution."""

from torch import Tensor, nn

from syntaxre.nn.edges import edge_sum
from syntaxre.nn.graph import Graph
from syntaxre.nn.layer import GraphLayer


class GCN(GraphLayer):
    """Graph convolution without normalisation (Tian et al. 2021, Eq. 2).

    ``h_i <- relu(sum_j a_ij (W h_j + b))``, where ``a_ij`` is the weight of the edge.

    Args:
        dim: Width of the states.
        num_layers: Depth of the stack.
        dropout: Dropout on each layer's input.

    Shape:
        - Input: ``x`` is ``[batch, nodes, dim]``, and ``graph`` is a `Graph` over those nodes.
        - Output: ``[batch, nodes, dim]``, with zeros in the padding.

    Examples:
        >>> GCN(64)(torch.randn(1, 3, 64), Graph.from_heads(torch.tensor([[1, -1, 1]]))).shape
        torch.Size([1, 3, 64])
    """

    def __init__(self, dim: int, *, num_layers: int = 2, dropout: float = 0.0) -> None:
        super().__init__(dim, num_layers, dropout=dropout)
        self.layers = nn.ModuleList(nn.Linear(dim, dim) for _ in range(num_layers))
        self.dropout = nn.Dropout(dropout)

    def propagate(self, h: Tensor, graph: Graph) -> tuple[Tensor, list[Tensor]]:
        a = h.new_ones(graph.types.shape[0]) if graph.weights is None else graph.weights
        for linear in self.layers:
            h = edge_sum(a, linear(self.dropout(h)), graph).relu()
        return h, [a] * len(self.layers)
