"""A pair of entities from the word states of unmarked text."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.nn.graph import Graph
from syntaxre.nn.pair_features import PairFeatures
from syntaxre.processing.batch import Batch

_DISTANCES = (0, 1, 2, 3, 5, 7, 11, 15, 22, 31, 45)  # where each bin of words between begins
_LEVELS = 7


class SpanPairs(PairFeatures):
    """With ``x`` the word states, and a span's ``first`` and ``last`` word::

        head = A x_first + B x_last + e_type;  tail likewise, with weights of its own
        z = head + tail + P (head * tail) + max(M x_between) + e_distance
        features = gelu(LayerNorm(z))

    The distance has a sign. Of over 128 words between, the 64 beside each entity are read.

    Args:
        dim: Width of the word states.
        num_types: The number of entity types.
        hidden: Width of the features.
        dropout: On the word states.
    """

    distances: Tensor

    def __init__(self, dim: int, num_types: int, hidden: int = 256, dropout: float = 0.1) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.ends, self.between = nn.Linear(dim, 4 * hidden), nn.Linear(dim, hidden)
        self.head_types = nn.Parameter(torch.randn(1 + num_types, hidden) / 10)
        self.tail_types = nn.Parameter(torch.randn(1 + num_types, hidden) / 10)
        self.gaps = nn.Parameter(torch.randn(2 * (1 + len(_DISTANCES)), hidden) / 10)
        self.product, self.norm = nn.Linear(hidden, hidden), nn.LayerNorm(hidden)
        self.register_buffer("distances", torch.tensor(_DISTANCES), persistent=False)

    def width(self, dim: int) -> int:
        return self.product.out_features

    def forward(self, words: Tensor, pieces: Tensor, batch: Batch[Tensor, Graph]) -> Tensor:
        x = self.dropout(words).flatten(0, 1)
        places = batch["pair_rows"][:, None] * words.shape[1] + batch["marker_words"]  # [pairs, 4]
        ends = self.ends(x).reshape(-1, self.width(0))  # a word's four roles, one after another
        roles = functional.embedding(4 * places + torch.arange(4, device=x.device), ends)
        types = batch["pair_types"]
        head = roles[:, 0] + roles[:, 1] + functional.embedding(types[:, 0], self.head_types)
        tail = roles[:, 2] + roles[:, 3] + functional.embedding(types[:, 1], self.tail_types)

        start = torch.minimum(places[:, 1], places[:, 3]) + 1
        end = torch.maximum(places[:, 0], places[:, 2])
        bins = 2 * ((end - start)[:, None] >= self.distances).sum(1) + (places[:, 0] < places[:, 2])
        z = head + tail + self.product(head * tail) + functional.embedding(bins, self.gaps)
        return functional.gelu(self.norm(z + range_maxima(self.between(x), start, end)))


def range_maxima(x: Tensor, start: Tensor, end: Tensor) -> Tensor:
    """``max(x[start:end])`` for each range, or 0 if it is empty: ``[n, dim]`` to ``[ranges, dim]``.

    A table holds the maxima of all runs of 1, 2, 4, ... rows, of which two cover any range. So the
    memory follows ``n + ranges``, and not their product.
    """
    rows, last, table = torch.arange(x.shape[0], device=x.device), x.shape[0] - 1, [x]
    for level in range(_LEVELS - 1):
        later = table[-1].index_select(0, (rows + 2**level).clamp_max(last))
        table.append(torch.maximum(table[-1], later))
    runs = 2 ** torch.arange(_LEVELS, device=x.device)
    levels = ((end - start)[:, None] >= runs[1:]).sum(1)
    firsts = torch.stack([start, end - runs.index_select(0, levels)], 1).clamp(0, last)
    halves = functional.embedding(levels[:, None] * x.shape[0] + firsts, torch.cat(table))
    return halves.amax(1) * (end > start)[:, None]
