"""From word states to one vector for a pair of entities."""

import torch
from torch import Tensor, nn

from syntaxre.nn.graph import Graph
from syntaxre.processing.batch import Batch


class PairFeatures(nn.Module):
    """What a `RelationTask` classifies. Subclasses write `width` and `forward`."""

    def width(self, dim: int) -> int:
        """The length of the vector, for states of width ``dim``."""
        raise NotImplementedError

    def forward(self, words: Tensor, pieces: Tensor, batch: Batch[Tensor, Graph]) -> Tensor:
        """``[pairs, width]`` from the two parts of an `EncoderOutput`."""
        raise NotImplementedError


class MaxPooling(PairFeatures):
    """``[max(sentence); max(head); max(tail)]`` (Tian et al. 2021, Eq. 8-10)."""

    def width(self, dim: int) -> int:
        return 3 * dim

    def forward(self, words: Tensor, pieces: Tensor, batch: Batch[Tensor, Graph]) -> Tensor:
        masks = batch["word_mask"], batch["head_mask"], batch["tail_mask"]
        pooled = [words.masked_fill(~mask[..., None], -torch.inf).max(1).values for mask in masks]
        return torch.cat(pooled, 1)
