import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch

import syntaxre
from syntaxre import InputError
from syntaxre.formats import to_dict
from syntaxre.training.recipe import Recipe
from tests import support
from tests.support import assert_alike, corpus, stories

pytestmark = pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")
CPU = {"accelerator": "cpu", "val": 0}


def relabelled(document):
    """With labels that sort before the parent's, and another word for no relation."""
    names = {"owns": "buys", "no_relation": "NA", "ORG": "FIRM", "ARG1": "A2", "obj": "comp"}

    def own(items):
        return [replace(item, label=names.get(item.label, item.label)) for item in items]

    return document.replace(
        **{name: own(getattr(document, name)) for name in ("entities", "relations", "facts")},
        frames=[replace(frame, arguments=own(frame.arguments)) for frame in document.frames],
        deprels=[names.get(label, label) for label in document.deprels],
    )


@pytest.mark.parametrize(
    "name", ["relation", "extraction", "facts", "srl", "ner", "span-ner", "parsing"]
)
def test_with_no_step_it_answers_as_its_parent_and_has_the_new_labels(name, tmp_path):
    parent = support.task(name, "plain" if name == "parsing" else "gcn")
    for weights in parent.parameters():
        weights.data += torch.randn_like(weights) / 10
    if name == "extraction":
        parent.spans.classifier.bias.data[0] = 0.3
    parent.save_pretrained(tmp_path / "parent")
    documents = stories(8) if name == "facts" else corpus(12)
    options = {"start_from": tmp_path / "parent", "epochs": 0, **CPU}
    syntaxre.train(
        name.removeprefix("span-"), map(relabelled, documents), tmp_path / "child", **options
    )
    child = syntaxre.load(tmp_path / "child")
    old = [
        label.replace("no_relation", "NA") if name in ("relation", "extraction") else label
        for label in parent.labels
    ]
    assert child.labels[: len(old)] == old
    assert len(child.labels) == len(old) + 1

    def answers(model):
        """A softmax gives a new label a trace of the old ones' probability."""
        records = [to_dict(document) for document in model.predict(documents[:3])]
        return json.loads(json.dumps(records).replace('"NA"', '"no_relation"'))

    assert_alike(answers(child), answers(parent), 0.01)
    assert "Trained on from: ` parent (checksum" in (tmp_path / "child/README.md").read_text()


@pytest.fixture(scope="module")
def parent(tmp_path_factory, backbone_folder):
    folder = tmp_path_factory.mktemp("models") / "parent"
    options = {"backbone": backbone_folder, "epochs": 6, "lr": 5e-3, "new_lr": 5e-3, **CPU}
    syntaxre.train("relation", corpus(60), folder, **options)
    return folder


def test_it_learns_a_new_label_and_resumes(parent, tmp_path):
    documents = [*map(relabelled, corpus(40, 1))]
    options = {"start_from": parent, "epochs": 4, "lr": 2e-3, "new_lr": 3e-2, **CPU}
    with pytest.raises(InterruptedError):
        syntaxre.train("relation", documents, tmp_path, callbacks=[support.Kill(1, 1)], **options)
    child = syntaxre.train("relation", documents, tmp_path, resume=True, **options)
    assert child.evaluate(documents)["f1"] > 90
    assert child.processor.type_pairs == {("PER", "ORG"), ("PER", "FIRM")}
    assert syntaxre.suggest(child, corpus(60), 5) == []  # it knows its parent's texts too


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (
            "relation",
            {"marking": "packed"},
            "marking cannot change: parent has marking=punctuation",
        ),
        ("relation", {"model": "late"}, "model cannot change: parent has model=plain"),
        ("relation", {"backbone": "another"}, "backbone cannot change"),
        ("relation", {"pooling": "sum"}, "pooling cannot change"),
        ("ner", {}, "holds a relation model, from which no ner model can start"),
    ],
)
def test_what_cannot_change_is_refused_by_name(parent, tmp_path, task, options, message):
    with pytest.raises(InputError, match=message):
        syntaxre.train(task, corpus(4), tmp_path, start_from=parent, **options)


def test_what_the_parent_was_trained_on_is_not_held_out(parent, tmp_path):
    new = [support.sentence(f"p{number}") for number in range(10)]
    data = Recipe(
        syntaxre.RelationTask, {"train": corpus(60) + new, "start_from": parent, "val": 0.3}
    ).build()[1]
    assert len(data.documents["val"]) == 3
    assert all(document.words[0].startswith("p") for document in data.documents["val"])


def test_it_never_replaces_its_parent(parent):
    with pytest.raises(InputError, match="is part of the input"):
        syntaxre.train("relation", corpus(4), parent, start_from=parent, overwrite=True)


FAULTS = Path(__file__).parents[1] / "faults/models"


def test_a_new_label_without_a_direction_leaves_the_directed_answers(tmp_path, backbone_folder):
    options = {"backbone": backbone_folder, "epochs": 4, "lr": 5e-3, "new_lr": 5e-3, **CPU}
    parent = syntaxre.train("relation", FAULTS / "directed.jsonl", tmp_path / "a", **options)
    more, options = FAULTS / "directed-plus.jsonl", {"start_from": tmp_path / "a", **CPU}
    syntaxre.train("relation", more, tmp_path / "b", epochs=0, **options)
    pairs = [syntaxre.Relation(0, 1), syntaxre.Relation(1, 0)]
    documents = [document.replace(relations=pairs) for document in corpus(12)]
    before, after = (
        [link.label for document in model.predict(documents) for link in document.relations]
        for model in (parent, syntaxre.load(tmp_path / "b"))
    )
    assert after == before
    assert any(label.endswith("(e2,e1)") for label in before)


def test_a_label_that_looks_like_one_of_the_parents_is_refused(parent, tmp_path):
    options = {"start_from": parent, "epochs": 0, **CPU}
    with pytest.raises(
        InputError, match=r"Owns.jsonl: the label 'Owns' looks like 'owns' of parent"
    ):
        syntaxre.train("relation", FAULTS / "Owns.jsonl", tmp_path, **options)
    child = syntaxre.train(
        "relation", FAULTS / "Owns.jsonl", tmp_path, check_labels=False, **options
    )
    assert {"owns", "Owns"} <= {*child.labels}
