"""A graph over words as a graph over wordpieces."""

from collections.abc import Sequence

import torch
from torch import Tensor

from syntaxre.errors import InputError
from syntaxre.nn.graph import Graph, both_ways, with_deprels, with_loops
from syntaxre.nn.pooling import leading_pieces
from syntaxre.processing.edges import SELF_LOOP, WORDPIECE

_STALE = "the batch's pieces or words changed after it was made; remove its piece_counts"


def lift_graph(
    graph: Graph,
    word_ids: Tensor,
    attention_mask: Tensor,
    sizes: Sequence[int] | None = None,
    *,
    last: bool = False,
) -> Graph:
    """The wordpiece graph of Sachan et al. (2021).

    Arcs join first pieces, and keep their types and weights. A word's first piece heads its
    others. Special tokens and markers have only their self-loop.

    Args:
        graph: The graph over words.
        word_ids: ``[batch, pieces]``, each piece's word or -1, as `WordAligner.pad` gives.
        attention_mask: ``[batch, pieces]``, 1 at real pieces.
        sizes: The numbers of first, later and real pieces, and of edges that are no self-loop.
            With them, nothing waits for the device.
        last: Let a word's last piece stand for it instead, as suits a decoder.

    Returns:
        A graph whose ``mask`` is ``[batch, pieces]``.

    Examples:
        >>> words, word_ids = Graph.from_heads(torch.tensor([[1, -1]])), torch.tensor([[0, 0, 1]])
        >>> lift_graph(words, word_ids, torch.ones(1, 3)).to_dense()[0].int().tolist()
        [[1, 1, 1], [1, 1, 0], [1, 0, 1]]
    """
    words, later, real, edges = sizes or (None,) * 4
    is_first = leading_pieces(word_ids, last).flatten()
    firsts = places_of(is_first, words)  # in the order of the graph's nodes
    if not torch.compiler.is_compiling() and len(firsts) != len(graph.rows):
        raise InputError(
            f"the graph has {len(graph.rows)} words, but word_ids has {len(firsts)}; every word "
            "needs a piece, so make the batch with GraphCollator"
        )
    others = places_of((word_ids.flatten() >= 0) & ~is_first, later)
    owners = firsts[is_first.long().cumsum(0)[others] - (0 if last else 1)]
    targets, sources, types = both_ways(owners, others, torch.full_like(others, WORDPIECE))

    arcs = places_of(graph.types != SELF_LOOP, edges)
    weights = graph.weights
    lifted = with_loops(
        attention_mask.bool(),
        places_of(attention_mask.bool().flatten(), real),
        torch.cat([firsts[graph.targets[arcs]], targets]),
        torch.cat([firsts[graph.sources[arcs]], sources]),
        torch.cat([graph.types[arcs], types]),
        None if weights is None else torch.cat([weights[arcs], weights.new_ones(types.shape)]),
    )
    return with_deprels(Graph(*lifted), graph.deprels)


def places_of(flags: Tensor, count: int | None) -> Tensor:
    """Where ``flags`` is true. Unless the ``count`` is known, that waits for the device."""
    counting_is_free = flags.is_cpu and not torch.compiler.is_compiling()
    if count is None or counting_is_free or flags.device.type not in ("cpu", "cuda", "meta"):
        return flags.nonzero().squeeze(1)
    torch._assert_async(flags.sum() == count, _STALE)
    return flags.nonzero_static(size=count).squeeze(1)


def piece_counts(word_ids: Tensor, attention_mask: Tensor) -> Tensor:
    """An empty tensor, ``[0, pieces in words, real pieces]``.

    Its shape stays on the host wherever a trainer moves the batch, and so is read with no wait.
    """
    return word_ids.new_empty(0, int((word_ids >= 0).sum()), int(attention_mask.count_nonzero()))


def lifted_sizes(graph: Graph, counts: Tensor | None) -> Sequence[int] | None:
    """The ``sizes`` for `lift_graph`, from a batch's `piece_counts`."""
    if counts is None:
        return None
    words, (_, in_words, real) = graph.rows.shape[0], counts.shape
    return words, in_words - words, real, graph.types.shape[0] - words
