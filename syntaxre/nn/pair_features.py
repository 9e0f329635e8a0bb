"""From word states to one vector for a pair of entities."""

import torch
from torch import Tensor, nn

from syntaxre.nn.graph import Graph
from syntaxre.processing.batch import Batch


class PairFeatures(nn.Module):
    """What a `RelationTask` classifies. Subclasses write `width` and `forward`.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> class FirstPiece(PairFeatures):
        ...     def width(self, dim):
        ...         return dim
        ...     def forward(self, words, pieces, batch):
        ...         return pieces[:, 0]
        >>> task = RelationTask(WordEncoder(backbone), ["a", "b"], features=FirstPiece())
        >>> task.classifier.in_features
        384
    """

    def width(self, dim: int) -> int:
        """The length of the vector, for states of width ``dim``."""
        raise NotImplementedError

    def forward(self, words: Tensor, pieces: Tensor, batch: Batch[Tensor, Graph]) -> Tensor:
        """``[pairs, width]`` from the two parts of an `EncoderOutput`."""
        raise NotImplementedError


class MaxPooling(PairFeatures):
    """``[max(sentence); max(head); max(tail)]`` (Tian et al. 2021, Eq. 8-10).

    It returns ``[pairs, 3 * dim]``.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> task = RelationTask(WordEncoder(backbone), ["a", "b"], features=MaxPooling())
        >>> task.classifier.in_features
        1152
    """

    def width(self, dim: int) -> int:
        return 3 * dim

    def forward(self, words: Tensor, pieces: Tensor, batch: Batch[Tensor, Graph]) -> Tensor:
        real = batch["word_mask"]
        if "pair_rows" in batch:
            words, real = (part.index_select(0, batch["pair_rows"]) for part in (words, real))
        masks = real, batch["head_mask"], batch["tail_mask"]
        pooled = [words.masked_fill(~mask[..., None], -torch.inf).max(1).values for mask in masks]
        return torch.cat(pooled, 1)


class MarkerStates(PairFeatures):
    """A pair's four markers, the sum of each entity's first and last word, and the maximum
    over the words between the two, which is 0 if there are none (Eberts and Ulges 2020).

    It returns ``[pairs, 7 * dim]``, and is the default of the markings ``packed`` and ``subject``.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> RelationTask(WordEncoder(backbone), ["a", "b"], marking="packed").pair_features
        MarkerStates()
    """

    def width(self, dim: int) -> int:
        return 7 * dim

    def forward(self, words: Tensor, pieces: Tensor, batch: Batch[Tensor, Graph]) -> Tensor:
        def at(states: Tensor, rows: Tensor, places: Tensor) -> Tensor:
            flat = rows[:, None] * states.shape[1] + places
            return nn.functional.embedding(flat, states.flatten(0, 1))

        views = batch["pair_rows"]
        passes = batch["rows"].index_select(0, views) if "rows" in batch else views
        ends = at(words, views, batch["marker_words"]).unflatten(1, (2, 2)).sum(2)
        firsts, lasts = batch["marker_words"].unflatten(1, (2, 2)).unbind(2)
        places = torch.arange(words.shape[1], device=words.device)
        outside = (places <= lasts.amin(1, True)) | (places >= firsts.amax(1, True))
        rows = words.index_select(0, views)
        between = rows.masked_fill_(outside[..., None], -torch.inf).max(1, True).values
        between = between.masked_fill(outside.all(1)[:, None, None], 0)
        return torch.cat([at(pieces, passes, batch["marker_pieces"]), ends, between], 1).flatten(1)
