import pytest

from syntaxre.study.analysis import curves, verdicts
from syntaxre.study.plan.arms import plan_arms

PLAIN = {100: 40.0, 400: 60.0, 1600: 70.0}


@pytest.mark.parametrize(("f1", "size"), [(50, 200), (60, 400), (65, 800), (70.1, None)])
def test_sizes_are_read_off_a_logarithmic_axis(f1, size):
    assert curves.size_for(f1, [{"size": n, "mean": mean} for n, mean in PLAIN.items()]) == size


def test_only_a_detectable_gain_is_worth_labels():
    planned = plan_arms(["gcn"], {}, {}, baseline=True, control=False, sizes=[*PLAIN])
    arms = {arm.name: arm for arm in planned}
    gcn = {100: 50.0, 400: 71.0, 1600: 75.0}
    summaries = [
        {"name": name, "mean": (PLAIN if arm.is_plain else gcn)[arm.size], "deviation": None}
        for name, arm in arms.items()
    ]

    def said(verdict):
        leads = [
            {"arm": arm.name, "against": arm.baseline, "kind": "baseline", "verdict": verdict}
            for arm in planned
            if arm.baseline
        ]
        return [*map(verdicts.worth, curves.worth(arms, curves.curves_of(arms, summaries), leads))]

    assert said("no detectable difference") == []
    small, middle, large = said("helps")
    assert small.endswith("about 200 examples for as much, so the gain is worth about 100.")
    assert middle.endswith("even with 1,600 examples, so the gain is worth over 1,200.")
    assert large.startswith("gcn, 1,600 examples: add a larger size")
