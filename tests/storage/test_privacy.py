"""A model folder holds nothing that is derived from a single training text."""

import json
import re
import shutil
from pathlib import Path

import pytest

import syntaxre
from syntaxre import InputWarning
from syntaxre.storage.known_texts import checksums_of, recall

PATIENTS = Path(__file__).parents[1] / "faults/models/patients.jsonl"
RELEASED = Path(__file__).parents[1] / "release/third-2"
QUICK = {"epochs": 1, "batch_size": 50, "accelerator": "cpu", "threshold": 0.5}
# What may differ between two corpora: scores, and digests of the weights and of all the data.
SCORES = ("scores", "calibration", "curve", "failure")
DIGESTS = ("sha256", "texts", "held_out", "data")

pytestmark = pytest.mark.filterwarnings("ignore:.*has learnt nothing")


def with_other_names_and_numbers(line):
    shifted = str.maketrans("0123456789aeiou", "1234567890eioua")
    record = json.loads(line)
    text = re.sub(r"^\w+|\d+", lambda match: match[0].translate(shifted), record["text"])
    return record | {"text": text}


def without_scores_and_digests(value):
    if not isinstance(value, dict):
        return value
    digests = [k for k in DIGESTS if re.fullmatch("[0-9a-f]{16,64}", str(value.get(k)))]
    kept = value.keys() - {*SCORES, *digests}
    return {key: without_scores_and_digests(value[key]) for key in kept}


@pytest.mark.parametrize("task", ["relation", "extraction", "ner"])
def test_other_names_and_numbers_change_only_weights_scores_and_digests(
    task, tmp_path, backbone_folder
):
    lines = PATIENTS.read_text().splitlines()
    configs = []
    for name, record in (("a", json.loads), ("b", with_other_names_and_numbers)):
        records = [*map(record, lines)]
        options = {"val": records[90:], "backbone": backbone_folder, **QUICK}
        model = syntaxre.train(task, records[:90], tmp_path / name, **options)
        assert model.state_dict().keys() == dict(model.named_parameters()).keys()
        configs.append(json.loads((tmp_path / name / "syntaxre.json").read_text()))
    assert configs[0] != configs[1]
    assert without_scores_and_digests(configs[0]) == without_scores_and_digests(configs[1])
    assert len({(tmp_path / name / "tokenizer.json").read_bytes() for name in "ab"}) == 1


@pytest.mark.parametrize("name", ["subject", "subject-export"])
def test_an_old_folder_loses_its_checksums_and_this_machine_keeps_them(name, tmp_path):
    old = shutil.copytree(RELEASED / name, tmp_path / "old")
    packed = json.loads((old / "syntaxre.json").read_text())["provenance"]["texts"]
    syntaxre.load(old).save_pretrained(tmp_path / "new")
    assert packed[:40] not in (tmp_path / "new/syntaxre.json").read_text()
    history = syntaxre.load(tmp_path / "new").provenance
    seen = recall(history["texts"]) | recall(history["held_out"])
    assert seen == checksums_of(syntaxre.read(RELEASED / "train.jsonl"))


def test_on_another_machine_the_texts_come_from_the_files(tmp_path, backbone_folder, monkeypatch):
    documents = syntaxre.read(PATIENTS)
    options = {"backbone": backbone_folder, **QUICK}
    model = syntaxre.train("ner", documents[:20], tmp_path / "model", **options)
    pool = [document.text for document in documents[:22]]
    assert len(syntaxre.suggest(model, pool, 30)) == 2

    monkeypatch.setenv("SYNTAXRE_CACHE", str(tmp_path / "elsewhere"))
    with pytest.warns(InputWarning, match="--annotated"):
        assert len(syntaxre.suggest(model, pool, 30)) == 22
    assert len(syntaxre.suggest(model, pool, 30, annotated=documents[:20])) == 2
    with pytest.warns(InputWarning, match="give new ones as --val"):
        syntaxre.train("ner", documents, tmp_path / "child", start_from=tmp_path / "model", **QUICK)
