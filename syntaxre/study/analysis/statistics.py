"""Intervals that allow both for other seeds and for other test documents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtr, stdtrit

Array = NDArray[np.float64]

LEAST_SEEDS = 3
_SEEDS_TO_PAIR = 5  # with fewer, pairing costs half of very few degrees of freedom
_ERROR_RATE, _POWER = 0.05, 0.8


class Scores(NamedTuple):
    """An arm's F1, or its lead over another arm.

    Attributes:
        whole: ``[seeds]``, on all test documents.
        without: ``[seeds, documents]``, on all but each one.
        parts: The scores whose independent variances over seeds add up to that of ``whole``.
            By default, ``whole`` alone.
    """

    whole: Array
    without: Array
    parts: tuple[Array, ...] = ()

    @classmethod
    def from_counts(cls, counts: Array) -> "Scores":
        """From ``[seeds, documents, classes, 3]``: correct, predicted and gold."""
        total = counts.sum(1)
        return cls(macro_f1(total), macro_f1(total[:, None] - counts))

    def minus(self, other: "Scores", resampled: bool = False) -> "Scores":
        """The lead. Runs that are ``resampled`` share their seed's sample, and so are paired."""
        is_paired = resampled or len(self.whole) >= _SEEDS_TO_PAIR
        parts = () if is_paired else (self.whole, other.whole)
        return Scores(self.whole - other.whole, self.without - other.without, parts)


class Interval(NamedTuple):
    """A mean with its 95% interval, which is None with too few seeds or documents."""

    mean: float
    low: float | None = None
    high: float | None = None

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


class Uncertainty(NamedTuple):
    """The variance of a mean over seeds and test documents, by where it comes from.

    Attributes:
        seed_freedom: The degrees of freedom of ``by_seed``.
        by_seed: As measured over the seeds.
        by_document: What no number of seeds would remove.
        by_both: The part of ``by_seed`` that is each run's luck with single documents.
    """

    seeds: int
    documents: int
    seed_freedom: float
    by_seed: float
    by_document: float
    by_both: float

    @property
    def variance(self) -> float:
        # Seeds can agree by chance, though their answers show that they differ.
        return max(self.by_seed, self.by_both / self._caution) + self.by_document

    @property
    def seed_share(self) -> float:
        return 1 - self.by_document / self.variance if self.variance else 1.0

    @property
    def freedom(self) -> float:
        """Satterthwaite's degrees of freedom, with the seeds' variance taken at a high value."""
        share = self._caution * self.seed_share
        share /= share + 1 - self.seed_share
        return 1 / (share**2 / self.seed_freedom + (1 - share) ** 2 / (self.documents - 1))

    @property
    def _caution(self) -> float:
        """A factor on the seeds' variance. Without it, three seeds err in up to 8% of studies."""
        return 1 + 4 / self.seed_freedom

    def margin(self, tests: int = 1) -> float:
        """Half of the interval, if so many ``tests`` share the 5% chance of error."""
        return float(stdtrit(self.freedom, 1 - _ERROR_RATE / 2 / tests) * self.variance**0.5)

    def p_value(self, mean: float) -> float:
        if not self.variance:
            return float(mean == 0)
        return float(2 * stdtr(self.freedom, -abs(mean) / self.variance**0.5))

    def detectable(self, tests: int = 1) -> float:
        """The effect that is found 80% of the time. The margin varies, as the mean does."""
        margin = self.margin(tests)
        return margin + float(ndtri(_POWER) * (self.variance + margin**2 / 2 / self.freedom) ** 0.5)

    def with_twice_the_seeds(self) -> "Uncertainty":
        return self._replace(
            seeds=2 * self.seeds,
            seed_freedom=2 * self.seeds - 1,
            by_seed=self.by_seed / 2,
            by_both=self.by_both / 2,
        )

    def with_twice_the_documents(self) -> "Uncertainty":
        return self._replace(
            documents=2 * self.documents,
            by_seed=self.by_seed - min(self.by_both, self.by_seed) / 2,
            by_document=self.by_document / 2,
            by_both=self.by_both / 2,
        )


class Finding(NamedTuple):
    """What a test says of a lead.

    Attributes:
        p: The two-sided p-value, corrected as the interval is.
        detectable: The smallest lead that is found 80% of the time.
        seed_share: The share of the variance that comes from seeds, and not from test documents.
        margins: Half of the interval with twice the ``seeds``, and with twice the ``documents``.
    """

    interval: Interval
    p: float | None = None
    detectable: float | None = None
    seed_share: float | None = None
    margins: dict[str, float] | None = None


def uncertainty_of(scores: Scores) -> Uncertainty | None:
    """None with too few seeds or documents."""
    seeds, documents = scores.without.shape
    if seeds < LEAST_SEEDS or documents < 2:
        return None
    # The jackknife. What varies with seed and document at once is in both variances.
    influence = scores.without - scores.without.mean(1, keepdims=True)
    by_document = (documents - 1) * float((influence.mean(0) ** 2).mean())
    by_both = (documents - 1) * float(influence.var(0, ddof=1).mean()) / seeds
    parts = np.var(scores.parts or [scores.whole], axis=1, ddof=1) / seeds
    by_seed = float(parts.sum())
    freedom = (seeds - 1) * (by_seed**2 / float(parts @ parts) if by_seed else 1)  # Welch's
    return Uncertainty(seeds, documents, freedom, by_seed, max(by_document - by_both, 0), by_both)


def interval(scores: Scores) -> Interval:
    """The mean over seeds, with an interval that is corrected for no other."""
    return findings([scores], 1)[0].interval


def findings(leads: Sequence[Scores], planned: int) -> list[Finding]:
    """Tests that share the 5% chance of error, by Holm's method.

    Args:
        leads: Those that have runs.
        planned: How many there will be, so that no verdict depends on the order of the runs.
    """
    means = [float(lead.whole.mean()) for lead in leads]
    found = [Finding(Interval(mean)) for mean in means]
    known = {i: spread for i, spread in enumerate(map(uncertainty_of, leads)) if spread}
    p_values = {i: spread.p_value(means[i]) for i, spread in known.items()}
    p, tests = 0.0, planned
    for rank, i in enumerate(sorted(known, key=p_values.__getitem__)):
        if p < _ERROR_RATE:  # the first test that fails leaves its level to all later ones
            tests = planned - rank
        p = max(p, min(p_values[i] * (planned - rank), 1.0))
        mean, spread, margin = means[i], known[i], known[i].margin(tests)
        margins = {
            "seeds": spread.with_twice_the_seeds().margin(tests),
            "documents": spread.with_twice_the_documents().margin(tests),
        }
        bounds = Interval(mean, mean - margin, mean + margin)
        found[i] = Finding(bounds, p, spread.detectable(tests), spread.seed_share, margins)
    return found
