"""The attentive graph convolution with dependency types."""

from collections.abc import Sequence

from torch import Tensor, nn

from syntaxre.errors import InputError
from syntaxre.nn.edges import edge_dot, edge_softmax, edge_sum
from syntaxre.nn.graph import Graph
from syntaxre.nn.layer import EdgeTypes, GraphLayer, plain_deprels


class AttentiveTypedGCN(GraphLayer):
    """A-GCN (Tian et al. 2021, Eq. 3-7). With ``e_ij`` the embedding of an edge's type::

        p_ij = softmax_j([W_Q h_i; e_ij] . [h_j; e_ij] / scale)
        h_i <- h_i + relu(sum_j p_ij (W (h_j + W_T e_ij) + b))

    The paper's layer is ``plus=False``. It has neither ``W_Q`` nor the first ``h_i``, so a word's
    product with itself outweighs the others, and a new layer hardly reads its tree. That layer
    without attention and types is `GCN`.

    Args:
        dim: Width of the states.
        deprels: The dependency labels' names, or the number of their ids.
        num_layers: Depth of the stack. Layers share the type embeddings and nothing else.
        attention: If false, ``p_ij`` is the edge's weight (Table 5).
        types: If false, ``e_ij`` is left out (Table 5).
        plus: Both of the next two, as in the model ``agcn+``. If false, neither.
        residual: Add each layer's input to its output.
        learned_query: Score with ``W_Q h_i`` for ``h_i``.
        scale: The divisor of the scores, by default ``sqrt(dim)``. With 1 they are Eq. 3's.
        type_dim: Width of the type embeddings.
        dropout: Dropout on each layer's input.

    Shape:
        - Input: ``x`` is ``[batch, nodes, dim]``, and ``graph`` is a `Graph` over those nodes.
        - Output: ``[batch, nodes, dim]``, with zeros in the padding.

    Examples:
        >>> document = Document(["Mia", "runs", "Zorbo"], [1, None, 1], ["nsubj", "root", "obj"])
        >>> layer = AGCN(64, ["nsubj", "obj"])
        >>> layer(torch.randn(1, 3, 64), Graph.from_documents([document], layer.deprels)).shape
        torch.Size([1, 3, 64])
    """

    def __init__(
        self,
        dim: int,
        deprels: int | Sequence[str] = 0,
        *,
        num_layers: int = 2,
        attention: bool = True,
        types: bool = True,
        plus: bool = True,
        residual: bool | None = None,
        learned_query: bool | None = None,
        scale: float | None = None,
        type_dim: int = 32,
        dropout: float = 0.0,
    ) -> None:
        residual = plus if residual is None else residual
        learned_query = plus and attention if learned_query is None else learned_query
        super().__init__(
            dim,
            num_layers,
            deprels=plain_deprels(deprels),
            attention=attention,
            types=types,
            residual=residual,
            learned_query=learned_query,
            scale=scale,
            type_dim=type_dim,
            dropout=dropout,
        )
        if not attention and (learned_query or scale is not None):
            raise InputError("learned_query and scale change the attention; leave them out")
        if scale is not None and scale <= 0:
            raise InputError(f"scale divides the scores and must be above 0, got {scale}")
        self.attention, self.residual = attention, residual
        self.scale = dim**0.5 if scale is None else scale
        type_std = 1.0 if residual else 0.02  # alone on the path, large ones drown the states
        self.edge_types = EdgeTypes(deprels, type_dim, type_std) if types else None
        self.deprels = () if self.edge_types is None else self.edge_types.names
        # With no sum or residual to make up for it, a random W leaves little of the states. Only
        # the first ReLU after an identity meets negative values, and it drops half of them.
        gains = [2, *[1] * (num_layers - 1)] if attention and not residual else [0] * num_layers
        self.layers = nn.ModuleList(
            _Weights(dim, type_dim if types else None, learned_query, gain) for gain in gains
        )
        self.dropout = nn.Dropout(dropout)

    def propagate(self, h: Tensor, graph: Graph) -> tuple[Tensor, list[Tensor]]:
        if self.edge_types is not None:
            self.edge_types.check(graph)
        weights = []
        for layer in self.layers:
            assert isinstance(layer, _Weights)
            x = self.dropout(h)
            p = self._edge_weights(layer, x, graph)
            # W is linear, so it is applied once a node, after the sums.
            gathered = edge_sum(p, x, graph)
            if self.edge_types is not None and layer.type_projection is not None:
                types = edge_sum(p, self.edge_types.weight, graph, by_type=True)
                gathered += layer.type_projection(types)
            out = layer.linear(gathered)
            if not self.attention:  # the weights do not sum to 1, and each brings its bias
                degree = p.new_zeros(x.shape[0]).index_add(0, graph.targets, p)
                out = out + (degree[:, None] - 1).to(out.dtype) * layer.linear.bias
            h = h + out.relu_() if self.residual else out.relu_()
            weights.append(p)
        return h, weights

    def _edge_weights(self, layer: "_Weights", h: Tensor, graph: Graph) -> Tensor:
        if not self.attention:
            return h.new_ones(graph.types.shape[0]) if graph.weights is None else graph.weights
        scores = edge_dot(layer.query(h), h, graph)
        if self.edge_types is not None:
            scores = scores + self.edge_types.weight.square().sum(1).index_select(0, graph.types)
        return edge_softmax(scores / self.scale, graph)


class _Weights(nn.Module):
    """One layer's ``W`` and ``b``, ``W_T`` and ``W_Q``.

    ``W`` starts as ``gain`` times the identity, or at random if that is 0.
    """

    def __init__(self, dim: int, type_dim: int | None, learned_query: bool, gain: int) -> None:
        super().__init__()
        self.gain = gain
        self.linear = nn.Linear(dim, dim)
        self.type_projection = nn.Linear(type_dim, dim, bias=False) if type_dim else None
        self.query = nn.Linear(dim, dim, bias=False) if learned_query else nn.Identity()
        self._start_as_identity()

    def reset_parameters(self) -> None:
        for child in self.children():
            if isinstance(child, nn.Linear):
                child.reset_parameters()
        self._start_as_identity()

    def _start_as_identity(self) -> None:
        if self.gain:
            nn.init.eye_(self.linear.weight).detach().mul_(self.gain)
            nn.init.zeros_(self.linear.bias)


AGCN = AttentiveTypedGCN
