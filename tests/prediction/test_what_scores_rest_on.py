"""A score says how little it may mean."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import beta

import syntaxre
from syntaxre import InputWarning, MicroF1, RelationDataModule, Span
from syntaxre.cli.tables import print_report
from tests import support
from tests.support import corpus, sentence, trainer


def report_of(hits, false_alarms, misses):
    metric = MicroF1(["a", "NA"], "NA")
    found = ["a"] * (hits + false_alarms) + ["NA"] * misses
    metric.update(found, ["a"] * hits + ["NA"] * false_alarms + ["a"] * misses)
    return metric.report()


@pytest.mark.parametrize("counts", [(20, 5, 10), (12, 0, 0), (0, 3, 9), (150, 60, 40)])
def test_the_interval_is_that_of_a_beta_posterior(counts, capsys):
    hits, *errors = counts
    jaccard = beta.ppf([0.025, 0.975], hits + 0.5, sum(errors) + 1)
    low, high = (report := report_of(*counts))["f1_interval"]
    np.testing.assert_allclose([low, high], 200 * jaccard / (1 + jaccard), atol=3.5)
    assert low <= report["f1"] <= high
    print_report(report)
    assert f"(95% interval: {low} to {high})" in capsys.readouterr().out


def test_a_large_test_set_needs_none():
    assert "f1_interval" not in report_of(200, 0, 100)


def test_a_figure_without_gold_is_left_out():
    within = Path(__file__).parents[1] / "faults/models/within.jsonl"
    report = support.task("facts", "plain").evaluate(within)
    assert ("within_f1" in report, "across_f1" in report) == (True, False)
    with pytest.warns(InputWarning, match="no positive gold"):
        report = support.task("extraction", "plain").evaluate(sentence(relations=()))
    assert [name for name in report if name.endswith("f1")] == ["entity_f1"]


def test_scoring_on_training_texts_says_so(recwarn):
    trainer(max_steps=1).fit(task := support.task(), RelationDataModule(corpus(9), None))
    with pytest.warns(InputWarning, match="trained on 9 of these 10 texts"):
        task.evaluate([*corpus(9), sentence("Kai")])
    recwarn.clear()
    task.evaluate([sentence("Kai")])
    assert not recwarn


def typed(head, tail):
    return sentence(entities=[Span(0, 1, head), Span(3, 4, tail)], facts=())


@pytest.mark.parametrize(("singles", "expected"), [(0, {("PER", "ORG")}), (3, None)])
@pytest.mark.parametrize("name", ["relation", "extraction", "facts"])
def test_types_are_restricted_only_where_training_has_seen_enough(name, singles, expected):
    documents = [typed("PER", "ORG")] * 50 + [typed("PER", f"T{i}") for i in range(singles)]
    task = support.task(name, "plain")
    task.processor.adapt(task.data_module(documents, None).documents["train"])
    assert task.processor.type_pairs == expected


@pytest.mark.parametrize("name", ["relation", "extraction", "facts"])
def test_gold_of_other_types_is_named_with_its_share_and_the_remedy(name):
    options = {"pairs": "all"} if name == "relation" else {}
    task = support.task(name, "plain", type_pairs=[("PER", "ORG")], **options)
    with pytest.warns(InputWarning, match="75% of them; .* --type-pairs all"):
        task.evaluate([typed("PER", "ORG"), *[typed("ORG", "ORG")] * 3])


def test_another_domain_of_crossre_stays_within_reach(corpora):
    documents = syntaxre.read(corpora / "crossre/ai-train.json")
    task = support.task("relation", "plain", pairs="all")
    task.processor.adapt(documents)
    assert task.processor.type_pairs is None
