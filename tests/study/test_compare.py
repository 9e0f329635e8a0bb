import json
import shutil
import subprocess
import sys
from collections import Counter

import pytest
import torch

import syntaxre
from syntaxre import GCN, Frame, InputError, InputWarning, Relation, Span, Study, WordEncoder
from syntaxre.study.analysis.evidence import Evidence
from syntaxre.study.plan.folder import StudyFolder
from syntaxre.study.plan.items import Item
from syntaxre.study.run.answers import found_items, gold_items
from syntaxre.study.run.runner import Runner
from tests.support import DIM, corpus, encoder, save_backbone, sentence, task


@pytest.fixture
def compare(tmp_path, backbone_folder):
    def compare(task="relation", data=None, **options):
        quick = {"backbone": backbone_folder, "epochs": 1, "seeds": 1, "accelerator": "cpu"}
        quick |= {"test_parsers": [], "control": False}
        return syntaxre.compare(task, data or corpus(30), tmp_path / "s", **quick | options)

    return compare


@pytest.fixture
def made(monkeypatch):
    runs, run = [], Runner.run
    monkeypatch.setattr(
        Runner, "run", lambda self, arm, s: runs.append((arm.name, s)) or run(self, arm, s)
    )
    return runs


def directed(document):
    label = {"leads": "Cause-Effect(e1,e2)", "owns": "Cause-Effect(e2,e1)"}
    label = label.get(document.relations[0].label, "Other" if int(document.id) % 2 else "X(e1,e2)")
    return document.replace(relations=[Relation(0, 1, label)])


@pytest.mark.parametrize(
    ("name", "data"),
    [(name, corpus(60)) for name in ("relation", "srl", "ner")]
    + [("relation", [*map(directed, corpus(60))])],
    ids=["relation", "srl", "ner", "semeval"],
)
def test_a_study_scores_as_the_task_does(compare, name, data):
    options = {
        "epochs": 4,
        "lr": 0.01,
        "new_lr": 0.01,
        "batch_size": 8,
        "val": 0,
        "keep_models": True,
    }
    study = compare(name, data, models=["agcn+"], vary={"parser": ["damaged:50"]}, **options)
    evidence = Evidence(StudyFolder(study.folder))
    arm = evidence.arms["agcn+, damaged:50 trees"]
    model = syntaxre.load(study.folder / study.results["arms"][1]["folder"] / "seed-0")
    training = model.processor.preparation
    assert (training.parser["name"], training.reparse) == ("damaged:50", True)
    report = model.evaluate(evidence.folder.trees_file(arm), reparse=False)
    assert report["f1"] > 0
    assert evidence.scores(arm.name, [0]).whole == pytest.approx([report["f1"]])
    summary = study.results["arms"][1]
    assert summary["mean"] == pytest.approx(report["f1"])
    assert {label: row["f1"] for label, row in summary["labels"].items()} == pytest.approx(
        {label: row["f1"] for label, row in report["labels"].items() if row["gold"]}
    )
    assert summary["uas"] < 70
    assert summary["parameters"] == sum(weights.numel() for weights in model.parameters())
    assert study.verdict.startswith("Cannot tell")


def test_items_have_their_place_in_the_document():
    frame = Frame(5, [Span(4, 5, "ARG0"), Span(6, 7, "ARG1"), Span(7, 8, "C-ARG1")])
    one = sentence()
    two = one.replace(
        words=one.words * 2,
        heads=[1, None, 3, 1, 5, None, 7, 5],
        deprels=one.deprels * 2,
        entities=[Span(4, 5, "PER"), Span(7, 8, "ORG")],
        frames=[frame],
    )
    expected = {
        "relation": [Item(0, (0, 1), "leads")],
        "srl": [Item(0, (5, 4, 5), "ARG0"), Item(0, (5, 6, 7, 7, 8), "ARG1")],
        "ner": [Item(0, (4, 5), "PER"), Item(0, (7, 8), "ORG")],
    }
    for name, items in expected.items():
        assert gold_items(task(name), [two]) == Counter(items)
    [predicted] = task("ner").predict([two])
    assert {*found_items(task("ner"), [two])[0]} == {
        Item(0, (span.start, span.end), span.label) for span in predicted.entities
    }


