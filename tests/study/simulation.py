"""Simulated studies in which no arm is truly better than another."""

import numpy as np

from syntaxre.study.analysis.statistics import Scores

# In the first, a third of the variance each is from seeds, from documents, and from both at once.
WORLDS = {
    "Seeds and documents alike": {},
    "A noisy plain model": {"seed_sd": [0.12, 0.04, 0.04]},
    "A very noisy plain model": {"seed_sd": [0.25, 0.04, 0.04]},
    "A noisy control": {"seed_sd": [0.055, 0.055, 0.3]},
    "A sample for each seed": {"shared_sd": 0.2, "resampled": True},
    "Luck that a seed's runs share": {"shared_sd": 0.04},
    "Mostly seeds": {"seed_sd": 0.11, "taste_sd": 0.1},
    "Mostly documents": {"seed_sd": 0.02, "taste_sd": 0.6},
    "Five seeds": {"seeds": 5},
    "100 test documents": {"documents": 100},
}


def simulated(rng, *, arms=3, seeds=3, documents=1000, seed_sd=0.055, shared_sd=0, taste_sd=0.48):
    """Each arm's scores on documents of one item, which is right by a logistic model.

    Documents differ in difficulty, and each arm has its own taste in them that no seed changes.
    Each run is luckier or unluckier by ``seed_sd``, and all runs of a seed by ``shared_sd``.
    """
    logits = 2.4 + rng.normal(0, 2, documents) + rng.normal(0, taste_sd, (arms, 1, documents))
    logits = logits + rng.normal(0, 1, (arms, seeds, 1)) * np.reshape(seed_sd, (-1, 1, 1))
    logits += rng.normal(0, shared_sd, (seeds, 1))
    right = logits + rng.logistic(0, 0.3, logits.shape) > 0
    return [*map(scores_of, right)]


def studies(count, seed, resampled=False, **world):
    """Each study's three arms, and the model's lead over the plain one."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        plain, model, _ = arms = simulated(rng, **world)
        yield arms, model.minus(plain, resampled)


def scores_of(right):
    """From whether each seed is right in each document. F1 is accuracy then."""
    total = right.sum(1, keepdims=True)
    return Scores(100 * right.mean(1), 100 * (total - right) / max(right.shape[1] - 1, 1))


def with_gain(scores, gain):
    return scores._replace(whole=scores.whole + gain, without=scores.without + gain)
