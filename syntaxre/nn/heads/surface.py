"""The linear model of surface features that some stored models mix into a pair's logits."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class SurfaceScores(nn.Module):
    """A table of ``weights``, ``[buckets, labels]``, which is None unless one is loaded."""

    weights: Tensor | None
    here: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("weights", None)
        self.register_buffer("here", torch.empty(0), persistent=False)  # follows the device
        self.register_load_state_dict_pre_hook(_make_room)

    def forward(self, ids: Tensor) -> Tensor:
        """``[pairs, labels]`` from ``[pairs, features]``."""
        assert self.weights is not None
        return functional.embedding(ids, self.weights).sum(1)


def _make_room(module: SurfaceScores, state: dict[str, Tensor], prefix: str, *_: object) -> None:
    if module.weights is None and (stored := state.get(f"{prefix}weights")) is not None:
        module.weights = module.here.new_empty(stored.shape)
