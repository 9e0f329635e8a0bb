"""A `CRF`'s best tags and their probabilities, where there is no torch."""

import numpy as np


class TagPaths:
    """Decodes sentences under a CRF's three tables.

    For the path alone, ``outside`` is added to the first tag.
    """

    def __init__(
        self, start: np.ndarray, moves: np.ndarray, end: np.ndarray, *, outside: float = 0
    ) -> None:
        self.start, self.incoming, self.end = start, np.ascontiguousarray(moves.T), end
        self.tags, self.weights = np.arange(len(start)), np.exp(moves, dtype=float)
        self.bonus = (outside * (self.tags == 0)).astype(start.dtype)

    def best(self, emissions: np.ndarray) -> tuple[list[int], list[float]]:
        """One sentence's Viterbi path through ``[words, tags]``, and each step's marginal."""
        first, *later = emissions + self.bonus
        best, steps = self.start + first, []
        reached = best + self.incoming
        for emitted in later:
            steps.append(best)
            np.add(best, self.incoming, out=reached)
            best = reached[self.tags, reached.argmax(1)] + emitted
        path = [int((best + self.end).argmax())]
        for before in reversed(steps):
            path.append(int((before + self.incoming[path[-1]]).argmax()))
        path.reverse()

        potentials = np.exp(emissions - emissions.max(1, keepdims=True), dtype=float)
        before = _arrivals(potentials, np.exp(self.start, dtype=float), self.weights)
        after = _arrivals(potentials[::-1], np.exp(self.end, dtype=float), self.weights.T)[::-1]
        joint = before * potentials * after
        return path, (joint[range(len(path)), path] / joint.sum(1)).tolist()


def _arrivals(potentials: np.ndarray, first: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight of all paths up to each word's tags, scaled at each step."""
    rows = [first]
    for potential in potentials[:-1]:
        here = rows[-1] * potential
        rows.append((here / here[here.argmax()]).dot(weights))
    return np.stack(rows)
