"""Whole tasks on a GPU, against the CPU."""

import os
import subprocess
import sys
from itertools import product

import pytest
import torch
from pytorch_lightning import Callback
from pytorch_lightning.utilities import move_data_to_device

import syntaxre
from syntaxre import BiaffineParser
from tests import support
from tests.release.stored import Interrupt
from tests.support import FAMILIES, MODELS, TASKS, corpus, sentence

pytestmark = pytest.mark.gpu

DOCUMENTS = [sentence(), sentence("Ravi", "owns", padding=9)]
PAIRINGS = [("relation", "agcn+"), ("srl", "late"), ("ner", "joint"), ("parsing", "plain")]


@pytest.fixture
def job(backbone_folder):
    return {"backbone": backbone_folder, "lr": 5e-3, "new_lr": 5e-3, "batch_size": 8}


def logits_and_gradients(task):
    task.zero_grad()
    batch = move_data_to_device(task.collate(DOCUMENTS), task.device)
    logits = task(batch)
    task.loss(logits, batch).backward()
    return logits.detach(), {name: p.grad.clone() for name, p in task.named_parameters()}


def assert_close(found, expected):
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3, check_device=False)


@pytest.mark.parametrize(("name", "model", "family"), list(product(TASKS, MODELS, FAMILIES)))
def test_logits_and_gradients_are_the_cpus(name, model, family):
    task = support.task(name, model, family)
    expected = logits_and_gradients(task)
    assert_close(logits_and_gradients(task.cuda()), expected)


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed", "16-mixed", "bf16-true"])
@pytest.mark.parametrize(("name", "model"), PAIRINGS)
def test_a_task_learns_there_and_its_folder_serves_the_cpu(name, model, precision, job, tmp_path):
    class OnTheGpu(Callback):
        def on_train_batch_start(self, trainer, task, *_):
            assert task.device.type == "cuda"

    options = {"model": model, "precision": precision, "epochs": 8, "callbacks": [OnTheGpu()]}
    test = corpus(21, seed=1)
    task = syntaxre.train(name, corpus(120), tmp_path, test=test, **job | options)
    assert task.reports["test"][task.monitor] > 90
    served = syntaxre.load(tmp_path)
    assert served.evaluate(test)[task.monitor] > 90


def test_the_parser_gives_the_cpus_trees(job, tmp_path):
    syntaxre.train("parsing", corpus(120), tmp_path, epochs=5, **job)
    here, there = (
        BiaffineParser(tmp_path, soft_heads=3, cache=False, device=d) for d in ("cpu", None)
    )
    assert there.task.device.type == "cuda"
    for expected, found in zip(here(DOCUMENTS), there(DOCUMENTS), strict=True):
        assert (found.heads, found.deprels) == (expected.heads, expected.deprels)
        assert_close(*([arcs[0].probability for arcs in d.soft_heads] for d in (found, expected)))


@pytest.fixture
def deterministic(monkeypatch):
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


def interrupted(name, out, **options):
    with pytest.raises(InterruptedError):
        syntaxre.train(name, corpus(40), out, callbacks=[Interrupt()], **options)
    return out


@pytest.mark.usefixtures("deterministic")
@pytest.mark.parametrize("precision", ["32-true", "16-mixed"])
@pytest.mark.parametrize(("name", "model"), PAIRINGS)
def test_deterministic_algorithms_make_resuming_exact(name, model, precision, job, tmp_path):
    job |= {"model": model, "precision": precision, "epochs": 3}
    folders = tmp_path / "unbroken", interrupted(name, tmp_path / "broken", **job)
    for folder in folders:
        syntaxre.train(name, corpus(40), folder, resume=True, **job)
    assert len({(folder / "model.safetensors").read_bytes() for folder in folders}) == 1


def test_a_checkpoint_goes_on_where_there_is_no_gpu(job, tmp_path):
    job |= {"backbone": str(job["backbone"]), "epochs": 2}
    out = interrupted("relation", tmp_path, **job)
    code = f"""
import syntaxre
from tests.support import corpus
syntaxre.train("relation", corpus(40), {str(out)!r}, resume=True, **{job!r})
"""
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run([sys.executable, "-c", code], env=hidden, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert ("epoch 1/2" in done.stderr, "epoch 2/2" in done.stderr) == (False, True)


@pytest.mark.parametrize("model", ["agcn+", "late", "joint"])
def test_a_compiled_encoder_gives_the_same(model):
    torch.compiler.reset()
    task = support.task("relation", model).cuda()
    expected = logits_and_gradients(task)
    task.encoder.compile()
    assert_close(logits_and_gradients(task), expected)


@pytest.mark.parametrize(("name", "model"), PAIRINGS)
def test_only_the_backbone_may_wait_for_the_device(name, model):
    task = support.task(name, model).cuda().train()
    batch = task._apply_batch_transfer_handler(task.collate(DOCUMENTS), task.device, 0)
    backbone = task.encoder.backbone
    backbone.register_forward_pre_hook(lambda *_: torch.cuda.set_sync_debug_mode("default"))
    backbone.register_forward_hook(lambda *_: torch.cuda.set_sync_debug_mode("error"))
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = task.step_loss(batch, 0)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()