def test_a_study_resumes_and_grows_without_repeating_a_run(compare, made, capsys):
    assert "Only 1 of 2 runs" in compare(max_runs=1).verdict
    assert "2 of 2 runs to make, in about" in capsys.readouterr().err
    compare()
    study = compare(models=["gcn"], seeds=2)
    assert made == [("plain", 0), ("agcn+", 0), ("gcn", 0), ("plain", 1), ("gcn", 1)]
    assert [len(arm["f1"]) for arm in study.results["arms"]] == [2, 1, 2]
    assert not [*study.folder.rglob("*.safetensors")]
    assert json.loads((study.folder / "results.json").read_text()) == Study(study.folder).results

    for restored in ("test.jsonl", "gold.json"):
        (study.folder / restored).unlink()
    assert compare(max_runs=0).results == study.results
    with pytest.raises(InputError, match="epochs was 1, and is now 2"):
        compare(epochs=2)
    with pytest.raises(InputError, match="is other data"):
        compare(data=[d.replace(entities=d.entities[::-1]) for d in corpus(30)])


def test_a_plan_that_never_ran_leaves_no_trace(compare):
    with pytest.raises(InputError, match="epochs"):
        compare(epochs=0)
    first = compare(seeds=3).results
    assert first["comparisons"][0]["low"] is not None
    assert compare(models=["gcn", "gat"], seeds=9, max_runs=0).results == first

    grown = compare(models=["gcn", "gat"], seeds=9, max_runs=1)
    assert "Only 7 of 36 runs" in grown.verdict
    shutil.rmtree(grown.folder / grown.results["arms"][2]["folder"])
    assert compare(seeds=3, val=0.1, marking="punctuation").results == first


@pytest.mark.parametrize("part", ["size", "backbone", "file of trees", "parser"])
def test_runs_of_different_things_are_not_pooled(compare, made, tmp_path, part):
    def arm(version):
        if part == "size":
            return {"model": named("mine", lambda b, d: shallow(b, d, version))}
        if part == "backbone":
            folder = save_backbone(tmp_path / "b", initializer_range=version / 10)
            return {"model": "gcn", "backbone": folder}
        control = syntaxre.TreeControl("random", seed=version)
        if part == "parser":
            return {"model": "gcn", "parser": named("p", lambda d: control(d), version)}
        syntaxre.write(control(corpus(30)), tmp_path / "trees.jsonl")
        return {"model": "gcn", "trees": tmp_path / "trees.jsonl"}

    def named(name, function, version=None):
        function.__qualname__, function.version = name, version
        return function

    compare(arms={"a": arm(1)}, baseline=False)
    with pytest.warns(InputWarning, match=f"in the arm 'a': its {part} has changed"):
        compare(arms={"a": arm(2)}, baseline=False)
    with pytest.raises(InputError, match=f"in the arm 'a': its {part} has changed"):
        compare(arms={"a": arm(2)}, baseline=False, seeds=2)
    compare(arms={"a": arm(1)}, baseline=False, seeds=2)
    assert made == [("a", 0), ("a", 1)]


def test_test_data_that_was_trained_on_is_pointed_out(compare):
    with pytest.warns(InputWarning, match="5 of the 5 test documents"):
        study = compare(val=0, test=corpus(5), max_runs=0)
    assert "5 of the 5 test documents have the words of a training document" in study.verdict


def test_a_run_that_another_process_holds_is_left_to_it(compare, made, tmp_path):
    compare(max_runs=0)
    folder = StudyFolder(tmp_path / "s")
    with folder.claim(folder.arms()[0], 0) as ours:
        assert ours
        compare()
    compare()
    assert made == [("agcn+", 0), ("plain", 0)]


def test_two_processes_share_the_runs(tmp_path, backbone_folder):
    syntaxre.write(corpus(30), tmp_path / "data.jsonl")
    line = (
        f"compare ner --train data.jsonl --out s --epochs 1 --seeds 2 --backbone {backbone_folder}"
    )
    command = [sys.executable, "-m", "syntaxre", *line.split()]
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, **options) for _ in range(2)]
    said = "".join(process.communicate(timeout=300)[1] for process in processes)
    assert [process.returncode for process in processes] == [0, 0], said
    assert said.count(": test F1") == 6
    assert json.loads((tmp_path / "s/results.json").read_text())["notes"] == []


def shallow(backbone, deprels, depth=1):
    return WordEncoder(backbone, GCN(DIM, num_layers=depth))


def test_a_users_encoder_is_an_arm(compare):
    arms = {"by name": {"model": "tests.study.test_compare:shallow", "depth": 3}}
    study = compare(models=[shallow], arms=arms)
    plain, named, given = (arm["parameters"] for arm in study.results["arms"])
    assert named - plain == 3 * (given - plain) > 0


