import json
import shutil
from pathlib import Path

import pytest
import torch
from pytorch_lightning import Callback

import syntaxre
from tests.release import second, stored
from tests.release.test_stored import assert_holds


@pytest.fixture
def expected(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("second-1"), tmp_path / "samples"))
    return json.loads(Path("expected.json").read_text())


def test_json_lines_with_meta(expected):
    assert [d.meta for d in syntaxre.read("documents.jsonl")] == [d.meta for d in second.DOCUMENTS]


@pytest.mark.parametrize("name", second.MODELS)
def test_model_folder(expected, name):
    shutil.rmtree("backbone")
    assert_holds(stored.outputs(syntaxre.load(name)), expected[name])


def test_an_export_of_extraction(expected):
    found = syntaxre.load("export").predict(Path("test.jsonl"))
    assert any(document.relations for document in found)
    wanted = expected["extraction-plain"]["predictions"]
    assert_holds([*map(syntaxre.formats.to_dict, found)], wanted)


def test_a_run_goes_on_within_its_epoch(expected):
    trained = []

    class Watch(Callback):
        def on_train_batch_start(self, trainer, pl_module, batch, batch_idx):
            trained.append((trainer.current_epoch, batch_idx))

    words = stored.outputs(second.run(resume=True, callbacks=[Watch()]))["words"]
    assert trained[0] == (1, 2)
    torch.testing.assert_close(words, expected["run"], atol=2e-3, rtol=0)


def test_a_study_with_sizes_opens_and_repeats_no_run(expected, capsys):
    results = json.loads(Path("study/results.json").read_text())
    assert [point["size"] for point in results["curves"]["plain"]] == [8, 16]
    assert_holds(syntaxre.Study("study").results, results)
    second.study()
    assert "0 of 2 runs to make" in capsys.readouterr().err
