"""A linear model of a pair's surface features, which needs fewer labels than a backbone does."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from syntaxre.processing.surface import BUCKETS, UNUSED

_PRIOR_VARIANCE = 10.0
_MOST_STEPS = 100


class SurfaceScores(nn.Module):
    """A logistic regression on hashed features. It is fitted by itself, and not by the optimiser.

    Attributes:
        weights: ``[buckets, labels]``, or None until it is fitted or loaded.
    """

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

    @torch.enable_grad()
    def fit(self, ids: Tensor, labels: int, mean_loss: Callable[[Tensor], Tensor]) -> None:
        """Find the weights that minimise the loss of these pairs' logits, under a normal prior."""
        seen, places = ids.unique(return_inverse=True)
        is_used = (seen != UNUSED)[:, None]
        weights = torch.zeros(len(seen), labels, device=ids.device, requires_grad=True)
        optimizer = torch.optim.LBFGS(
            [weights], max_iter=_MOST_STEPS, history_size=10, line_search_fn="strong_wolfe"
        )

        def objective() -> Tensor:
            optimizer.zero_grad()
            logits = functional.embedding_bag(places, weights * is_used, mode="sum")
            loss = len(ids) * mean_loss(logits) + weights.square().sum() / (2 * _PRIOR_VARIANCE)
            loss.backward()
            return loss

        optimizer.step(objective)
        self.weights = weights.new_zeros(BUCKETS, labels).index_copy(0, seen, weights.detach())


def _make_room(module: SurfaceScores, state: dict[str, Tensor], prefix: str, *_: object) -> None:
    if module.weights is None and (stored := state.get(f"{prefix}weights")) is not None:
        module.weights = module.here.new_empty(stored.shape)
