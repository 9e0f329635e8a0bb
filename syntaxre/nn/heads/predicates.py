"""The parts of a role labeller that read a predicate: its view of a sentence, and its sense."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_FAR = 24  # words; all greater distances are alike
_HEADS, _MOST_WIDTH, _SENSE_WIDTH = 4, 256, 64


class PredicateView(nn.Module):
    """Turns a sentence's states into one predicate's, so that all predicates share the backbone.

    Two narrow transformer layers read each word with the predicate and its distance from that.
    """

    def __init__(self, dim: int, dropout: float) -> None:
        super().__init__()
        width = min(_MOST_WIDTH, _HEADS * -(-dim // _HEADS))
        self.word, self.predicate = nn.Linear(dim, width), nn.Linear(dim, 2 * width)
        self.distances = nn.Embedding(2 * _FAR + 1, width)
        nn.init.normal_(self.distances.weight, std=0.3)
        self.layers = nn.ModuleList(_Layer(width, dropout) for _ in range(2))
        self.norm, self.out = nn.LayerNorm(width), nn.Linear(width, dim)

    def forward(self, words: Tensor, predicates: Tensor, mask: Tensor) -> Tensor:
        """``[predicates, words, dim]`` in and out, given each row's predicate and real words."""
        places = torch.arange(words.shape[1], device=words.device)
        scale, shift = self.predicate(at_predicates(words, predicates))[:, None].chunk(2, -1)
        x = (
            self.word(words) * (1 + scale)
            + shift
            + self.distances(_near(places - predicates[:, None]))
        )
        distances = _near(places - places[:, None])  # [words, words]
        for layer in self.layers:
            x = layer(x, distances, mask)
        return self.out(self.norm(x))


class _Layer(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge, self.dropout = nn.Linear(width, width), nn.Dropout(dropout)
        wide = nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        self.feed_forward = nn.Sequential(nn.LayerNorm(width), *wide)
        # Each head starts with a reach of its own, from the next word to the whole sentence.
        remoteness = torch.arange(-_FAR, _FAR + 1).abs()[:, None]
        self.nearness = nn.Parameter(-remoteness / 3.0 ** torch.arange(_HEADS))

    def forward(self, x: Tensor, distances: Tensor, mask: Tensor) -> Tensor:
        query, key, value = self.qkv(x).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        bias = functional.embedding(distances, self.nearness).permute(2, 0, 1)
        scores = query @ key.mT / query.shape[-1] ** 0.5 + bias  # [rows, heads, words, words]
        weights = scores.masked_fill(~mask[:, None, None], -torch.inf).softmax(-1)
        x = x + self.dropout(self.merge((weights @ value).transpose(1, 2).flatten(2)))
        return x + self.dropout(self.feed_forward(x))


class SenseScorer(nn.Module):
    """Scores a predicate's candidate senses. It starts from how frequent they are."""

    def __init__(self, dim: int, rows: int) -> None:
        super().__init__()
        width = min(dim, _SENSE_WIDTH)
        self.project, self.senses = nn.Linear(dim, width), nn.Embedding(rows, width)
        nn.init.normal_(self.senses.weight, std=0.01)

    def forward(self, states: Tensor, ids: Tensor, priors: Tensor) -> Tensor:
        """``[predicates, candidates]``, from ``[predicates, dim]`` and a `Batch`'s parts."""
        return priors + (self.senses(ids).sum(2) * self.project(states)[:, None]).sum(2)


def at_predicates(words: Tensor, predicates: Tensor) -> Tensor:
    """``[rows, dim]``, each row's state at its predicate."""
    return words.gather(1, predicates[:, None, None].expand(-1, 1, words.shape[2]))[:, 0]


def _near(distances: Tensor) -> Tensor:
    return distances.clamp(-_FAR, _FAR) + _FAR
