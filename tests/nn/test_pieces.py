import random

import pytest
import torch

from syntaxre import Document, Graph, InputError, Span, lift_graph, pool_words
from syntaxre.alignment.windows import covering_windows, window_around

WORD_IDS = torch.tensor([[-1, 0, 0, -1, 1, 2, 2, 2, -1], [-1, 0, -1, -1, -1, -1, -1, -1, -1]])
ATTENTION = torch.arange(9) < torch.tensor([[9], [3]])
GRAPH = Graph.from_documents(
    [Document(["a", "b", "c"], [1, None, 1], ["x", "root", "y"]), Document(["a"], [None])], "xy"
)


@pytest.mark.parametrize(
    ("pooling", "reduce"),
    [
        ("first", lambda x: x[0]),
        ("mean", lambda x: x.mean(0)),
        ("sum", lambda x: x.sum(0)),
        ("max", lambda x: x.amax(0)),
    ],
)
def test_pooling(pooling, reduce):
    states, expected = torch.randn(2, 9, 4) - 3, torch.zeros(2, 3, 4)
    for b, word in [(0, 0), (0, 1), (0, 2), (1, 0)]:
        expected[b, word] = reduce(states[b, WORD_IDS[b] == word])
    torch.testing.assert_close(pool_words(states, WORD_IDS, pooling), expected)


def test_lifting_joins_first_pieces_and_keeps_weights():
    soft = GRAPH._replace(weights=torch.where(GRAPH.types > 0, 0.5, 1))
    lifted = lift_graph(soft, WORD_IDS, ATTENTION)
    edges = set(zip(*(part.tolist() for part in lifted[2:]), strict=True))
    arcs = [(4, 1, 5, 0.5), (4, 5, 7, 0.5), (1, 2, 3, 1), (5, 6, 3, 1), (5, 7, 3, 1)]
    loops = [(i, i, 0, 1) for i in range(12)]
    assert edges == {*arcs, *((j, i, kind + 1, w) for i, j, kind, w in arcs), *loops}


def test_lifting_refuses_truncated_pieces():
    with pytest.raises(InputError, match="every word needs a piece"):
        lift_graph(GRAPH, WORD_IDS[:, :5], ATTENTION[:, :5])


@pytest.mark.parametrize("seed", range(20))
def test_windows_fit_and_lose_nothing(seed):
    rng = random.Random(seed)
    sizes = rng.choices(range(1, 5), k=rng.randrange(5, 200))
    anchor = rng.randrange(len(sizes))
    windows = covering_windows(sizes, 30, anchor)
    assert [word for _, answered in windows for word in answered] == list(range(len(sizes)))
    for words, answered in windows:
        assert {anchor, *answered} <= set(words)
        assert sum(sizes[word] for word in words) <= 30

    spans = [Span(*sorted(rng.sample(range(len(sizes) + 1), 2))) for _ in range(2)]
    kept = window_around(sizes, 30, spans)
    assert {word for span in spans for word in (span.start, span.end - 1)} <= set(kept)
    assert min(sum(sizes), 27) <= sum(sizes[word] for word in kept) <= 30


def test_compiled_pooling_counts_on_through_a_second_text():
    states, word_ids = torch.arange(6.0).view(1, 6, 1), torch.tensor([[-1, 0, 1, -1, 0, 1]])
    pooled = torch.compile(pool_words, backend="eager")(states, word_ids)
    assert pooled.flatten().tolist() == [1, 2, 4, 5]
