"""Classifying a pair from the side of each of its entities."""

from torch import Tensor, nn
from torch.nn import functional


class BothSides(nn.Module):
    """What the tail's view of a pair adds to the head's, and each object's type (Ye et al. 2022).

    With ``s(a, b)`` the state of the object ``b`` in the pass of the subject ``a``::

        logits(h, t) = (W s(h, t) + W_inverse s(t, h)) / 2

    Up to a constant, that is the mean of the two sides' log-probabilities. ``W`` is the task's.
    """

    def __init__(self, width: int, labels: int, entity_types: int) -> None:
        super().__init__()
        self.inverse = nn.Linear(width, labels)
        self.object_type = nn.Linear(width, entity_types) if entity_types else None

    def forward(self, states: Tensor, classifier: nn.Module) -> tuple[Tensor, Tensor]:
        """Each side's ``[pairs, labels]``, from ``[pairs, 2 * width]``."""
        heads, tails = states.chunk(2, 1)
        return classifier(heads), self.inverse(tails)

    def type_loss(self, states: Tensor, types: Tensor) -> Tensor | float:
        """The mean cross-entropy of the objects' ``[pairs, 2]`` types, where they have one."""
        if self.object_type is None:
            return 0.0
        logits = self.object_type(states.reshape(types.numel(), -1))
        return functional.cross_entropy(logits, types.flatten(), reduction="sum") / len(logits)
