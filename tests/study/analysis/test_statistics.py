import numpy as np
import pytest
from scipy import stats

from syntaxre.study.analysis.comparisons import on_each, planned_pairs
from syntaxre.study.analysis.statistics import Scores, findings, interval, macro_f1, uncertainty_of
from syntaxre.study.analysis.verdicts import advice, headline
from syntaxre.study.plan.arms import only_model, plan_arms
from tests.study.simulation import WORLDS, scores_of, simulated, studies, with_gain

NONE = "no detectable difference"


def seeds_alone(values):
    whole = np.array(values, float)
    return Scores(whole, np.tile(whole[:, None], 50))


def share_of(verdict, leads, gain=0):
    return np.mean([interval(with_gain(lead, gain)).verdict == verdict for lead in leads])


@pytest.mark.parametrize("name", ["A noisy plain model", "A sample for each seed", "Five seeds"])
def test_few_verdicts_are_wrong_and_the_detectable_effect_is_found_four_times_in_five(name):
    leads = [lead for _, lead in studies(1500, 0, **WORLDS[name])]
    # The aim is 3 to 5.5%. So few studies have a standard error of 0.5; see benchmarks/verdicts.py.
    assert 0.025 <= 1 - share_of(NONE, leads) <= 0.06
    size = np.mean([uncertainty_of(lead).detectable() for lead in leads])
    assert 0.77 < share_of("helps", leads, size) < 0.84


def test_three_seeds_find_a_gain_of_2_f1_in_about_half_of_the_studies():
    leads = [lead for _, lead in studies(500, 0)]
    assert share_of("helps", leads, 2) > 0.44  # twice what the test of 0.3.0 finds
    assert share_of("hurts", leads, -2) > 0.44


def test_several_comparisons_share_the_chance_of_error():
    rng, wrong = np.random.default_rng(0), []
    for _ in range(600):
        plain, *others = simulated(rng, arms=5, seeds=5, documents=200)
        found = findings([arm.minus(plain) for arm in others], 4)
        wrong.append(any(finding.interval.verdict != NONE for finding in found))
    assert 0.01 < np.mean(wrong) <= 0.055


@pytest.mark.parametrize(
    ("seeds", "resampled", "is_paired"), [(3, False, False), (3, True, True), (5, False, True)]
)
def test_with_seeds_alone_it_is_welchs_test_or_the_paired_one(seeds, resampled, is_paired):
    first, second = [2.3, 3.1, 2.6, 2.9, 4.0][:seeds], [1.0, 2.9, 0.2, 1.1, 2.5][:seeds]
    [found] = findings([seeds_alone(first).minus(seeds_alone(second), resampled)], 1)
    welch = stats.ttest_ind(first, second, equal_var=False)
    expected = stats.ttest_rel(first, second) if is_paired else welch
    assert found.interval[1:] == pytest.approx(expected.confidence_interval())
    assert (found.p, found.seed_share) == pytest.approx((expected.pvalue, 1))
    assert found.margins["seeds"] < found.margins["documents"]


def test_with_documents_alone_it_is_students_interval():
    right = np.random.default_rng(0).random(40) < 0.7
    counts = np.tile(np.stack([right, *np.ones((2, 40))], -1)[:, None], (3, 1, 1, 1))
    [found] = findings([Scores.from_counts(counts)], 1)
    expected = stats.ttest_1samp(100.0 * right, 0).confidence_interval()
    assert found.interval[1:] == pytest.approx(expected)
    assert found.seed_share == pytest.approx(0)
    assert found.margins["documents"] < found.margins["seeds"]


def test_holms_method_steps_down_and_stops_at_its_first_failure():
    noise = np.array([-2, -1, 0, 1, 2])
    p_values = [0.04, 0.011, 0.03, 0.001]
    means = stats.t.isf(np.divide(p_values, 2), 4) * stats.sem(noise)
    found = findings([seeds_alone(noise + mean) for mean in means], 5)
    assert [finding.p for finding in found] == pytest.approx([0.09, 0.044, 0.09, 0.005])
    assert [finding.interval.verdict for finding in found] == [NONE, "helps", NONE, "helps"]


def test_seeds_that_agree_by_chance_prove_nothing():
    plain = np.zeros((3, 30), bool)
    each_fixes_another = np.eye(3, 30, dtype=bool)
    assert interval(scores_of(each_fixes_another).minus(scores_of(plain))).verdict == NONE
    [same] = findings([scores_of(plain).minus(scores_of(plain))], 1)
    assert (same.interval, same.p) == ((0, 0, 0), 1)


