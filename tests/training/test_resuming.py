import errno
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import syntaxre
from syntaxre import InputError
from syntaxre.training import resuming
from tests.support import corpus


@pytest.fixture(scope="module")
def job(tmp_path_factory, backbone_folder):
    path = tmp_path_factory.mktemp("data") / "data.jsonl"
    syntaxre.write(corpus(40), path)
    options = {"train": path, "backbone": str(backbone_folder), "accelerator": "cpu"}
    return {**options, "epochs": 3, "batch_size": 8, "lr": 0.01, "seed": 3, "model": "late"}


def weights(job, out, **changes):
    syntaxre.train("relation", out=out, **job | changes)
    return (out / "model.safetensors").read_bytes()


def kill(job, out, at_save):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in job.items()]
    script = Path(__file__).with_name("interrupted.py")
    command = [sys.executable, script, str(at_save), "train", "relation", "--out", out, *flags]
    assert subprocess.run(command).returncode == -9
    return out


@pytest.fixture(scope="module")
def unbroken(job, tmp_path_factory):
    return weights(job, tmp_path_factory.mktemp("unbroken"))


@pytest.fixture(scope="module")
def killed_in_epoch_two(job, tmp_path_factory):
    return kill(job, tmp_path_factory.mktemp("killed"), at_save=2)


@pytest.fixture
def killed(killed_in_epoch_two, tmp_path):
    return shutil.copytree(killed_in_epoch_two, tmp_path / "out")


def test_the_seed_decides_the_model(job, unbroken, tmp_path):
    assert weights(job, tmp_path / "same") == unbroken
    assert weights(job, tmp_path / "other", seed=4) != unbroken


@pytest.mark.parametrize("workers", [0, 1])
def test_a_kill_during_a_checkpoint_costs_one_epoch(job, unbroken, killed, workers, capsys):
    assert weights(job, killed, resume=True, num_workers=workers) == unbroken
    assert "epoch 1/" not in capsys.readouterr().err
    files = {"README.md", "curve.svg", "model.safetensors", "syntaxre.json", "tokenizer.json"}
    assert {path.name for path in killed.iterdir()} == files


def test_a_kill_during_the_last_save_costs_no_training(job, unbroken, tmp_path, capsys):
    assert weights(job, kill(job, tmp_path, at_save=4), resume=True) == unbroken
    assert "loss" not in capsys.readouterr().err


def test_an_unfinished_run_is_neither_overwritten_nor_changed_unasked(job, killed):
    with pytest.raises(InputError, match="unfinished run"):
        weights(job, killed)
    with pytest.raises(InputError, match=r"lr=0\.01"):
        weights(job, killed, resume=True, lr=0.02)
    with pytest.raises(InputError, match="started on other data"):
        weights(job, killed, resume=True, train=corpus(41))


def test_a_truncated_checkpoint_is_named(job, killed):
    (killed / "last.ckpt").write_bytes((killed / "last.ckpt").read_bytes()[:-99])
    with pytest.raises(InputError, match=r"last\.ckpt: is cut short"):
        weights(job, killed, resume=True)


def test_a_full_disk_is_found_first_or_spares_the_checkpoint(job, killed, monkeypatch):
    def fill_up(content, path):
        Path(path).write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = (killed / "last.ckpt").read_bytes()
    monkeypatch.setattr(torch, "save", fill_up)
    with pytest.raises(InputError, match="No space left"):
        weights(job, killed, resume=True)
    assert (killed / "last.ckpt").read_bytes() == before

    usage = shutil.disk_usage(killed)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(InputError, match="are free"):
        weights(job, killed, resume=True)


def test_a_run_keeps_the_defaults_that_it_began_with(job, unbroken, killed, monkeypatch):
    monkeypatch.setitem(syntaxre.Task.__init__.__wrapped__.__kwdefaults__, "warmup", 0.5)
    monkeypatch.setitem(
        syntaxre.RelationTask.__init__.__wrapped__.__kwdefaults__, "marking", "markers"
    )
    monkeypatch.setitem(syntaxre.SyntaxGNN.__init__.__kwdefaults__, "num_layers", 1)
    assert weights(job, killed, resume=True) == unbroken
    assert weights(job, killed, overwrite=True) != unbroken


@pytest.mark.parametrize(("minutes", "saved"), [(30, [2]), (1e-9, [0, 1, 2])])
def test_a_large_model_is_not_saved_after_every_short_epoch(
    job, tmp_path, monkeypatch, minutes, saved
):
    monkeypatch.setattr(resuming, "_WEIGHTS_A_SECOND", 1)
    epochs = []
    monkeypatch.setattr(
        resuming.SafeCheckpointIO, "save_checkpoint", lambda _, own, *__, **___: epochs.append(own)
    )
    weights(job, tmp_path, checkpoint_minutes=minutes, batch_size=40)
    assert [checkpoint["epoch"] for checkpoint in epochs] == saved
