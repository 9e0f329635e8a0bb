"""A batch of dependency graphs as sparse, typed edge lists."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

from syntaxre.errors import InputError
from syntaxre.processing.edges import LABELLED, SELF_LOOP, UNLABELLED, Edges, edges_of
from syntaxre.text.document import Document

_CONVENTION = "heads count from 0, with -1 at a root; pass `mask` to mark the padding"


class _Tensors(NamedTuple):
    mask: Tensor
    rows: Tensor
    targets: Tensor
    sources: Tensor
    types: Tensor
    weights: Tensor | None = None


class Graph(_Tensors):
    """Edges over the real nodes of a padded batch. Build one with a ``from_`` method.

    Real nodes are numbered through the whole batch, as `pack` orders them. Every node has a
    self-loop, and every arc gives an edge each way, of different types.

    Attributes:
        mask: ``[batch, nodes]``, true at real nodes.
        rows: ``[real]``, each real node's place in the flattened batch.
        targets: ``[edges]``, the node that reads each edge, in rising order.
        sources: ``[edges]``, the node that it reads from.
        types: ``[edges]``, edge types.
        weights: ``[edges]``, the strength of soft edges; None when all are 1.
        deprels: The label names that ``types`` stand for, if known. It is no item of the tuple.
    """

    deprels: tuple[str, ...] = ()

    def __new__(cls, *parts: Any, **named: Tensor | None) -> Self:
        # Hugging Face's Trainer rebuilds every tuple of a batch from one generator.
        alone = len(parts) == 1 and not named and isinstance(parts[0], Iterable)
        tensors = _Tensors(*(parts[0] if alone else parts), **named)  # type: ignore[arg-type]
        return tuple.__new__(cls, tensors)  # torch 2.7 cannot compile through super()

    __new__.__wrapped__ = _Tensors.__new__  # type: ignore[attr-defined]  # for its signature

    @classmethod
    def from_documents(cls, documents: Sequence[Document], deprels: Sequence[str] = ()) -> Graph:
        """The documents' trees, or their soft heads as weighted edges.

        An arc whose label is not in ``deprels`` counts as unlabelled.
        """
        return graph_of(edges_of(documents, deprels))

    @classmethod
    def from_heads(
        cls, heads: Tensor, deprels: Tensor | None = None, mask: Tensor | None = None
    ) -> Graph:
        """Trees from ``[batch, nodes]`` tensors.

        Args:
            heads: Each node's head, from 0, with -1 at a root.
            deprels: The label id of each node's arc, or -1 for none.
            mask: True or 1 at real nodes. Values under the padding are ignored.
        """
        mask = torch.ones_like(heads, dtype=torch.bool) if mask is None else mask.bool()
        deprels = torch.full_like(heads, -1) if deprels is None else deprels
        if heads.dim() != 2 or not heads.shape == deprels.shape == mask.shape:
            shapes = ", ".join(str(list(tensor.shape)) for tensor in (heads, deprels, mask))
            raise InputError(f"heads, deprels and mask must all be [batch, nodes], got {shapes}")
        heads = heads.long().masked_fill(~mask, -1)
        _check_forest(heads, mask)
        b, i = (heads >= 0).nonzero(as_tuple=True)
        dependents, governors = b * mask.shape[1] + i, b * mask.shape[1] + heads[b, i]
        types = torch.where(deprels[b, i] < 0, UNLABELLED, LABELLED + 2 * deprels[b, i].long())
        return cls.from_edges(mask, *both_ways(governors, dependents, types))

    @classmethod
    def from_dense(
        cls, adjacency: Tensor, types: Tensor | None = None, mask: Tensor | None = None
    ) -> Graph:
        """Any graph, from ``[batch, nodes, nodes]`` matrices. The diagonal is always 1.

        Args:
            adjacency: Non-zero at ``[b, i, j]`` where node ``i`` reads from node ``j``. Floats
                are the weights of soft edges.
            types: Directed type ids, below twice a layer's number of ``deprels``. To match
                `from_heads`, label ``r`` is ``2r`` where ``i`` is the head, else ``2r + 1``.
            mask: ``[batch, nodes]``, true at real nodes.
        """
        if adjacency.dim() != 3 or adjacency.shape[1] != adjacency.shape[2]:
            raise InputError(f"adjacency must be [batch, nodes, nodes], got {[*adjacency.shape]}")
        if not (adjacency >= 0).all():
            raise InputError("adjacency holds negative or NaN weights; give weights of 0 or more")
        width = adjacency.shape[1]
        mask = adjacency.new_ones(adjacency.shape[:2]).bool() if mask is None else mask.bool()
        others = ~torch.eye(width, dtype=torch.bool, device=adjacency.device)
        present = (adjacency != 0) & others & mask[:, :, None] & mask[:, None, :]
        b, i, j = present.nonzero(as_tuple=True)
        kinds = torch.full_like(b, UNLABELLED) if types is None else LABELLED + types[b, i, j]
        if types is not None and (kinds < LABELLED).any():
            raise InputError("types holds a negative id at an edge; ids count from 0")
        weights = adjacency[b, i, j] if adjacency.is_floating_point() else None
        return cls.from_edges(mask, b * width + i, b * width + j, kinds.long(), weights)

    @classmethod
    def from_edges(
        cls,
        mask: Tensor,
        targets: Tensor,
        sources: Tensor,
        types: Tensor,
        weights: Tensor | None = None,
    ) -> Graph:
        """A graph from edges between places of the flattened batch. Self-loops are added."""
        rows = mask.flatten().nonzero().squeeze(1)
        return cls(*with_loops(mask, rows, targets, sources, types, weights))

    def to(self, device: torch.device | str | int, **options: Any) -> Graph:
        """This graph on another device."""
        if self.mask.is_cpu and torch.device(device).type == "cuda":
            options.setdefault("non_blocking", True)  # as Lightning moves tensors
        moved = (None if part is None else part.to(device, **options) for part in self)
        return with_deprels(Graph(moved), self.deprels)

    def pack(self, x: Tensor) -> Tensor:
        """The real rows of ``x``: ``[batch, nodes, dim]`` to ``[real, dim]``."""
        if x.dim() != 3 or x.shape[:2] != self.mask.shape:
            raise InputError(
                f"the graph is [batch, nodes] = {[*self.mask.shape]}, but the states are "
                f"{[*x.shape]}; give one state a node (see pool_words and lift_graph)"
            )
        if x.device != self.mask.device:
            raise InputError(f"the graph is on {self.mask.device}; use graph.to({x.device.type!r})")
        return x.flatten(0, 1).index_select(0, self.rows)

    def unpack(self, h: Tensor) -> Tensor:
        """The inverse of `pack`, with zeros in the padding."""
        # Not index_copy, which has no MPS kernel in torch 2.7.
        padded = h.new_zeros(self.mask.numel(), h.shape[-1]).index_add_(0, self.rows, h)
        return padded.unflatten(0, self.mask.shape)

    def to_dense(self, values: Tensor | None = None) -> Tensor:
        """One value an edge (by default its weight) as ``[batch, target, source]``."""
        if values is None:
            values = torch.ones_like(self.types).float() if self.weights is None else self.weights
        batch, width = self.mask.shape
        cells = self.rows[self.targets] * width + self.rows[self.sources] % width
        dense = values.new_zeros(batch * width * width).index_add(0, cells, values)
        return dense.view(batch, width, width)


def with_loops(
    mask: Tensor,
    rows: Tensor,
    targets: Tensor,
    sources: Tensor,
    types: Tensor,
    weights: Tensor | None,
) -> _Tensors:
    """`Graph.from_edges`, where the real places are known as ``rows``."""
    number = mask.flatten().long().cumsum(0) - 1
    edges = [number[torch.cat([rows, ends])] for ends in (targets, sources)]
    edges.append(torch.cat([torch.full_like(rows, SELF_LOOP), types]))
    if weights is not None:
        edges.append(torch.cat([weights.new_ones(rows.shape), weights]))
    if not torch.compiler.is_exporting():  # only the CPU's kernels need the order
        order = edges[0].argsort(stable=True)
        edges = [part[order] for part in edges]
    return _Tensors(mask, rows, *edges)


def both_ways(heads: Tensor, dependents: Tensor, types: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Targets, sources and types of the two edges of each arc."""
    return (
        torch.cat([heads, dependents]),
        torch.cat([dependents, heads]),
        torch.cat([types, types + 1]),
    )


def graph_of(edges: Edges) -> Graph:
    tensors = (None if array is None else torch.from_numpy(array) for array in edges[:-1])
    return with_deprels(Graph(tensors), edges.deprels)


def with_deprels(graph: Graph, deprels: tuple[str, ...]) -> Graph:
    graph.deprels = deprels
    return graph


def _check_forest(heads: Tensor, mask: Tensor) -> None:
    def refuse(faulty: Tensor, problem: str) -> None:
        if faulty.any():
            sentence, node = faulty.nonzero()[0].tolist()
            raise InputError(f"node {node} {problem}; {_CONVENTION}", f"sentence {sentence}")

    refuse((heads < -1) | (heads >= heads.shape[1]), "has a head out of range")
    refuse((heads >= 0) & ~mask.gather(1, heads.clamp_min(0)), "has its head in the padding")
    # Each round doubles the steps taken upwards, so only a cycle keeps a node from -1.
    for _ in range(heads.shape[1].bit_length()):
        heads = torch.where(heads < 0, heads, heads.gather(1, heads.clamp_min(0)))
    refuse(heads >= 0, "is its own head, or leads into a cycle")
