import json
import shutil
from pathlib import Path

import pytest
import torch

import syntaxre
from tests.release import stored, unfinished
from tests.release.test_stored import FORMATS

SAMPLES = sorted(Path(__file__).parent.glob("unfinished-*"))


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name)
def expected(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "samples"))
    return json.loads(Path("expected.json").read_text())


@pytest.mark.parametrize("name", unfinished.RUNS)
def test_a_run_goes_on_from_its_epoch_to_the_weights_of_its_release(expected, name, capsys):
    words = stored.outputs(unfinished.run(name, resume=True))["words"]
    progress = capsys.readouterr().err
    assert "epoch 2/2" in progress
    assert "epoch 1/2" not in progress
    torch.testing.assert_close(words, expected[name], atol=2e-3, rtol=0)


def test_a_study_goes_on_from_its_run_and_its_epoch(expected, capsys):
    study = unfinished.study()
    progress = capsys.readouterr().err
    assert "2 of 3 runs to make" in progress
    assert (progress.count("epoch 1/2"), progress.count("epoch 2/2")) == (1, 2)
    assert [arm["name"] for arm in study.results["arms"]] == ["plain", "gcn", "gcn, random trees"]


@pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)
@pytest.mark.parametrize("name", stored.MODELS)
def test_a_finished_run_is_known_for_the_same(folder, name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "samples"))
    task, model = name.split("-")
    options = {**stored.SHARED, **stored.MODELS[name], "model": model, "epochs": 3}
    syntaxre.train(task, "train.jsonl", name, resume=True, **options)
    assert "is complete, so nothing is trained" in capsys.readouterr().err
