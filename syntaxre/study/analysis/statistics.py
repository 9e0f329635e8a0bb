"""Intervals that allow both for other seeds and for other test documents."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Array = NDArray[np.float64]

LEAST_SEEDS = 3
_ERROR_RATE, _POWER = 0.05, 0.8


class Scores(NamedTuple):
    """An arm's F1, or its lead over another arm.

    Attributes:
        whole: ``[seeds]``, on all test documents.
        without: ``[seeds, documents]``, on all but each one.
    """

    whole: Array
    without: Array

    @classmethod
    def from_counts(cls, counts: Array) -> "Scores":
        """From ``[seeds, documents, classes, 3]``: correct, predicted and gold."""
        total = counts.sum(1)
        return cls(macro_f1(total), macro_f1(total[:, None] - counts))

    def minus(self, other: "Scores") -> "Scores":
        return Scores(self.whole - other.whole, self.without - other.without)


class Interval(NamedTuple):
    """A mean with its 95% interval, and the smallest effect that is found 80% of the time.

    All but ``mean`` are None with too few seeds or documents.
    """

    mean: float
    low: float | None = None
    high: float | None = None
    detectable: float | None = None

    @property
    def verdict(self) -> str:
        if self.low is None or self.high is None:
            return "cannot tell"
        return "helps" if self.low > 0 else "hurts" if self.high < 0 else "no detectable difference"


def macro_f1(counts: Array) -> Array:
    """The mean F1 of the classes that have gold, from ``[..., classes, 3]``."""
    correct, predicted, gold = np.moveaxis(counts, -1, 0)
    each = 200 * correct / np.maximum(predicted + gold, 1)
    return each.sum(-1) / np.maximum((gold > 0).sum(-1), 1)


def interval(scores: Scores, comparisons: int = 1, peers: Array | None = None) -> Interval:
    """The mean over seeds, with an interval that holds for all ``comparisons`` at once.

    Args:
        scores: What to average.
        comparisons: How many intervals share the 5% chance of error (Bonferroni).
        peers: For a lead, the F1 of the study's arms, ``[arms, seeds]``. They tell more of how
            much seeds matter than the two arms alone.
    """
    seeds, documents = scores.without.shape
    mean = float(scores.whole.mean())
    if seeds < LEAST_SEEDS or documents < 2:
        return Interval(mean)

    by_seed, freedom = scores.whole.var(ddof=1), seeds - 1
    if peers is not None and len(peers) > 2:
        residuals = peers - peers.mean(0) - peers.mean(1, keepdims=True) + peers.mean()
        pooled = 2 * (residuals**2).sum() / ((len(peers) - 1) * (seeds - 1))
        # Arms may differ in spread, so the others can only widen it, and count as one more arm.
        by_seed, freedom = max(by_seed, pooled), 2 * (seeds - 1)

    # The jackknife. What varies with seed and document at once is in both variances.
    influence = scores.without - scores.without.mean(1, keepdims=True)
    by_document = (documents - 1) * (influence.mean(0) ** 2).mean()
    by_both = (documents - 1) * influence.var(0, ddof=1).mean() / seeds
    variances = np.array([max(by_seed / seeds, by_both), max(by_document - by_both, 0)])

    quantiles = stats.t.isf(_ERROR_RATE / 2 / comparisons, [freedom, documents - 1])
    half = float(np.sqrt(quantiles**2 @ variances))
    detectable = half + float(stats.norm.ppf(_POWER) * np.sqrt(variances.sum()))
    return Interval(mean, mean - half, mean + half, detectable)
