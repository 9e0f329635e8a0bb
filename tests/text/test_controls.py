import pytest

from syntaxre import Document, InputError, InputWarning, Span, TreeControl, prune
from tests.support import random_documents

TWO_SENTENCES = Document(["a"] * 5, [1, None, 1, None, 3], ["nsubj", "root", "obj", "root", "obj"])
TREEBANK = random_documents([1, 2, *range(3, 40)])


def attachment(documents):
    pairs = [
        p
        for a, b in zip(TREEBANK, documents, strict=True)
        for p in zip(a.heads, b.heads, strict=True)
    ]
    return 100 * sum(a == b for a, b in pairs) / len(pairs)


@pytest.mark.parametrize(
    ("name", "heads"), [("chain", (None, 0, 1, None, 3)), ("self-loops", (None,) * 5)]
)
def test_fixed_controls_keep_the_sentences_and_no_labels(name, heads):
    [found] = TreeControl(name)([TWO_SENTENCES])
    assert (found.heads, found.sentences) == (heads, TWO_SENTENCES.sentences)
    assert set(found.deprels) <= {"root", "dep"}


def test_pruning_adds_no_arc_to_self_loops():
    assert prune([None] * 3, Span(0, 1), Span(2, 3)) == [None] * 3


@pytest.mark.parametrize("name", ["random", "damaged:50"])
def test_seeded_controls_are_trees(name):
    first = TreeControl(name, seed=1)(TREEBANK)
    assert first == TreeControl(name, seed=1)(TREEBANK) != TreeControl(name, seed=2)(TREEBANK)
    assert all(document.heads.count(None) == 1 for document in first)


@pytest.mark.parametrize("score", [100, 85.5, 20])
def test_damage_reaches_the_stated_score(score):
    assert attachment(TreeControl(f"damaged:{score}")(TREEBANK)) == pytest.approx(score, abs=0.1)


def test_damage_that_cannot_be_done_is_reported():
    with pytest.warns(InputWarning, match="damaged only to") as caught:
        score = attachment(TreeControl("damaged:0")(TREEBANK))
    assert f"{score:.1f}" in str(caught[0].message)


@pytest.mark.parametrize("name", ["damaged", "damaged:101", "random:3", "star"])
def test_unknown_controls(name):
    with pytest.raises(InputError, match="damaged:80"):
        TreeControl(name)
