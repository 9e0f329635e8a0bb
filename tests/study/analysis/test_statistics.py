import numpy as np
import pytest
from scipy import stats

from syntaxre.study.analysis.statistics import Scores, interval, macro_f1
from syntaxre.study.analysis.verdicts import headline


def simulated(rng, *, arms=4, seeds=3, documents=300, gain=0.0, seed_sd=0.02, taste_sd=0.7):
    """Each arm's scores on documents of one item, which is right by a logistic model.

    Documents differ in difficulty, each arm has its own taste in them that no seed changes, and
    each run is luckier or unluckier. Only the last arm's ``gain`` is a true difference.
    """
    logits = 2.4 + rng.normal(0, 2, documents) + rng.normal(0, taste_sd, (arms, 1, documents))
    logits = logits + rng.normal(0, 1, (arms, seeds, 1)) * np.reshape(seed_sd, (-1, 1, 1))
    logits[-1] += gain
    right = logits + rng.logistic(0, 0.3, logits.shape) > 0
    counts = np.stack([right, *np.ones((2, *right.shape))], -1)[..., None, :]
    return [Scores.from_counts(own) for own in counts]


def verdicts(arms):
    peers = np.array([arm.whole for arm in arms])
    return [interval(arm.minus(arms[0]), len(arms) - 1, peers).verdict for arm in arms[1:]]


@pytest.mark.parametrize(
    "world",
    [
        {},
        {"seed_sd": 0.4, "taste_sd": 0},
        {"seed_sd": 0.4, "arms": 2},
        {"seed_sd": [0.6, 0.2, 0.2, 0.2], "taste_sd": 0.2},
        {"seeds": 10, "taste_sd": 1.5},
        {"documents": 30},
    ],
    ids=str,
)
def test_without_a_true_difference_one_study_in_twenty_at_most_finds_one(world):
    rng = np.random.default_rng(0)
    wrong = [
        set(verdicts(simulated(rng, **world))) != {"no detectable difference"} for _ in range(600)
    ]
    assert np.mean(wrong) <= 0.06


def test_a_gain_as_large_as_the_papers_is_found_on_a_test_set_like_semevals():
    rng = np.random.default_rng(0)
    world = {"arms": 3, "seeds": 5, "documents": 2717, "taste_sd": 0.3, "gain": 0.14}
    studies = [simulated(rng, **world) for _ in range(100)]
    assert 1.2 < np.mean([arms[-1].minus(arms[0]).whole for arms in studies]) < 1.6
    assert np.mean([verdicts(arms)[-1] == "helps" for arms in studies]) >= 0.8
    assert verdicts(studies[0][::-1])[-1] == "hurts"


def test_the_detectable_effect_is_found_four_times_in_five():
    rng = np.random.default_rng(0)
    leads = [b.minus(a) for a, b in (simulated(rng, arms=2, seeds=5) for _ in range(400))]
    size = np.mean([interval(lead).detectable for lead in leads])
    planted = (interval(Scores(lead.whole + size, lead.without + size)) for lead in leads)
    assert 0.72 < np.mean([found.verdict == "helps" for found in planted]) < 0.88


def test_with_seeds_alone_it_is_students_interval():
    whole = np.array([0.3, 1.1, 0.6, 0.9])
    found = interval(Scores(whole, np.tile(whole[:, None], 50)), comparisons=5)
    expected = stats.ttest_1samp(whole, 0).confidence_interval(0.99)
    assert (found.low, found.high) == pytest.approx(expected)


def test_with_documents_alone_it_is_students_interval():
    right = np.random.default_rng(0).random(40) < 0.7
    counts = np.tile(np.stack([right, *np.ones((2, 40))], -1)[:, None], (3, 1, 1, 1))
    found = interval(Scores.from_counts(counts))
    expected = stats.ttest_1samp(100.0 * right, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_macro_f1_leaves_out_classes_without_gold():
    assert macro_f1(np.array([[1.0, 1, 3], [2, 2, 2], [0, 5, 0]])) == 75


@pytest.mark.parametrize("world", [{"seeds": 1}, {"seeds": 2}, {"documents": 1}], ids=str)
def test_too_little_evidence_cannot_tell(world):
    assert set(verdicts(simulated(np.random.default_rng(0), gain=9, **world))) == {"cannot tell"}


NONE = "no detectable difference"


@pytest.mark.parametrize(
    ("baseline", "control", "opening"),
    [
        ("helps", "helps", 'Syntax helps: "a" beats both'),
        ("helps", NONE, "The model helps"),
        (NONE, "helps", "No detectable gain over the plain model. A gain below 1.5"),
        ("hurts", "helps", "Syntax hurts"),
        ("cannot tell", "cannot tell", "Cannot tell"),
        (None, "helps", 'With no plain model to compare: "a" beats random'),
        (None, None, "Cannot tell"),
    ],
)
def test_a_gain_is_the_trees_only_if_the_control_agrees(baseline, control, opening):
    given = [("a", "baseline", baseline), ("a", "control", control), ("r", "baseline", "helps")]
    comparisons = [
        {"arm": arm, "kind": kind, "verdict": verdict, "detectable": 1.5}
        for arm, kind, verdict in given
        if verdict
    ]
    assert headline(comparisons, ["r"]).startswith(opening)


def test_the_headline_rules_out_no_more_than_its_weakest_comparison():
    comparisons = [
        {"arm": arm, "kind": "baseline", "verdict": NONE, "detectable": size}
        for arm, size in {"a": 1.0, "b": 3.0}.items()
    ]
    assert "A gain below 3.0 F1" in headline(comparisons, [])


def test_the_headline_says_when_only_controls_were_compared():
    comparisons = [{"arm": "r", "kind": "baseline", "verdict": "helps"}]
    assert headline(comparisons, ["r"]).endswith("has real syntax.")
