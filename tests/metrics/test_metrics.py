import random

import pytest
from seqeval import metrics as seqeval
from seqeval.scheme import IOB2

from syntaxre import MicroF1, RoleF1, SemEvalF1, Span, SpanF1
from syntaxre.text import bio


def report(metric, predicted, gold):
    metric.update(predicted, gold)
    return metric.report()


@pytest.mark.parametrize(("case", "official"), [(1, 64.09), (2, 6.35), (3, 11.11), (5, 44.44)])
def test_the_official_semeval_scorers_figures(corpora, case, official):
    def answers(name):
        text = (corpora / "semeval" / "scorer-cases" / f"{name}{case}.txt").read_text()
        return dict(line.split() for line in text.splitlines() if line.strip())

    key, proposed = answers("answer_key"), answers("proposed_answer")
    result = report(SemEvalF1(), [proposed.get(i) for i in key], [*key.values()])
    assert round(result["f1"], 2) == official


def test_semeval_wants_the_direction_and_ignores_other():
    cause, effect, whole = "Cause-Effect(e1,e2)", "Cause-Effect(e2,e1)", "Component-Whole(e1,e2)"
    result = report(SemEvalF1(), [effect, effect, whole, "Other"], [cause, effect, whole, "Other"])
    assert result["f1"] == 75
    assert {label: row["f1"] for label, row in result["labels"].items()} == {
        "Cause-Effect": 50,
        "Component-Whole": 100,
    }


def test_micro_f1_counts_unseen_and_unanswered_gold_as_missed():
    predicted, gold = ["a", "a", "no", None, ["a", "b"], "no"], ["a", "no", "new", "a", "b", "no"]
    result = report(MicroF1(["a", "b", "no"], "no"), predicted, gold)
    assert (result["precision"], result["recall"]) == (50, 50)
    assert result["labels"]["(unseen)"]["gold"] == 1


@pytest.mark.parametrize("seed", range(10))
def test_span_f1_is_seqevals_strict_mode(seed):
    rng, labels = random.Random(seed), ["PER", "WORK-OF-ART"]

    def sequence():
        tags = []
        while len(tags) < 6:
            label = rng.choice(labels)
            tags += rng.choice([["O"], [f"B-{label}"], [f"B-{label}", f"I-{label}"]])
        return tags[:6]

    predicted, gold = ([sequence() for _ in range(30)] for _ in range(2))
    metric = SpanF1(labels)
    for rows in zip(predicted, gold, strict=True):
        metric.update(*([bio.tags_to_spans(tags)] for tags in rows))
    ours = metric.report()
    theirs = seqeval.classification_report(
        gold, predicted, mode="strict", scheme=IOB2, output_dict=True
    )
    for name, row in [("micro avg", ours), *ours["labels"].items()]:
        expected = [100 * theirs[name][key] for key in ("precision", "recall", "f1-score")]
        assert [row["precision"], row["recall"], row["f1"]] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("predicted", "gold", "counts"),
    [
        ("A0 V C-V", "A0 V .", [1, 1, 1]),
        ("A1 V C-A1", "A1 V C-A1", [1, 1, 1]),
        ("A1 V .", "A1 V C-A1", [0, 1, 1]),
        ("A1 V A1", "A1 V C-A1", [0, 2, 1]),
        ("C-A1 V", "A1 V", [1, 1, 1]),
        ("A1 . .", "A1 A1 C-A1", [1, 1, 2]),
        ("A0 R-A0", "A0 A0", [1, 2, 2]),
        ("R-AM-LOC C-R-AM-LOC", "R-AM-LOC C-R-AM-LOC", [1, 1, 1]),
    ],
)
def test_role_f1_follows_conll_2005(predicted, gold, counts):
    def spans(roles):
        return [[Span(i, i + 1, role) for i, role in enumerate(roles.split()) if role != "."]]

    assert RoleF1(["A0", "A1"])(spans(predicted), spans(gold))["counts"].sum(0).tolist() == counts
