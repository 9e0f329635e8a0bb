"""A label for every span up to some width."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.processing.batch import IGNORED, MOST_WIDTH


class SpanClassifier(nn.Module):
    """``W gelu(A h_first + B h_last + e_width)``, where class 0 is "no entity".

    Args:
        dim: Width of the word states.
        num_labels: The number of entity types.
        max_width: The most words in a span; None leaves room for whatever the data will need.
        hidden: Width of the hidden layer.
    """

    def __init__(self, dim: int, num_labels: int, max_width: int | None, hidden: int = 256) -> None:
        super().__init__()
        self.ends = nn.Linear(dim, 2 * hidden)
        self.widths = nn.Parameter(torch.zeros(max_width or MOST_WIDTH, hidden))
        self.least_width = max_width or 1
        self.register_load_state_dict_pre_hook(_take_width)
        self.classifier = nn.Linear(hidden, 1 + num_labels)
        # Few spans are entities. Knowing so spares the backbone the first steps' large gradients.
        self.classifier.bias.data[0] = 5.0

    def forward(self, words: Tensor, most: int) -> Tensor:
        """``[batch, words, dim]`` to ``[batch, first word, width - 1, 1 + labels]``, for spans
        of up to ``most`` words.
        """
        first, last = self.ends(words).chunk(2, 2)
        starts, widths = (torch.arange(n, device=words.device) for n in (words.shape[1], most))
        ends = (starts[:, None] + widths).flatten()
        last = functional.pad(last, (0, 0, 0, most)).index_select(1, ends).unflatten(1, (-1, most))
        return self.classifier(functional.gelu(first[:, :, None] + last + self.widths[:most]))


def _take_width(module: SpanClassifier, state: dict[str, Tensor], prefix: str, *_: object) -> None:
    """Stored weights may have more widths than are used, or fewer than were left room for."""
    rows = len(state.get(f"{prefix}widths", module.widths))
    if module.least_width <= rows != len(module.widths):
        module.widths = nn.Parameter(module.widths.new_zeros(rows, module.widths.shape[1]))


def summed_loss(logits: Tensor, labels: Tensor, smoothing: float = 0.0) -> Tensor:
    """The cross-entropy of all spans but those labelled -100.

    An entity gives a quarter of ``smoothing`` to each span that moves one of its two ends by a
    word (Zhu and Li 2022).
    """
    counted = (labels != IGNORED)[..., None].float()
    gold = (labels[..., None] == torch.arange(1, logits.shape[-1], device=labels.device)).float()
    entities = gold + smoothing / 4 * (_around(gold) - gold * _around(counted))
    targets = torch.cat([(1 - entities.sum(-1, True)).clamp_min(0), entities], -1) * counted
    return -(targets * logits.float().log_softmax(-1)).sum()


def _around(x: Tensor) -> Tensor:
    """The sum over each span's four neighbours, in ``[batch, first word, width - 1, labels]``."""
    x = functional.pad(x, (0, 0, 1, 1, 1, 1))
    return x[:, 1:-1, :-2] + x[:, 1:-1, 2:] + x[:, :-2, 2:] + x[:, 2:, :-2]
