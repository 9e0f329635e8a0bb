import random

from torch import Tensor, nn

from syntaxre.encoders.base import Encoder
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.errors import InputError


class Auxiliary(nn.Module):
    """A further loss, with its own head or data. Model folders leave its weights out.

    Subclasses write `forward`, and `build` if they have weights.

    Args:
        weight: What its loss is multiplied by, before it is added to the task's.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> class SmallStates(Auxiliary):
        ...     def forward(self, encoder, batch, rng):
        ...         return batch["states"].square().mean()
        >>> task = NERTask(WordEncoder(backbone), ["PER"], auxiliaries=[SmallStates(weight=0.1)])
        >>> task.step_loss(task.collate([Document(["Mia"], entities=[Span(0, 1, "PER")])]), 0).shape
        torch.Size([])
    """

    def __init__(self, weight: float = 1.0) -> None:
        super().__init__()
        if not weight >= 0:
            raise InputError(f"an auxiliary's weight must be 0 or more, got {weight}")
        self.weight = weight

    @property
    def name(self) -> str:
        """What tells it from others, when a run resumes or a study compares."""
        return f"{type(self).__qualname__}(weight={self.weight})"

    def build(self, encoder: Encoder) -> None:
        """Make new weights for this encoder. The task's constructor calls it."""

    def forward(self, encoder: Encoder, batch: TensorBatch, rng: random.Random) -> Tensor:
        """The loss of one step.

        Args:
            encoder: The task's.
            batch: The task's, whose ``states`` are the words that its head read.
            rng: For drawing data. It follows from the step, so a resumed run draws the same.
        """
        raise NotImplementedError
