"""What the samples of format 1 do not show by themselves."""

import base64
import json
import shutil
import struct
import zlib
from pathlib import Path

import pytest
import torch

import syntaxre
from syntaxre import InputError, RelationTask
from tests.release import stored
from tests.release.test_stored import assert_holds
from tests.support import Kill

SAMPLES = Path(__file__).with_name("format-1")


@pytest.fixture
def expected(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "samples"))
    return json.loads(Path("expected.json").read_text())


class Marked(RelationTask):
    def __init__(self, encoder, labels, smoothing=0.0, threshold=None, **options):
        super().__init__(encoder, labels, marking="markers", **options)
        self.smoothing, self.threshold = smoothing, threshold


@pytest.mark.parametrize("listed", [False, True])
def test_a_subclasss_folder_opens_as_that_class_and_as_its_base(expected, listed):
    config = json.loads((path := Path("relation-agcn/syntaxre.json")).read_text())
    config["arguments"] |= {"smoothing": 0.1, "threshold": 7, "_instantiator": "a.b"}
    config |= {"own_arguments": ["smoothing", "threshold", "_instantiator"]} if listed else {}
    path.write_text(json.dumps(config))
    own = Marked.from_pretrained(path.parent)
    assert (own.smoothing, own.threshold, own.decision_threshold) == (0.1, 7, 0.5)
    for task in (own, syntaxre.load(path.parent)):
        assert_holds(stored.outputs(task), expected["relation-agcn"])


def test_an_old_run_and_study_go_on_with_the_defaults_of_their_release(expected, monkeypatch):
    monkeypatch.setitem(syntaxre.Task.__init__.__wrapped__.__kwdefaults__, "warmup", 0.5)
    assert stored.run(resume=True).hparams["warmup"] == 0.06
    Path(run := "study/runs/plain-06c96adf/seed-0.json").unlink()
    stored.study()
    assert json.loads(Path(run).read_text())["run"]["task"]["warmup"] == 0.06


@pytest.mark.parametrize("change", [{"graph": "local"}, {"pairs": "all"}, {"context": 20}])
def test_an_old_run_refuses_a_change_to_what_it_left_open_or_lacked(expected, change):
    with pytest.raises(InputError, match=f"was started with {min(change)}="):
        stored.run(resume=True, **change)


@pytest.mark.filterwarnings("ignore:.*has learnt nothing")
def test_a_run_of_format_2_goes_on_with_raw_texts_that_are_now_cut_otherwise(
    tmp_path, backbone_folder
):
    def rows(name):
        spans = [{"start": 0, "end": 3, "label": "PER"}]
        return [{"text": f"Mia runs {name}\u00adbo {i}.", "entities": spans} for i in range(10)]

    options = {"backbone": backbone_folder, "accelerator": "cpu", "epochs": 2, "resume": True}
    with pytest.raises(InterruptedError):
        syntaxre.train("ner", rows("Zor"), tmp_path, callbacks=[Kill(1, 0)], **options)
    saved, splits = (
        torch.load(tmp_path / "last.ckpt"),
        syntaxre.NERDataModule(rows("Zor")).documents,
    )
    header = saved["syntaxre"]
    header["provenance"] |= header.pop("preparation") | {"calibration": header.pop("calibration")}
    for key, split in (("texts", "train"), ("held_out", "val")):
        checksums = [zlib.crc32(d.text.replace(" ", "").lower().encode()) for d in splits[split]]
        packed = struct.pack(f">{len(checksums)}I", *checksums)
        header["provenance"][key] = base64.urlsafe_b64encode(packed).decode()
    header["format"], saved["run"]["data"]["data"] = 2, "of other words"
    torch.save(saved, tmp_path / "last.ckpt")

    with pytest.raises(InputError, match="started on other data"):
        syntaxre.train("ner", rows("Qui"), tmp_path, **options)
    with pytest.warns(syntaxre.InputWarning, match="reads the run's texts otherwise"):
        assert len(syntaxre.train("ner", rows("Zor"), tmp_path, **options).provenance["curve"]) == 2
