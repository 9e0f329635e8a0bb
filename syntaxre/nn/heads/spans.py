"""A label for every span up to some width."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.processing.batch import IGNORED


class SpanClassifier(nn.Module):
    """``W gelu(A h_first + B h_last + e_width)``, where class 0 is "no entity".

    Args:
        dim: Width of the word states.
        num_labels: The number of entity types.
        max_width: The most words in a span.
        hidden: Width of the hidden layer.
    """

    def __init__(self, dim: int, num_labels: int, max_width: int, hidden: int = 256) -> None:
        super().__init__()
        self.ends = nn.Linear(dim, 2 * hidden)
        self.widths = nn.Parameter(torch.zeros(max_width, hidden))
        self.classifier = nn.Linear(hidden, 1 + num_labels)
        # Few spans are entities. Knowing so spares the backbone the first steps' large gradients.
        self.classifier.bias.data[0] = 5.0

    def forward(self, words: Tensor) -> Tensor:
        """``[batch, words, dim]`` to ``[batch, first word, width - 1, 1 + labels]``."""
        first, last = self.ends(words).chunk(2, 2)
        size, most = words.shape[1], self.widths.shape[0]
        starts, widths = (torch.arange(n, device=words.device) for n in (size, most))
        ends = (starts[:, None] + widths).flatten()
        last = functional.pad(last, (0, 0, 0, most)).index_select(1, ends).unflatten(1, (-1, most))
        return self.classifier(functional.gelu(first[:, :, None] + last + self.widths))


def summed_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The cross-entropy of all spans but those labelled -100."""
    flat = logits.flatten(0, -2), labels.flatten()
    return functional.cross_entropy(*flat, ignore_index=IGNORED, reduction="sum")
