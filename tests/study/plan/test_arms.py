import pytest

from syntaxre import InputError, RelationTask, SoftHead, TreeControl
from syntaxre.study.plan.arms import plan_arms
from syntaxre.study.plan.corpus import shared_splits, with_source
from tests.support import corpus, sentence


def plan(models=(), vary=None, named=None, baseline=True, control=True):
    arms = plan_arms(models, vary or {}, named or {}, baseline=baseline, control=control)
    return {arm.name: (arm.baseline, arm.control) for arm in arms}


def test_a_baseline_and_a_control_are_added_unless_refused():
    assert plan(["agcn"]) == {
        "plain": (None, None),
        "agcn": ("plain", "agcn, random trees"),
        "agcn, random trees": ("plain", None),
    }
    assert plan(["agcn"], baseline=False, control=False) == {"agcn": (None, None)}
    assert [*plan(["gcn", "gat"], control=["gat"])] == ["plain", "gcn", "gat", "gat, random trees"]


def test_a_setting_multiplies_only_the_models_that_have_it():
    assert [*plan(["plain", "gcn", "agcn"], {"attention": [True, False]}, control=False)] == [
        *("plain", "gcn", "agcn, attention=true", "agcn, attention=false")
    ]


def test_each_backbone_has_its_baseline_and_tree_sources_share_a_control():
    arms = plan(["late"], {"backbone": ["a", "b"], "parser": ["gold", "mine"]})
    assert len(arms) == 8
    expected = ("plain, backbone=b", "late, backbone=b, random trees")
    assert arms["late, backbone=b"] == arms["late, backbone=b, mine trees"] == expected


def test_a_plain_arm_with_its_own_task_or_data_is_compared_with_the_built_in_one():
    mine = {"model": "plain", "task": "tests.study.test_for_a_paper:Scaled", "extra": 2}
    named = {"mine": mine, "more": {"model": "plain", "train": "more.jsonl"}}
    assert plan(named=named) == {
        **dict.fromkeys(named, ("plain", None)),
        "plain": (None, None),
    }
    named["layer"] = {"model": "gcn", "train": "more.jsonl"}
    assert plan(named=named, control=False)["layer"] == ("more", None)


def test_a_named_arm_serves_as_the_control():
    named = {"real": {"model": "gcn"}, "noise": {"model": "gcn", "parser": "random"}}
    assert plan(named=named)["real"] == ("plain", "noise")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": ["agnc"]}, "unknown model"),
        ({}, "needs models or arms"),
        ({"models": ["gcn"], "vary": {"epochs": [1, 2]}}, "all arms share epochs"),
        ({"models": ["gcn"], "vary": {"attention": [False]}}, "none of the models has"),
        ({"models": ["gcn"], "control": ["gat"]}, "no arm 'gat'"),
        ({"named": {"a": {"lr": 1}}}, "needs settings with a model"),
        ({"named": {"a": {"model": "plain", "parser": "x"}}}, "has no parser"),
        ({"named": {"a": {"model": "gcn"}, "b": {"model": "gcn"}}}, "are the same"),
        ({"named": {"plain": {"model": "gcn"}}}, "called 'plain'"),
        ({"models": [lambda backbone, deprels: None]}, "give it a name"),
        ({"models": ["gcn"], "vary": {"parser": [TreeControl("chain") for _ in "ab"]}}, "own name"),
    ],
)
def test_a_faulty_plan_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        plan(**arguments)


def test_only_real_trees_can_show_that_syntax_helps():
    vary = {"parser": ["chain", "self-loops", "damaged:80"]}
    arms = plan_arms(["gcn"], vary, {}, baseline=True, control=True)
    assert [arm.name for arm in arms if arm.has_syntax] == ["gcn, damaged:80 trees"]


def test_held_out_splits_share_no_sentence():
    splits, data = shared_splits(RelationTask, corpus(100), {})
    train, val, test = ({d.words for d in split} for split in splits.values())
    assert (data.parsed, sum(map(len, splits.values()))) == (False, 100)
    assert all([train, val, test])
    assert len(train | val | test) == len(train) + len(val) + len(test)


def test_an_arms_files_come_before_its_parser_and_bring_their_soft_heads():
    known, other = sentence("Mia"), sentence("Ode")
    heads = [3, 3, 3, None]
    soft = known.replace(heads=heads, soft_heads=[[SoftHead(h, "det", 0.5)] for h in heads])
    splits = {"train": [known], "test": [other]}
    source = {"trees": [soft], "parser": TreeControl("chain")}
    [first], [second] = with_source(splits, source, 0).values()
    assert (first.soft_heads, second.heads) == (soft.soft_heads, (None, 0, 1, 2))
    assert with_source(splits, source | {"soft_heads": 0}, 0)["train"][0].soft_heads is None
    with pytest.raises(InputError, match="match none of the arm's trees"):
        with_source(splits, {"trees": [soft]}, 0)


def test_each_seed_draws_its_own_random_trees():
    first, again, other = (
        with_source({"train": corpus(9)}, {"parser": "random"}, seed) for seed in (0, 0, 1)
    )
    assert first == again != other
