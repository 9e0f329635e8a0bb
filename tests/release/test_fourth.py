import json
import shutil
from pathlib import Path

import pytest
import torch

import syntaxre
from tests.release import fourth, stored, third
from tests.release.test_stored import assert_holds
from tests.support import assert_alike


@pytest.fixture
def expected(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("fourth-3"), tmp_path / "samples"))
    return json.loads(Path("expected.json").read_text())


@pytest.mark.filterwarnings("error")
def test_json_lines_with_a_status_a_symmetric_fact_and_passages(expected):
    assert syntaxre.read("documents.jsonl") == fourth.DOCUMENTS


@pytest.mark.parametrize("kind", ["", "-export"])
@pytest.mark.parametrize("task", fourth.ONE_PASS)
def test_a_model_of_one_pass_and_its_export(expected, task, kind):
    shutil.rmtree("backbone")
    found = third.answers(syntaxre.load(task + kind))
    assert any(document["relations"] for document in found)
    assert_holds(found, expected[task])


def test_an_int8_export(expected):
    found = third.answers(syntaxre.load("extraction-int8"))
    relations = ([d["relations"] for d in own] for own in (found, expected["extraction"]))
    assert_alike(*relations, margin=0.05)


@pytest.mark.parametrize("how", ["joint", "late"])
def test_a_fused_model(expected, how):
    assert_holds(fourth.logits(fourth.fused(how)), expected[how])


def test_the_adapter_of_a_fused_model(expected):
    assert_holds(fourth.logits(fourth.adapted()), expected["adapter"])


def test_a_run_that_swaps_mentions_goes_on_to_the_weights_of_its_release(expected, capsys):
    task = fourth.run(resume=True)
    assert "epoch 1/2" not in capsys.readouterr().err
    assert task.processor.swap > 0
    torch.testing.assert_close(stored.outputs(task)["words"], expected["run"], atol=2e-3, rtol=0)


def test_a_study_with_test_sets_and_samples_opens_and_repeats_no_run(expected, capsys):
    results = json.loads(Path("study/results.json").read_text())
    assert [*results["test_sets"]] == ["near", "far"]
    assert_holds(syntaxre.Study("study").results, results)
    fourth.study()
    assert "0 of 4 runs to make" in capsys.readouterr().err
