"""Classifying a pair from the side of each of its entities."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.nn.graph import Graph
from syntaxre.processing.batch import Batch


class BothSides(nn.Module):
    """Adds the tail's view of a pair to the head's, and tells each object's type (Ye et al. 2022).

    With ``s(a, b)`` the state of the object ``b`` in the pass of the subject ``a``::

        logits(h, t) = (W s(h, t) + W_inverse s(t, h)) / 2

    Up to a constant, that is the mean of the two sides' log-probabilities. Each side has its own
    loss, for which `forward` leaves ``side_logits`` and ``type_logits`` in the batch.
    """

    def __init__(self, width: int, labels: int, entity_types: int) -> None:
        super().__init__()
        self.inverse = nn.Linear(width, labels)
        self.object_type = nn.Linear(width, entity_types) if entity_types else None

    def forward(self, states: Tensor, logits: Tensor, batch: Batch[Tensor, Graph]) -> Tensor:
        """``[pairs, labels]``, from the sides' states and their logits ``W s``."""
        heads, tails = batch["sides"].unbind(1)
        both = logits.index_select(0, heads), self.inverse(states).index_select(0, tails)
        batch["side_logits"] = torch.stack(both)  # [2, pairs, labels]
        if self.object_type is not None:
            batch["type_logits"] = self.object_type(states)
        return batch["side_logits"].mean(0)


def type_loss(batch: Batch[Tensor, Graph]) -> Tensor | float:
    """The mean cross-entropy of the objects' types. An object without one adds nothing."""
    if "type_logits" not in batch:
        return 0.0
    types = batch["object_types"]
    return functional.cross_entropy(batch["type_logits"], types, reduction="sum") / len(types)
