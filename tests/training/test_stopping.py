"""Signals, kills within an epoch, SLURM, and two runs into one folder."""

import os
import signal
import subprocess
import sys

import pytest
import torch
from pytorch_lightning import Callback

import syntaxre
from syntaxre import InputError, InputWarning
from syntaxre.study.run import runner
from syntaxre.study.run.timing import Stopwatch
from tests import support
from tests.support import corpus


class At(Callback):
    """Acts in a step of training. An epoch has five."""

    def __init__(self, step, action):
        self.step, self.action, self.steps = step, action, []

    def on_train_batch_start(self, trainer, *_):
        self.steps.append(trainer.global_step)
        if trainer.global_step == self.step:
            self.action()


def die():
    raise InterruptedError


@pytest.fixture(scope="module")
def weights(backbone_folder):
    def weights(out, *callbacks, **options):
        options |= {"backbone": backbone_folder, "accelerator": "cpu", "callbacks": callbacks}
        options |= {"epochs": 3, "batch_size": 4, "lr": 0.01, "test": corpus(3, seed=1)}
        syntaxre.train("relation", corpus(21), out, model="gcn", **options)
        return (out / "model.safetensors").read_bytes()

    return weights


@pytest.fixture(scope="module")
def unbroken(weights, tmp_path_factory):
    counter = At(None, None)
    found = weights(tmp_path_factory.mktemp("unbroken"), counter)
    assert counter.steps == [*range(15)]
    return found


@pytest.mark.parametrize(
    ("number", "step"), [(signal.SIGTERM, 7), (signal.SIGINT, 0), (signal.SIGTERM, 4), (2, 14)]
)
def test_a_signal_saves_says_how_to_resume_and_loses_no_step(
    weights, unbroken, tmp_path, capsys, number, step
):
    before = signal.getsignal(number)
    with pytest.raises(SystemExit) as stop:
        weights(tmp_path, At(step, lambda: os.kill(os.getpid(), number)))
    assert (stop.value.code, signal.getsignal(number)) == (128 + number, before)
    assert "repeat the command with --resume" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"unfinished run.*--resume"):
        syntaxre.load(tmp_path)
    assert weights(tmp_path, rest := At(None, None), resume=True) == unbroken
    assert rest.steps == [*range(step + 1, 15)]


@pytest.mark.parametrize("workers", [0, 1])
def test_kills_within_epochs_cost_only_the_time_since_a_checkpoint(
    weights, unbroken, tmp_path, workers
):
    options = {"resume": True, "checkpoint_minutes": 0, "num_workers": workers}
    for first, last in [(0, 7), (7, 8), (8, 11)]:
        with pytest.raises(InterruptedError):
            weights(tmp_path, killer := At(last, die), **options)
        assert killer.steps[0] == first
    assert weights(tmp_path, **options) == unbroken


def test_a_signal_in_testing_ends_with_its_status_too(weights, tmp_path):
    class Testing(Callback):
        def on_test_batch_start(self, *_):
            os.kill(os.getpid(), signal.SIGTERM)

    with pytest.raises(SystemExit) as stop:
        weights(tmp_path, Testing())
    assert stop.value.code == 143


def test_a_study_stops_and_goes_on_within_its_run(tmp_path, backbone_folder, monkeypatch, capsys):
    class Signalled(At, Stopwatch):
        def __init__(self):
            super().__init__(1, lambda: os.kill(os.getpid(), signal.SIGTERM))

    options = {"backbone": backbone_folder, "accelerator": "cpu", "epochs": 1, "batch_size": 4}
    options |= {"models": ["plain"], "seeds": 1}
    monkeypatch.setattr(runner, "Stopwatch", Signalled)
    with pytest.raises(SystemExit) as stop:
        syntaxre.compare("ner", corpus(21), tmp_path, **options)
    assert stop.value.code == 143
    assert capsys.readouterr().err.endswith(f"to go on in {tmp_path}, repeat the command\n")
    assert len(syntaxre.compare("ner", corpus(21), tmp_path, **options).results["arms"]) == 1


def test_a_second_run_into_a_folder_is_refused_while_the_first_lives(weights, unbroken, tmp_path):
    def second():
        for flag in ("overwrite", "resume"):
            with pytest.raises(InputError, match="another run is training into it"):
                weights(tmp_path, **{flag: True})

    assert weights(tmp_path, At(6, second)) == unbroken


@pytest.fixture
def slurm(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    job = {"NTASKS": "1", "NNODES": "1", "JOB_NAME": "job", "JOB_ID": "7", "NODELIST": "127.0.0.1"}
    for name, value in (job | dict.fromkeys(["PROCID", "LOCALID", "NODEID"], "0")).items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    return lambda tasks: monkeypatch.setenv("SLURM_NTASKS", str(tasks))


def test_a_requeues_checkpoint_never_becomes_the_model(weights, unbroken, slurm, tmp_path):
    class Requeued(Callback):
        def on_train_epoch_start(self, trainer, task):
            if trainer.current_epoch == 1:  # as Lightning's handler of SIGUSR1 does
                trainer.save_checkpoint(f"{trainer.default_root_dir}/hpc_ckpt_2.ckpt")

    torch.save({"state_dict": support.task().state_dict()}, "hpc_ckpt_1.ckpt")
    assert weights(tmp_path / "out", Requeued()) == unbroken


def test_devices_must_count_the_slurm_jobs_tasks(weights, slurm, tmp_path):
    slurm(4)
    with pytest.raises(InputError, match="give --devices 4 --nodes 1"):
        weights(tmp_path / "out", devices=2)
    with pytest.warns(InputWarning, match="trains alone.*--devices 4"):
        weights(tmp_path / "out")


GROUP = """
import os, sys, syntaxre
from tests.support import corpus
from tests.training.test_stopping import At

stop = At(2, lambda: os.killpg(0, int(sys.argv[1])))
options = {"backbone": sys.argv[2], "accelerator": "cpu", "num_workers": 2, "callbacks": [stop]}
syntaxre.train("ner", corpus(60), sys.argv[3], epochs=2, batch_size=4, **options)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_whole_job_spares_the_workers(tmp_path, backbone_folder, number):
    command = [sys.executable, "-c", GROUP, str(int(number)), backbone_folder, tmp_path]
    done = subprocess.run(command, start_new_session=True, capture_output=True, timeout=200)
    assert done.returncode == 128 + number, done.stderr
    assert torch.load(tmp_path / "last.ckpt")["global_step"] == 3


def test_a_signal_that_is_swallowed_before_training_still_stops_it(weights, tmp_path):
    class Swallowing(Callback):
        def setup(self, *_, **__):
            with pytest.raises(SystemExit):
                signal.raise_signal(signal.SIGTERM)

    with pytest.raises(SystemExit) as stop:
        weights(tmp_path, Swallowing(), counter := At(None, None))
    assert (stop.value.code, counter.steps) == (143, [])