def test_the_time_is_estimated_in_each_arms_precision(compare):
    seen = []

    def watched(backbone, deprels):
        built = shallow(backbone, deprels)
        linear = built.backbone.encoder.layer[0].output.dense
        linear.register_forward_hook(lambda _, __, output: seen.append(output.dtype))
        return built

    vary = {"precision": ["32-true", "bf16-mixed", "64-true"]}
    compare(models=[watched], vary=vary, baseline=False, max_runs=0)
    assert [*dict.fromkeys(seen)] == [torch.float32, torch.bfloat16, torch.float64]


def test_models_on_the_studys_trees_are_tested_on_others(compare):
    study = compare(control=True, test_parsers=["damaged:50"])
    assert study.results["shared"]["trees"] == "the corpus"  # which may hold predicted ones
    plain, real, control = (arm["tested_on"] for arm in study.results["arms"])
    assert (plain, [*real], control) == ({}, ["damaged:50 trees", "random trees"], {})
    assert real["damaged:50 trees"]["uas"] == pytest.approx(50, abs=3)
    assert real["random trees"]["uas"] == study.results["arms"][2]["uas"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "parsing"}, "cannot compare parsers"),
        ({"seeds": 0}, "seeds must be"),
        ({"devices": 2}, "once for each device"),
        ({"test": 0}, "needs test data"),
        ({"models": ["gcn"], "attention": False}, "none of the models has attention"),
        ({"vary": {"graph": ["full", "fool"]}}, r"in the arm 'agcn\+, graph=fool': unknown graph"),
        ({"test_parsers": ["damaged:x"]}, "unknown control"),
        ({"precision": "bf17"}, "Precision 'bf17' is invalid"),
        ({"depths": [1, 2]}, "vary={'num_layers'"),
        ({"models": [encoder()]}, "a function that builds"),
    ],
)
def test_faults_are_found_before_any_run(compare, made, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        compare(**options)
    assert (made, (tmp_path / "s").exists()) == ([], False)


def test_damaged_foreign_and_newer_folders_are_refused(compare):
    folder = compare().folder
    run = next(folder.glob("runs/*/seed-0.json"))
    run.write_text(run.read_text()[:50])
    with pytest.raises(InputError, match=r"seed-0\.json.*delete it"):
        Study(folder)
    plan = folder / "study.json"
    plan.write_text(json.dumps(json.loads(plan.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="upgrade"):
        Study(folder)
    plan.unlink()
    shutil.rmtree(folder / "runs")
    with pytest.raises(InputError, match="but no study"):
        compare()


def test_a_teacher_at_several_sizes(compare, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SYNTAXRE_CACHE", str(tmp_path / "cache"))
    test = [sentence("Ida", padding=n) for n in range(3)]
    syntaxre.write([*corpus(5, seed=1), test[2]], treebank := tmp_path / "bank.jsonl")
    options = {"treebank": treebank, "test": test, "control": True, "keep_models": True}
    compare("ner", sizes=[8], **options)
    study = compare("ner", sizes=[8, 4], **options)

    taught, control = "plain, taught by bank.jsonl", "plain, masked words of bank.jsonl"
    assert [(c["arm"], c["against"]) for c in study.results["comparisons"]] == [
        (f"{arm}, {size} examples", f"{other}, {size} examples")
        for pairs in ([(taught, "plain"), (control, "plain")], [(taught, control)])
        for size in (4, 8)
        for arm, other in pairs
    ]
    said = capsys.readouterr().err
    assert (said.count("learning to parse"), said.count("learning masked words")) == (1, 1)
    runs = [
        syntaxre.load(study.folder / arm["folder"] / "seed-0").provenance["run"]
        for arm in study.results["arms"]
    ]
    assert [run["data"]["limit"] for run in runs] == [4] * 3 + [8] * 3
    assert len({str(run["trainer"]["treebank"]) for run in runs}) == 3
    assert [*study.results["curves"]] == ["plain", taught, control]
    assert "Training examples" in (study.folder / "report.html").read_text()
    assert "1 of the 3 test sentences are in the treebank" in study.verdict
    with pytest.raises(InputError, match=r"only \d+ training examples"):
        compare("ner", sizes=[800], **options)


def test_a_study_of_format_1_keeps_chains_as_its_teachers_control(compare, tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTAXRE_CACHE", str(tmp_path / "cache"))
    options = {"treebank": "parser", "treebank_epochs": 0, "seeds": 1, "val": 0, "test": corpus(4)}
    plan = compare("ner", **options, control=False).folder / "study.json"
    plan.write_text(json.dumps(json.loads(plan.read_text()) | {"format": 1}))
    [*_, last] = compare("ner", **options, control=True).results["comparisons"]
    assert (last["kind"], last["against"].split(", ")[1]) == ("control", "taught by chain trees")
