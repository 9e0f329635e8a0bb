from itertools import product

import pytest
import torch

from syntaxre import arc_marginals
from syntaxre.decoding.spanning_tree import best_tree
from syntaxre.nn.matrix_tree import tree_log_partition
from syntaxre.text.validation import check_heads


def all_trees(n):
    """Each tree as its heads, a root's being itself: one root, which every word reaches."""

    def top(heads, word):
        for _ in range(n):
            word = heads[word]
        return word

    trees = [
        heads
        for heads in product(range(n), repeat=n)
        if len(tops := {top(heads, word) for word in range(n)}) == 1 and heads[min(tops)] in tops
    ]
    assert len(trees) == n ** (n - 1)  # Cayley
    return torch.tensor(trees)


TREES = {n: all_trees(n) for n in range(1, 6)}


def tree_scores(scores):
    n = len(scores)
    return scores[range(n), TREES[n]].sum(1)


@pytest.mark.parametrize("size", [1, 10, 1000])
def test_marginals_equal_enumeration(size):
    torch.manual_seed(size)
    scores = size * torch.randn(5, 5, 5, dtype=torch.double)
    scores[4, 1, 2] = scores[4, 2, 1] = 5 * size  # a cycle that makes the Laplacian singular
    mask = torch.ones(5, 5).tril().bool()
    scores = scores.masked_fill(~mask[:, None], -torch.inf)
    with torch.inference_mode():
        marginals = arc_marginals(scores.clone(), mask.clone())
    for b, n in enumerate(TREES):
        totals = tree_scores(scores[b, :n, :n])
        expected = torch.zeros(5, 5, dtype=torch.double)
        arcs = torch.nn.functional.one_hot(TREES[n], n)
        expected[:n, :n] = (totals.softmax(0)[:, None, None] * arcs).sum(0)
        torch.testing.assert_close(marginals[b], expected)
        torch.testing.assert_close(tree_log_partition(scores, mask)[b], totals.logsumexp(0))


def test_marginals_are_differentiable():
    scores = torch.randn(1, 4, 4, dtype=torch.double, requires_grad=True)
    assert torch.autograd.gradcheck(lambda s: arc_marginals(s, torch.ones(1, 4).bool()), scores)


def test_marginals_of_a_long_peaked_sentence_sum_to_one():
    [marginals] = arc_marginals(200 * torch.randn(1, 120, 120), torch.ones(1, 120).bool())
    torch.testing.assert_close(marginals.sum(1), torch.ones(120))
    torch.testing.assert_close(marginals.trace(), torch.tensor(1.0))


@pytest.mark.parametrize("root_bonus", [0, 30])
@pytest.mark.parametrize("size", [1, 20])
def test_the_best_tree_equals_enumeration(size, root_bonus):
    torch.manual_seed(0)
    for n in [*TREES] * 10:
        scores = size * torch.randn(n, n) + root_bonus * torch.eye(n)
        best = TREES[n][tree_scores(scores).argmax()].tolist()
        assert best_tree(scores) == [None if head == i else head for i, head in enumerate(best)]


def test_the_best_tree_among_ties_and_forbidden_arcs():
    torch.manual_seed(0)
    for n in [*TREES] * 40:
        scores = torch.randint(3, (n, n)).float()
        scores[torch.rand(n, n) < 0.2] = -torch.inf
        heads = [i if head is None else head for i, head in enumerate(best_tree(scores))]
        assert heads in TREES[n].tolist()
        assert scores[range(n), heads].sum() == tree_scores(scores).max()


@pytest.mark.parametrize("nested", [False, True])
def test_the_best_tree_of_a_long_sentence_has_the_highest_score(nested):
    """Scaled up, the sum over all trees is their maximum."""
    torch.manual_seed(0)
    scores = torch.randn(80, 80, dtype=torch.double)
    if nested:  # each cycle holds the one before
        scores -= 5 * torch.maximum(torch.arange(80), torch.arange(80)[:, None])
    heads = best_tree(scores)
    check_heads(heads)
    assert heads.count(None) == 1
    total = sum(scores[i, i if head is None else head] for i, head in enumerate(heads))
    [highest] = tree_log_partition(1e5 * scores[None], torch.ones(1, 80).bool()) / 1e5
    torch.testing.assert_close(total, highest, atol=1e-4, rtol=0)
