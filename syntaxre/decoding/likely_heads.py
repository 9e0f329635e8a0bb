"""`arc_marginals` of one sentence on the host, where its many small steps are cheap."""

import numpy as np


def head_probabilities(scores: np.ndarray) -> np.ndarray:
    """``[words, words]`` in and out, laid out as for `best_tree`.

    Words are eliminated as in `tree_log_partition`, and that is then differentiated by hand.
    """
    arcs, steps = np.column_stack([scores.diagonal(), scores]).astype(float), []
    for k in range(len(scores) - 1, 0, -1):
        heads = arcs[k, : k + 1] - np.logaddexp.reduce(arcs[k, 1 : k + 1])
        through = arcs[:k, k + 1 :] + heads
        arcs = np.logaddexp(arcs[:k, : k + 1], through)
        steps.append((np.exp(heads[1:]), np.exp(through - arcs)))
    chances = np.array([[1.0, 0.0]])
    for k, (likely, share) in enumerate(reversed(steps), 1):
        through = chances * share
        own = through.sum(0)
        own[1:] += (1 - own.sum()) * likely
        chances, direct = np.zeros((k + 1, k + 2)), chances - through
        chances[:k, :-1], chances[:k, -1], chances[k, :-1] = direct, through.sum(1), own
    return chances[:, 1:] + np.diag(chances[:, 0])
