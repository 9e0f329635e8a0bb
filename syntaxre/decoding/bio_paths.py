"""A `CRF`'s best tags and their probabilities, where there is no torch."""

import numpy as np


def best_tags(
    emissions: np.ndarray,
    start: np.ndarray,
    moves: np.ndarray,
    end: np.ndarray,
    *,
    outside: float = 0,
) -> tuple[list[int], list[float]]:
    """One sentence's Viterbi path through ``[words, tags]``, and each step's marginal.

    For the path alone, ``outside`` is added to the first tag.
    """
    first, *later = emissions + outside * (np.arange(len(start)) == 0)
    best, pointers = start + first, []
    for emitted in later:
        reached = best + moves.T
        pointers.append(reached.argmax(1))
        best = reached.max(1) + emitted
    path = [int((best + end).argmax())]
    for previous in reversed(pointers):
        path.append(int(previous[path[-1]]))
    path.reverse()

    potentials = np.exp(emissions - emissions.max(1, keepdims=True), dtype=float)
    weights = np.exp(moves, dtype=float)
    before = _arrivals(potentials, np.exp(start, dtype=float), weights)
    after = _arrivals(potentials[::-1], np.exp(end, dtype=float), weights.T)[::-1]
    joint = before * potentials * after
    return path, (joint[range(len(path)), path] / joint.sum(1)).tolist()


def _arrivals(potentials: np.ndarray, first: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight of all paths up to each word's tags, scaled at each step."""
    rows = [first]
    for potential in potentials[:-1]:
        here = rows[-1] * potential
        rows.append(here / here.sum() @ weights)
    return np.stack(rows)
