"""Trading precision for recall: a label needs ``p / (p + p_negative)`` above the threshold."""

import math

import numpy as np

from syntaxre.errors import InputError

EVEN = 0.5  # the likeliest answer wins


def handicap(threshold: float) -> float:
    """What the threshold adds to the logit of the negative class."""
    if isinstance(threshold, str) or not 0 < threshold < 1:
        raise InputError(f"the threshold must be above 0 and below 1, got {threshold!r}")
    return math.log(threshold / (1 - threshold))


def best_classes(
    logits: np.ndarray, negative: int | None, threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    """Along the last axis: the chosen class, and its probability without the threshold."""
    logits = logits.astype(float)  # in 32 bits, most probabilities of a trained model round to 1
    bonus = handicap(threshold) * (np.arange(logits.shape[-1]) == negative)
    weights, best = np.exp(logits - logits.max(-1, keepdims=True)), (logits + bonus).argmax(-1)
    return best, np.take_along_axis(weights, best[..., None], -1)[..., 0] / weights.sum(-1)
