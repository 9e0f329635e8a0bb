import random

import pytest

from syntaxre import InputError, Span, prune
from syntaxre.text.trees import span_head
from tests.support import random_heads

#        The milk was poured into the big bowl by Mia
HEADS = [1, 3, 3, None, 3, 7, 7, 4, 3, 8]


@pytest.mark.parametrize(
    ("graph", "dependents"),
    [
        ("full", [0, 1, 2, 4, 5, 6, 7, 8, 9]),
        ("local", [0, 1, 5, 6, 7]),
        ("global", [1, 4, 7]),
        ("local+global", [0, 1, 4, 5, 6, 7]),
        ("path+0", [1, 4, 7]),
        ("path+1", [0, 1, 2, 4, 5, 6, 7, 8]),
    ],
)
def test_kept_arcs(graph, dependents):
    expected = [head if word in dependents else None for word, head in enumerate(HEADS)]
    assert prune(HEADS, Span(1, 2), Span(6, 8), graph) == expected


@pytest.mark.parametrize("seed", range(20))
def test_paths_against_all_distances(seed):
    rng, n = random.Random(seed), 12
    heads, (a, b), k = random_heads(n, rng), rng.choices(range(n), k=2), rng.randrange(3)
    far = [
        [0 if i == j else 1 if j == heads[i] or i == heads[j] else n for j in range(n)]
        for i in range(n)
    ]
    for via in range(n):
        far = [[min(far[i][j], far[i][via] + far[via][j]) for j in range(n)] for i in range(n)]
    path = [i for i in range(n) if far[a][i] + far[i][b] == far[a][b]]
    near = {i for i in range(n) if min(far[i][p] for p in path) <= k}
    expected = [head if {word, head} <= near else None for word, head in enumerate(heads)]
    assert prune(heads, Span(a, a + 1), Span(b, b + 1), f"path+{k}") == expected


def test_two_trees_are_joined_through_their_roots():
    assert prune([1, None, 1, 4, None], Span(3, 4), Span(0, 1), "global") == [1, None, None, 4, 1]


def test_a_span_that_is_no_subtree_is_headed_by_its_highest_word():
    assert span_head(HEADS, Span(4, 7)) == 4


def test_an_unknown_graph_lists_the_choices():
    with pytest.raises(InputError, match=r"local\+global"):
        prune(HEADS, Span(0, 1), Span(1, 2), "sdp")
