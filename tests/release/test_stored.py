import json
import shutil
from pathlib import Path

import pytest

import syntaxre
from syntaxre.storage.migrations import FORMAT
from tests.release import stored

FORMATS = sorted(Path(__file__).parent.glob("format-*"))


@pytest.fixture(params=FORMATS, ids=lambda path: path.name)
def expected(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "samples"))
    return json.loads(Path("expected.json").read_text())


def assert_holds(found, wanted):
    """Everything in ``wanted`` is in ``found``, which may have gained keys."""
    if isinstance(wanted, dict):
        for key, value in wanted.items():
            assert_holds(found[key], value)
    elif isinstance(wanted, list):
        for pair in zip(found, wanted, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(wanted, abs=1e-4) if type(wanted) is float else wanted)


def test_every_released_format_has_its_samples():
    wanted = [f"format-{number + 1}" for number in range(FORMAT)]
    unreleased = wanted[-1:] if "dev" in syntaxre.__version__ else []
    assert {*wanted} - {*unreleased} <= {path.name for path in FORMATS} <= {*wanted}


@pytest.mark.filterwarnings("error")
def test_json_lines(expected):
    documents = syntaxre.read("documents.jsonl")
    assert documents == stored.DOCUMENTS
    syntaxre.write(documents, "again.jsonl")
    again, first = (Path(name).read_bytes() for name in ("again.jsonl", "documents.jsonl"))
    assert_holds(*([*map(json.loads, text.splitlines())] for text in (again, first)))


@pytest.mark.parametrize("name", stored.MODELS)
def test_model_folder(expected, name):
    shutil.rmtree("backbone")
    assert_holds(stored.outputs(syntaxre.load(name)), expected[name])


def test_checkpoint(expected):
    shutil.rmtree("backbone")
    task = syntaxre.RelationTask.load_from_checkpoint("run/last.ckpt", weights_only=True)
    assert_holds(stored.outputs(task), expected["run"])


def test_an_interrupted_run_goes_on(expected, capsys):
    stored.run(resume=True)
    progress = capsys.readouterr().err
    assert "epoch 2/2" in progress
    assert "epoch 1/2" not in progress


def test_a_study_opens_and_repeats_no_run(expected, capsys):
    results = json.loads(Path("study/results.json").read_text())
    assert_holds(syntaxre.Study("study").results, results)
    stored.study()
    assert "0 of 9 runs to make" in capsys.readouterr().err
