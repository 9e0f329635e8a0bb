"""Classifying pairs of a document's concepts, after ATLOP (Zhou et al. 2021)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.nn.graph import Graph
from syntaxre.processing.batch import Batch

_MOST_WIDTH = 256


class ConceptPairs(nn.Module):
    """One vector for each pair of concepts. With ``c`` the pair's context::

        e = norm(logsumexp over a concept's mentions of their first and last word)
        z_head = tanh(W e_head + U norm(c)),  and likewise z_tail
        out = gelu(V [z_head * z_tail; z_head; z_tail] + near + places)

    The last two terms are not ATLOP's. ``near`` projects the two nearest mentions and the mean of
    the words between them. ``places`` embeds how near, how often and how early the two occur.

    Args:
        dim: Width of the word states.
        bins: The number of ids in a batch's ``pair_bins``.
    """

    def __init__(self, dim: int, bins: int) -> None:
        super().__init__()
        self.width = width = min(dim, _MOST_WIDTH)
        self.head, self.tail = nn.Linear(dim, width), nn.Linear(dim, width)
        self.context = nn.Linear(dim, 2 * width, bias=False)
        self.near = nn.Linear(dim, 3 * width, bias=False)
        self.hidden, self.places = nn.Linear(3 * width, width), nn.Embedding(bins, width)
        nn.init.normal_(self.places.weight, std=0.1)

    def forward(self, words: Tensor, contexts: Tensor, batch: Batch[Tensor, Graph]) -> Tensor:
        """``[pairs, width]``, from ``[documents, words, dim]`` and the `pair_contexts`."""
        mentions = functional.embedding(batch["mention_words"], words.flatten(0, 1)).mean(2)
        concepts = mentions.masked_fill(~batch["mention_mask"][..., None], -torch.inf).logsumexp(1)
        # Without the norm, the number of mentions would drown what they say.
        concepts, contexts = (
            functional.layer_norm(x, x.shape[1:]) / 2 for x in (concepts, contexts)
        )
        heads, tails = batch["concept_pairs"].unbind(1)
        for_head, for_tail = self.context(contexts).chunk(2, 1)
        head = (self.head(concepts).index_select(0, heads) + for_head).tanh()
        tail = (self.tail(concepts).index_select(0, tails) + for_tail).tanh()
        hidden = self.hidden(torch.cat([head * tail, head, tail], 1))
        hidden = hidden + self._near(words, *batch["nearest_words"].unbind(1))
        for column in batch["pair_bins"].unbind(1):
            hidden = hidden + self.places(column)
        return functional.gelu(hidden).to(self.places.weight.dtype)

    def _near(
        self, words: Tensor, head: Tensor, tail: Tensor, start: Tensor, end: Tensor
    ) -> Tensor:
        as_head, as_tail, between = self.near(words).float().chunk(3, 2)
        as_head, as_tail, sums = (x.flatten(0, 1) for x in (as_head, as_tail, between.cumsum(1)))
        total = sums.index_select(0, end) - sums.index_select(0, start)
        mean = total / (end - start).clamp_min(1)[:, None]
        return as_head.index_select(0, head) + as_tail.index_select(0, tail) + mean


def pair_contexts(
    pieces: Tensor, queries: Tensor, keys: Tensor, batch: Batch[Tensor, Graph]
) -> Tensor:
    """``[pairs, dim]``: the pieces, weighted by the attention that both concepts pay them.

    A concept's attention is the mean of its mentions'. Two that share no window get 0.

    Args:
        pieces: ``[windows, pieces, dim]``.
        queries: Those of the backbone's last layer, ``[windows, heads, pieces, width]``.
        keys: Likewise.
    """

    def rows(states: Tensor, places: Tensor) -> Tensor:
        return states.gather(1, places[..., None].expand(-1, -1, states.shape[2]))

    padding = batch["attention_mask"][:, None] == 0
    first, second = batch["window_pairs"].unbind(2)
    shares = batch["mention_shares"].float()
    weights = pieces.new_zeros((), dtype=torch.float32)
    # Head by head, as a long document has too many pairs to hold all heads' weights.
    for query, key in zip(queries.unbind(1), keys.unbind(1), strict=True):
        scores = rows(query, batch["mention_pieces"]) @ key.mT / key.shape[2] ** 0.5
        paid = shares @ scores.float().masked_fill(padding, -torch.inf).softmax(2)
        weights = weights + rows(paid, first) * rows(paid, second)  # [windows, pairs, pieces]
    weights = weights / weights.sum(2, keepdim=True).clamp_min(1e-20)
    contexts = (weights.to(pieces.dtype) @ pieces).flatten(0, 1)
    places = batch["context_places"]
    return contexts.index_select(0, places.clamp_min(0)) * (places >= 0)[:, None]
