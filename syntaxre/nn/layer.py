"""What the graph layers share: the calling convention, and their table of edge types."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from syntaxre.errors import InputError
from syntaxre.nn.graph import LABELLED, UNLABELLED, Graph


class GraphLayer(nn.Module):
    """A stack of graph layers, called as ``layer(x, graph)``.

    Subclasses write `propagate` over the real nodes alone, so padding costs nothing.

    Attributes:
        options: The constructor's arguments, from which a saved model rebuilds the layer.
        deprels: The label names that the layer's ids stand for: empty if it reads no labels,
            None if it was given only their number.

    Shape:
        - Input: ``x`` is ``[batch, nodes, dim]``, and ``graph`` is a `Graph` over those nodes.
        - Output: ``[batch, nodes, dim]``, with zeros in the padding.

    Examples:
        >>> class Mean(GraphLayer):
        ...     def propagate(self, h, graph):
        ...         weights = edge_softmax(torch.zeros(len(graph.types)), graph)
        ...         return edge_sum(weights, h, graph), [weights]
        >>> graph = Graph.from_heads(torch.tensor([[1, -1]]))
        >>> Mean(1, num_layers=1)(torch.tensor([[[2.0], [4.0]]]), graph).tolist()
        [[[3.0], [3.0]]]
    """

    deprels: Sequence[str] | None = ()

    def __init__(self, dim: int, num_layers: int, **options: object) -> None:
        super().__init__()
        if dim < 1 or num_layers < 1:
            raise InputError(f"dim and num_layers must be 1 or more, got {dim} and {num_layers}")
        self.dim = dim
        self.options: dict[str, Any] = {"dim": dim, "num_layers": num_layers, **options}

    def propagate(self, h: Tensor, graph: Graph) -> tuple[Tensor, list[Tensor]]:
        """New states ``[real, dim]``, and each layer's weights ``[edges(, heads)]``."""
        raise NotImplementedError

    def forward(self, x: Tensor, graph: Graph) -> Tensor:
        """``[batch, nodes, dim]`` in and out, with zeros in the padding.

        ``[real nodes, dim]``, as PyTorch Geometric has states, gives that shape back.
        """
        h, _ = self.propagate(self._packed(x, graph), graph)
        return h if x.dim() == 2 else graph.unpack(h)

    def attention_weights(self, x: Tensor, graph: Graph) -> Tensor:
        """``[layers, batch, i, j]``: the weight that node ``i`` gives ``j``; the heads' mean."""
        _, weights = self.propagate(self._packed(x, graph), graph)
        return torch.stack([graph.to_dense(w if w.dim() == 1 else w.mean(1)) for w in weights])

    def reset_parameters(self) -> None:
        """Start all weights anew, as the constructor does."""

        def reset_below(module: nn.Module) -> None:
            for child in module.children():
                getattr(child, "reset_parameters", lambda child=child: reset_below(child))()

        reset_below(self)

    def _packed(self, x: Tensor, graph: Graph) -> Tensor:
        if not isinstance(graph, Graph):
            raise InputError(f"expected a Graph, got {type(graph).__name__}; see Graph.from_dense")
        if x.shape[-1] != self.dim:
            raise InputError(f"the layer is {self.dim} wide, but the states are {x.shape[-1]}")
        known = self.deprels or ()
        shared = min(len(known), len(graph.deprels))  # torch 2.8 compiles no uneven zip
        for own, given in zip(known[:shared], graph.deprels[:shared], strict=True):
            if own != given:
                raise InputError(
                    f"the graph was built with other deprels than the layer, {given!r} for "
                    f"{own!r}; build it with Graph.from_documents(documents, layer.deprels)"
                )
        return x if x.dim() == 2 and len(x) == len(graph.rows) else graph.pack(x)


class EdgeTypes(nn.Embedding):
    """An embedding for each direction of each dependency label, and for the unlabelled edges.

    Call it on ``graph.types`` for ``[edges, dim]``. Give its ``names`` to your layer's ``deprels``.

    Args:
        deprels: The labels' names, or the number of their ids.
        dim: Width of the embeddings.
        std: The spread of their first values.

    Examples:
        >>> graph = Graph.from_heads(torch.tensor([[1, -1, 1]]), torch.tensor([[0, 0, 1]]))
        >>> EdgeTypes(["nsubj", "obj"], 8)(graph.types).shape  # three self-loops, and two arcs
        torch.Size([7, 8])
    """

    def __init__(self, deprels: int | Sequence[str], dim: int, std: float = 1.0) -> None:
        if isinstance(deprels, str):
            raise InputError(f"deprels must be a number or a list of labels, got {deprels!r}")
        self.names = None if isinstance(deprels, int) else list(deprels)
        self.count = deprels if isinstance(deprels, int) else len(deprels)
        self.std = std
        super().__init__(LABELLED + 2 * self.count, dim)

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=self.std)
        # Labels unseen in training land here, and should add nothing rather than noise.
        nn.init.zeros_(self.weight[UNLABELLED : UNLABELLED + 2])

    def check(self, graph: Graph) -> None:
        """Refuse a label id beyond the table, where looking does not wait on a device."""
        checkable = graph.types.is_cpu and not torch.compiler.is_compiling()
        if checkable and (graph.types >= self.num_embeddings).any():
            raise InputError(
                f"the graph has the label id {(int(graph.types.max()) - LABELLED) // 2}, but the "
                f"layer was built for {self.count} deprels; build it with all the labels"
            )


def plain_deprels(deprels: int | Sequence[str] | None) -> int | list[str] | None:
    """``deprels`` as JSON can hold it."""
    return deprels if deprels is None or isinstance(deprels, int) else [*map(str, deprels)]


def check_heads_divide(dim: int, num_heads: int) -> None:
    if num_heads < 1 or dim % num_heads:
        raise InputError(f"num_heads must divide dim, got {num_heads} and {dim}")
