"""A graph over words as a graph over wordpieces."""

import torch
from torch import Tensor

from syntaxre.errors import InputError
from syntaxre.nn.graph import Graph, both_ways, with_deprels
from syntaxre.nn.pooling import first_pieces
from syntaxre.processing.edges import SELF_LOOP, WORDPIECE


def lift_graph(graph: Graph, word_ids: Tensor, attention_mask: Tensor) -> Graph:
    """The wordpiece graph of Sachan et al. (2021).

    Arcs join first pieces, and keep their types and weights. A word's first piece heads its
    others. Special tokens and markers have only their self-loop.

    Args:
        graph: The graph over words.
        word_ids: ``[batch, pieces]``, each piece's word or -1, as `WordAligner.pad` gives.
        attention_mask: ``[batch, pieces]``, 1 at real pieces.
    """
    is_first = first_pieces(word_ids).flatten()
    firsts = is_first.nonzero().squeeze(1)  # in the order of the graph's nodes
    if len(firsts) != len(graph.rows):
        raise InputError(
            f"the graph has {len(graph.rows)} words, but word_ids has {len(firsts)}; every word "
            "needs a piece, so align with WordAligner and do not truncate"
        )
    others = ((word_ids.flatten() >= 0) & ~is_first).nonzero().squeeze(1)
    owners = firsts[is_first.cumsum(0)[others] - 1]
    targets, sources, types = both_ways(owners, others, torch.full_like(others, WORDPIECE))

    arcs = (graph.types != SELF_LOOP).nonzero().squeeze(1)
    weights = graph.weights
    lifted = Graph.from_edges(
        attention_mask.bool(),
        torch.cat([firsts[graph.targets[arcs]], targets]),
        torch.cat([firsts[graph.sources[arcs]], sources]),
        torch.cat([graph.types[arcs], types]),
        None if weights is None else torch.cat([weights[arcs], weights.new_ones(len(types))]),
    )
    return with_deprels(lifted, graph.deprels)
