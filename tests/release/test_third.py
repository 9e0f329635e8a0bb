import json
import shutil
from pathlib import Path

import pytest

import syntaxre
from tests.release import third
from tests.release.test_stored import assert_holds
from tests.support import assert_alike


@pytest.fixture
def expected(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("third-2"), tmp_path / "samples"))
    return json.loads(Path("expected.json").read_text())


@pytest.mark.filterwarnings("error")
def test_json_lines_with_facts_senses_and_enhanced_dependencies(expected):
    assert syntaxre.read("documents.jsonl") == third.DOCUMENTS


@pytest.mark.parametrize("kind", ["", "-export"])
@pytest.mark.parametrize(
    ("name", "field"),
    [("facts", "facts"), ("subject", "relations"), ("roles", "frames"), ("surface", "relations")],
)
def test_model_folder_and_export(expected, name, field, kind):
    shutil.rmtree("backbone")
    found = third.answers(syntaxre.load(name + kind))
    assert any(document[field] for document in found)
    assert_holds(found, expected[name])


def test_a_run_that_started_from_a_model_goes_on(expected, capsys):
    found = third.answers(third.child(resume=True))
    progress = capsys.readouterr().err
    assert "epoch 2/2" in progress
    assert "epoch 1/2" not in progress
    relations = ([d["relations"] for d in own] for own in (found, expected["child"]))
    assert_alike(*relations, margin=5e-3)


def test_a_study_with_a_teacher_opens_and_repeats_no_run(expected, capsys):
    results = json.loads(Path("study/results.json").read_text())
    assert_holds(syntaxre.Study("study").results, results)
    third.study()
    assert "0 of 3 runs to make" in capsys.readouterr().err