def test_the_promised_margins_are_those_of_larger_studies():
    def margins(of, **world):
        return np.mean([of(findings([lead], 1)[0]) for _, lead in studies(150, 0, **world)])

    def margin(found):
        return found.interval.high - found.interval.mean

    for more, world in {"seeds": {"seeds": 10}, "documents": {"documents": 2000}}.items():
        promised = margins(lambda found, more=more: found.margins[more], seeds=5)
        assert promised == pytest.approx(margins(margin, **{"seeds": 5} | world), rel=0.1)


def family_sizes(pairs):
    families = [pair.family for pair in pairs]
    return {(p.arm, p.against): (p.role, families.count(p.family)) for p in pairs}


def test_the_only_model_is_tested_alone_and_its_control_costs_nothing():
    arms = plan_arms(["gcn"], {}, {}, baseline=True, control=True)
    pairs = planned_pairs(arms, [], only_model(arms))
    assert family_sizes(pairs) == {
        ("gcn", "plain"): ("primary", 1),
        ("gcn", "gcn, random trees"): ("primary", 1),
        ("gcn, random trees", "plain"): ("no claim", 1),
    }
    assert family_sizes(on_each(["a", "b"], pairs))["gcn", "plain"] == ("secondary", 2)


def test_the_other_models_are_corrected_for_each_other():
    arms = plan_arms(["gcn", "gat", "late"], {}, {}, baseline=True, control=False)
    assert only_model(arms) is None
    assert family_sizes(planned_pairs(arms, ["gcn"], "late")) == {
        ("late", "plain"): ("primary", 1),
        **dict.fromkeys([("gcn", "plain"), ("gat", "plain")], ("secondary", 4)),
        **dict.fromkeys([("gat", "gcn"), ("late", "gcn")], ("secondary", 4)),
    }


def test_macro_f1_leaves_out_classes_without_gold():
    assert macro_f1(np.array([[1.0, 1, 3], [2, 2, 2], [0, 5, 0]])) == 75


@pytest.mark.parametrize("world", [{"seeds": 1}, {"seeds": 2}, {"documents": 1}], ids=str)
def test_too_little_evidence_cannot_tell(world):
    assert share_of("cannot tell", [lead for _, lead in studies(1, 0, **world)], gain=50) == 1


def compared(arm, verdict, kind="baseline", role="secondary", high=1.41, **figures):
    return {"arm": arm, "kind": kind, "role": role, "verdict": verdict, "high": high, **figures}


@pytest.mark.parametrize(
    ("baseline", "control", "opening"),
    [
        ("helps", "helps", 'Syntax helps: "a" beats both'),
        ("helps", NONE, "The model helps"),
        (
            NONE,
            "helps",
            "No detectable gain over the plain model. A gain above 1.5 F1 is ruled out",
        ),
        ("hurts", "helps", "Syntax hurts"),
        ("cannot tell", "cannot tell", "Cannot tell"),
        (None, "helps", 'With no plain model to compare: "a" beats random'),
        (None, None, "Cannot tell"),
    ],
)
def test_a_gain_is_the_trees_only_if_the_control_agrees(baseline, control, opening):
    given = {"baseline": baseline, "control": control}
    comparisons = [compared("a", verdict, kind) for kind, verdict in given.items() if verdict]
    comparisons.append(compared("r", "helps", role="no claim"))
    assert headline(comparisons, ["r"]).startswith(opening)


def test_the_headline_rules_out_no_more_than_its_weakest_comparison():
    comparisons = [compared("a", NONE, high=1.0), compared("b", NONE, high=3.0)]
    assert "A gain above 3.0 F1" in headline(comparisons, [])
    assert headline([compared("a", NONE, high=0.0)], []).endswith("so no gain is ruled out.")


def test_the_headline_credits_no_syntax_where_there_is_none():
    assert headline([compared("r", "helps", role="no claim")], ["r"]).endswith("has real syntax.")
    assert headline([compared("more", "helps")], ["more"]).startswith('The change helps: "more"')
    assert headline([compared("more", "hurts")], ["more"]).startswith("The change hurts")


@pytest.mark.parametrize(("seeds", "opening"), [(0.9, "More seeds"), (1.3, "More test data")])
def test_the_advice_is_for_the_primary_comparison(seeds, opening):
    figures = {"against": "plain", "mean": 0, "margins": {"seeds": seeds, "documents": 1.1}}
    wider = compared("b", NONE, high=9, **figures)
    said = advice([wider, compared("a", NONE, role="primary", **figures)])
    assert said.startswith(f'{opening} would help most: for "a" against "plain"')
    assert advice([compared("a", "helps"), wider | {"role": "no claim"}]) is None
