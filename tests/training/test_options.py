import csv
import json
from datetime import timedelta

import pytest
import torch
from pytorch_lightning import Callback
from pytorch_lightning.loggers import CSVLogger
from safetensors.torch import load_file
from torch.nn import functional

import syntaxre
from syntaxre import InputError, RelationTask
from syntaxre.training.options import _duration
from tests.support import Kill, corpus


@pytest.fixture
def train(tmp_path, backbone_folder):
    def train(out="model", task="relation", **options):
        quick = {"backbone": backbone_folder, "accelerator": "cpu", "model": "plain", "epochs": 3}
        data = {"val": corpus(5), "batch_size": 2}
        return syntaxre.train(task, corpus(12), tmp_path / out, **quick | data | options)

    return train


class KillAtTheEnd(Callback):
    def on_train_end(self, trainer, pl_module):
        raise InterruptedError


FROZEN = {"lr": 0.0, "new_lr": 0.0}


def test_patience_counts_epochs_without_a_gain_across_a_resume(train, capsys):
    options = {"epochs": 9, "patience": 2, **FROZEN}
    for kill in (Kill(2, 1), KillAtTheEnd()):
        with pytest.raises(InterruptedError):
            train(**options, callbacks=[kill], resume=True)
    task = train(**options, resume=True)
    assert [row["epoch"] for row in task.provenance["curve"]] == [1, 2, 3]
    assert len(train("unbroken", **options).provenance["curve"]) == 3
    assert "epoch 3/9: stopped early" in capsys.readouterr().err


def test_a_run_that_is_out_of_time_is_scored_and_saved(train, tmp_path):
    class Sleep(Callback):
        def on_train_batch_start(self, trainer, pl_module, batch, batch_idx):
            self.last = trainer.current_epoch, batch_idx
            if self.last == (1, 2):
                [timer] = [c for c in trainer.callbacks if hasattr(c, "time_elapsed")]
                timer.load_state_dict({"time_elapsed": {"train": 3600}})

    train(max_time="1h", callbacks=[sleep := Sleep()])
    assert sleep.last == (1, 2)
    [_, last] = syntaxre.load(tmp_path / "model").provenance["curve"]
    assert last.keys() == {"epoch", "train_loss", "val_loss", "val_f1"}


@pytest.mark.parametrize("text", ["90m", "1.5h", "1h 30m", "1H30M", "1:30:00", "00:01:30:00"])
def test_times(text):
    assert _duration(text) == timedelta(minutes=90)


def test_accumulated_batches_step_as_a_large_one(train):
    class Plain(RelationTask):
        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

        def on_train_batch_start(self, batch, batch_idx):
            self.eval()  # no dropout

    small, large = (
        train(str(n), Plain, limit=12, batch_size=n, accumulate=12 // n) for n in (3, 12)
    )
    torch.testing.assert_close(small.state_dict(), large.state_dict())
    for ours, theirs in zip(small.provenance["curve"], large.provenance["curve"], strict=True):
        assert ours == pytest.approx(theirs, abs=1e-3)


def test_an_accumulating_run_resumes_exactly_with_its_curve(train, tmp_path):
    options = {"accumulate": 4, "checkpoint_minutes": 0}
    whole = train("whole", **options)
    for kill in (Kill(0, 3), Kill(1, 5)):
        with pytest.raises(InterruptedError):
            train("cut", **options, callbacks=[kill], resume=True)
    with pytest.raises(InputError, match="accumulate=4, not 1"):
        train("cut", resume=True)
    assert train("cut", **options, resume=True).provenance["curve"] == whole.provenance["curve"]
    cut, whole = (load_file(tmp_path / name / "model.safetensors") for name in ("cut", "whole"))
    torch.testing.assert_close(cut, whole, rtol=0, atol=0)


def test_the_logs_the_folder_and_the_card_have_the_curve(train, tmp_path):
    own = CSVLogger(tmp_path, "own")
    task = train(logger=["csv", own], keep_best=False)
    batch = task.collate(corpus(5))
    wanted = functional.cross_entropy(task(batch), batch["labels"]).item()
    curve = json.loads((tmp_path / "model/syntaxre.json").read_text())["provenance"]["curve"]
    assert curve[-1]["val_loss"] == pytest.approx(wanted, abs=1e-4)
    for logs in ("model/logs", "own"):
        with (tmp_path / logs / "version_0/metrics.csv").open() as file:
            logged = [float(row["val_loss"]) for row in csv.DictReader(file) if row["val_loss"]]
        assert logged == pytest.approx([row["val_loss"] for row in curve], abs=1e-4)
    card = (tmp_path / "model/README.md").read_text()
    assert "](curve.svg)" in card
    assert f"| 3 | {curve[-1]['train_loss']:.4g} | {curve[-1]['val_loss']:.4g} |" in card
    assert "val_f1</text>" in (tmp_path / "model/curve.svg").read_text()


@pytest.mark.parametrize("asked", [False, True])
def test_a_users_loss_meets_validation_batches_unless_it_declines(train, asked):
    class Own(RelationTask):
        def loss(self, logits, batch):
            modes.add(self.training)
            return super().loss(logits, batch)

    modes = set()
    if not asked:
        Own.logs_val_loss = False
    [row] = train(task=Own, epochs=1).provenance["curve"]
    assert ("val_loss" in row) == (False in modes) == bool(asked)


def test_a_users_argument_of_the_same_name_gets_the_value_too(train):
    class Own(RelationTask):
        def __init__(self, *args, patience=9, **options):
            super().__init__(*args, **options)

    task = train(task=Own, patience=1, **FROZEN)
    assert (task.hparams["patience"], len(task.provenance["curve"])) == (1, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"patience": 1, "val": None}, "patience needs validation data"),
        ({"patience": 0}, "patience must be"),
        ({"accumulate": 1.5}, "accumulate must be"),
        ({"max_time": "90"}, "such as 45m"),
        ({"max_time": "10:00"}, "such as 45m"),
        ({"logger": "comet"}, "choose one of csv"),
        ({"logger": "wandb"}, "pip install wandb"),
    ],
)
def test_mistakes(train, monkeypatch, options, message):
    monkeypatch.setattr("pytorch_lightning.loggers.wandb._WANDB_AVAILABLE", False)
    with pytest.raises(InputError, match=message):
        train(**options)
