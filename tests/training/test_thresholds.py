import random

import numpy as np
import pytest

import syntaxre
from syntaxre import InputError, Relation
from syntaxre.decoding.thresholds import best_classes
from syntaxre.tasks.fitting.tuning import THRESHOLDS
from tests import support
from tests.support import corpus


@pytest.mark.parametrize("threshold", [0.1, 0.5, 0.8])
def test_a_label_must_pass_it_against_the_negative_class(threshold):
    chances = np.random.default_rng(0).dirichlet([1] * 4, 200)
    best, scores = best_classes(np.log(chances), 0, threshold)
    lead = chances[:, 1:].max(1)
    wanted = np.where(lead / (lead + chances[:, 0]) > threshold, 1 + chances[:, 1:].argmax(1), 0)
    assert best.tolist() == wanted.tolist()
    np.testing.assert_allclose(scores, chances[range(200), best])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("relation", {}),
        ("relation", {"multi_label": True}),
        ("ner", {}),
        ("span-ner", {}),
        ("srl", {}),
    ],
)
def test_a_lower_one_finds_more_and_is_saved(name, options, tmp_path):
    task, found = support.task(name, "plain", **options), []
    for task.decision_threshold in (1 - 1e-9, 1e-9):
        found.append(sum(row["predicted"] for row in task.evaluate(corpus(6))["labels"].values()))
    assert found[0] == 0 < found[1]
    task.save_pretrained(tmp_path)
    assert (
        syntaxre.load(tmp_path).decision_threshold,
        syntaxre.load(tmp_path, threshold=0.3).decision_threshold,
    ) == (1e-9, 0.3)


def test_training_chooses_the_best_on_validation_data(tmp_path, backbone_folder):
    rng = random.Random(0)
    rare = [
        d.replace(relations=[Relation(0, 1, "a" if rng.random() < 0.3 else "NA")])
        for d in corpus(120)
    ]
    options = {"backbone": backbone_folder, "accelerator": "cpu", "model": "plain", "new_lr": 0.01}
    options |= {"val": rare[:40], "test": rare[:40], "epochs": 2, "threshold": "auto"}
    reports = syntaxre.train("relation", rare[40:], tmp_path, **options).reports
    model = syntaxre.load(tmp_path)
    assert model.decision_threshold == reports["val"]["threshold"] < 0.5
    scores = [model.evaluate(rare[:40])["f1"] for model.decision_threshold in THRESHOLDS]
    assert reports["val"]["f1"] == reports["test"]["f1"] == max(scores) > scores[0]
    assert (
        syntaxre.train("relation", rare[40:], tmp_path, resume=True, **options).reports == reports
    )


def test_refusals(tmp_path, backbone_folder):
    with pytest.raises(InputError, match="above 0 and below 1"):
        support.task(threshold=1)
    for task in (support.task("parsing", "plain"), support.task(labels=["a", "b"], pairs="listed")):
        with pytest.raises(InputError, match="no negative class"):
            task.decision_threshold = 0.2
    with pytest.raises(InputError, match="chosen on validation data"):
        syntaxre.train(
            "ner", corpus(4), tmp_path, backbone=backbone_folder, val=0, threshold="auto"
        )


def test_a_subclass_keeps_its_own_threshold(tmp_path):
    class Own(syntaxre.RelationTask):
        def __init__(self, encoder, labels, threshold=3.0, **options):
            super().__init__(encoder, labels, **options)
            self.threshold = threshold

    Own(support.encoder(), ["a", "NA"], threshold=7.0).save_pretrained(tmp_path)
    loaded = Own.from_pretrained(tmp_path)
    assert (loaded.threshold, loaded.decision_threshold) == (7.0, 0.5)
    assert syntaxre.load(tmp_path).decision_threshold == 0.5
