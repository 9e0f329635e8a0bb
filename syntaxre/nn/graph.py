"""A batch of dependency graphs as sparse, typed edge lists."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

from syntaxre.errors import InputError
from syntaxre.nn.tracing import is_exporting
from syntaxre.processing.edges import (
    LABELLED,
    SELF_LOOP,
    UNLABELLED,
    Edges,
    edges_of,
    warn_if_unlabelled,
)
from syntaxre.text.document import Document, on_enhanced_arcs

_CONVENTION = "heads count from 0, with -1 at a root; pass `mask` to mark the padding"
_NO_DEPRELS = (
    "the arcs' labels need ids that hold in every batch; build the layer with the labels' names, "
    "and pass its deprels. For a graph without labels, pass deprels=()"
)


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
        types: ``[edges]``. 0 is a self-loop, 1 and 2 an unlabelled arc's two edges, and 3 and 4
            those within a word. Label ``r`` has ``5 + 2r`` and ``6 + 2r``.
        weights: ``[edges]``, the strength of soft edges; None when all are 1.
        deprels: The label names that ``types`` stand for, if known. It is no item of the tuple.

    Examples:
        >>> graph = Graph.from_heads(torch.tensor([[1, -1, 1]]))  # word 1 heads the other two
        >>> graph.to_dense()[0].int().tolist()
        [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
    """

    deprels: tuple[str, ...] = ()

    def __new__(cls, *parts: Any, **named: Tensor | None) -> Self:
        # Hugging Face's Trainer rebuilds every tuple of a batch from one generator.
        alone = len(parts) == 1 and not named and isinstance(parts[0], Iterable)
        return super().__new__(cls, *(parts[0] if alone else parts), **named)  # type: ignore[arg-type]

    __new__.__wrapped__ = _Tensors.__new__  # type: ignore[attr-defined]  # for its signature

    @classmethod
    def from_documents(
        cls,
        documents: Sequence[Document],
        deprels: Sequence[str] | None = None,
        *,
        enhanced: bool = False,
    ) -> Graph:
        """The documents' trees, or their soft heads as weighted edges.

        Args:
            documents: Parsed documents.
            deprels: The labels that get ids, as in ``layer.deprels``. An arc with another label
                counts as unlabelled, and with ``()`` all do.
            enhanced: Take the arcs of Enhanced UD.
        """
        if deprels is None and any(document.deprels for document in documents):
            raise InputError(_NO_DEPRELS)
        if enhanced:
            documents = [*map(on_enhanced_arcs, documents)]
        edges = edges_of(documents, deprels or ())
        warn_if_unlabelled(edges.types, edges.deprels)
        return graph_of(edges)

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
    def from_edge_index(
        cls,
        edge_index: Tensor,
        edge_type: Tensor | None = None,
        edge_weight: Tensor | None = None,
        *,
        num_nodes: int | None = None,
        batch: Tensor | None = None,
    ) -> Graph:
        """Any graph, as PyTorch Geometric holds it. Every node gets one self-loop, given or not.

        Args:
            edge_index: ``[2, edges]``, the sources and then the targets, which read from them.
            edge_type: ``[edges]``, ids from 0, and below twice a layer's number of ``deprels``.
            edge_weight: ``[edges]``, the strength of soft edges.
            num_nodes: By default as many as ``batch`` has, or else up to the last with an edge.
            batch: ``[nodes]``, each node's graph, in rising order.
        """
        if edge_index.dim() != 2 or len(edge_index) != 2 or edge_index.is_floating_point():
            raise InputError(f"edge_index must be [2, edges] of ids, got {[*edge_index.shape]}")
        sources, targets = edge_index.long()
        if batch is None:
            last = int(edge_index.max()) if len(sources) else -1
            batch = sources.new_zeros(last + 1 if num_nodes is None else num_nodes)
        types = torch.full_like(sources, UNLABELLED) if edge_type is None else edge_type + LABELLED
        _check_edges(edge_index, types, edge_weight, batch, num_nodes)
        sizes = batch.bincount(minlength=1)
        mask = torch.arange(int(sizes.max()), device=batch.device) < sizes[:, None]
        rows, kept = mask.flatten().nonzero().squeeze(1), sources != targets
        ends = rows[targets[kept]], rows[sources[kept]]
        weights = None if edge_weight is None else edge_weight[kept]
        return cls(*with_loops(mask, rows, *ends, types[kept].long(), weights))

    def to_edge_index(self) -> tuple[Tensor, Tensor]:
        """``edge_index`` and ``edge_type`` for PyTorch Geometric, without the self-loops.

        Label ``r`` has the type ``2r`` where the head reads its dependent, else ``2r + 1``. The
        four kinds of edge that have no label get -4 to -1. See also `edge_weight` and `batch`.
        """
        arcs = self.types != SELF_LOOP
        return torch.stack([self.sources[arcs], self.targets[arcs]]), self.types[arcs] - LABELLED

    @property
    def edge_weight(self) -> Tensor | None:
        """The weights of the edges of `to_edge_index`, if they are soft."""
        return None if self.weights is None else self.weights[self.types != SELF_LOOP]

    @property
    def batch(self) -> Tensor:
        """``[real]``, the row of the batch that each real node is in."""
        return self.rows // self.mask.shape[1]

    @classmethod
    def from_edges(
        cls,
        mask: Tensor,
        targets: Tensor,
        sources: Tensor,
        types: Tensor,
        weights: Tensor | None = None,
    ) -> Graph:
        """A graph from edges between places of the flattened batch. Self-loops are added.

        ``types`` are as a graph holds them, so ids of your own start at 5. `from_edge_index` takes
        them from 0.
        """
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
        # Not index_copy, which older releases of torch lack on MPS.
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

    def distances(self, limit: int | None = None) -> Tensor:
        """``[batch, target, source]``, the fewest edges between two nodes, whatever their weights.

        It is infinite in the padding, where no path leads, and beyond ``limit``. With a limit,
        nothing waits for the device.

        Examples:
            >>> Graph.from_heads(torch.tensor([[1, -1, 1, -1]])).distances()[0, 0].tolist()
            [0.0, 1.0, 2.0, inf]
        """
        width = self.mask.shape[1]
        is_itself = self.rows[:, None] % width == torch.arange(width, device=self.rows.device)
        known = torch.where(is_itself, 0.0, torch.inf)  # [real, source]
        targets = self.targets[:, None].expand(-1, width)
        for _ in range(width if limit is None else min(limit, width)):
            before, known = known, known.scatter_reduce(0, targets, known[self.sources] + 1, "amin")
            if limit is None and torch.equal(known, before):
                break
        return self.unpack(known).masked_fill(~self.mask[..., None], torch.inf)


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
    if not is_exporting():  # only the CPU's kernels need the order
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


def _check_edges(
    edge_index: Tensor, types: Tensor, weights: Tensor | None, batch: Tensor, nodes: int | None
) -> None:
    if any(own is not None and own.shape != edge_index.shape[1:] for own in (types, weights)):
        raise InputError(f"edge_type and edge_weight must be [{edge_index.shape[1]}], one an edge")
    if nodes not in (None, len(batch)) or (batch.diff() < 0).any():
        raise InputError("batch must name the graph of each node, in rising order")
    if ((edge_index < 0) | (edge_index >= len(batch))).any():
        raise InputError(f"edge_index must count the {len(batch)} nodes from 0")
    if (batch[edge_index[0]] != batch[edge_index[1]]).any():
        raise InputError("an edge joins two graphs of the batch; check edge_index and batch")
    if (types <= SELF_LOOP).any() or (weights is not None and not (weights >= 0).all()):
        raise InputError("edge_type and edge_weight must be 0 or more")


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
