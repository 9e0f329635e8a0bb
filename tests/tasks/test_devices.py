"""Whole tasks on each device. The CPU runs a few cases of each test, and a GPU all of them."""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
import torch
from pytorch_lightning import Callback
from pytorch_lightning.utilities import move_data_to_device

import syntaxre
from syntaxre import BiaffineParser
from syntaxre.nn import cpu_kernels
from syntaxre.tasks.auxiliary.masked_words import MaskedWords
from tests import support
from tests.release.stored import Interrupt
from tests.support import FAMILIES, MODELS, corpus
from tests.tasks.test_battery import documents

PAIRINGS = [("relation", "agcn+"), ("srl", "late"), ("ner", "joint"), ("parsing", "plain")]
PAIRINGS += [("extraction", "agcn+"), ("facts", "late"), ("span-ner", "joint")]
PRECISIONS = ["32-true", "bf16-mixed", "bf16-true"]


def on_devices(names, cases, cpu):
    """All ``cases`` for a GPU, and those in ``cpu`` for the CPU."""
    on_gpu = [pytest.param("cuda", *case, marks=pytest.mark.gpu) for case in cases]
    return pytest.mark.parametrize(("device", *names), [*(("cpu", *c) for c in cpu), *on_gpu])


def pairings_in(*precisions):
    return [(*pairing, precision) for pairing, precision in product(PAIRINGS, precisions)]


@pytest.fixture
def job(backbone_folder, device):
    rates = {"lr": 5e-3, "new_lr": 5e-3}
    return {"backbone": str(backbone_folder), "accelerator": device, "batch_size": 8, **rates}


def data_for(name, size, seed=0):
    return [*map(support.story, corpus(size, seed))] if name == "facts" else corpus(size, seed)


def train(name, size, out, **options):
    options |= {"spans": True} if name == "span-ner" else {}
    return syntaxre.train(name.removeprefix("span-"), data_for(name, size), out, **options)


def batch_for(task):
    return move_data_to_device(task.collate(task.examples(documents(task.name))), task.device)


def loss_and_gradients(task):
    task.zero_grad()
    loss = task.step_loss(batch_for(task), 0)
    loss.backward()
    return loss, {name: p.grad.clone() for name, p in task.named_parameters() if p.grad is not None}


def assert_close(found, expected):
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3, check_device=False)


@on_devices(
    ["name", "model", "family"],
    product([name for name, _ in PAIRINGS if name != "parsing"], MODELS, FAMILIES),
    cpu=[(name, "agcn+", "bert") for name, _ in PAIRINGS if name != "parsing"],
)
def test_the_general_kernels_give_what_the_cpus_do(device, name, model, family, monkeypatch):
    task = support.task(name, model, family)
    expected = loss_and_gradients(task)
    monkeypatch.setattr(cpu_kernels, "can_run", lambda *_: False)
    assert_close(loss_and_gradients(task.to(device)), expected)


@on_devices(["name", "model", "precision"], pairings_in(*PRECISIONS), cpu=pairings_in(*PRECISIONS))
def test_a_task_takes_a_step_and_is_scored(device, name, model, precision):
    task = support.task(name, model, warmup=0, new_lr=0.1)
    before = [weights.detach().bfloat16() for weights in task.parameters()]
    data = task.data_module(data_for(name, 2), data_for(name, 2, seed=1))
    options = {"accelerator": device, "devices": 1, "num_sanity_val_steps": 0}
    trainer = support.trainer(precision=precision, max_epochs=1, **options)
    trainer.fit(task, data)
    assert trainer.logged_metrics["train_loss"].isfinite()
    assert 0 <= task.reports["val"][task.monitor] <= 100
    assert not all(map(torch.equal, before, (p.bfloat16() for p in task.parameters())))


@on_devices(
    ["name", "model", "precision"],
    pairings_in(*PRECISIONS, "16-mixed"),
    cpu=[("relation", "agcn+", "bf16-true")],
)
def test_a_task_learns_and_its_folder_serves_the_cpu(device, name, model, precision, job, tmp_path):
    class OnTheDevice(Callback):
        def on_train_batch_start(self, trainer, task, *_):
            assert task.device.type == device

    job |= {"model": model, "precision": precision, "callbacks": [OnTheDevice()]}
    job["epochs"] = 24 if name == "facts" else 8
    test = data_for(name, 21, seed=1)
    task = train(name, 120, tmp_path, test=test, **job)
    assert task.reports["test"][task.monitor] > 90
    assert syntaxre.load(tmp_path).evaluate(test)[task.monitor] > 90


@on_devices(["precision"], [("32-true",), (32,)], cpu=[("32-true",), (32,)])
def test_full_precision_reaches_the_threshold_and_the_scores(precision, job, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "syntaxre.tasks.base.default_precision", lambda *_: "bf16-mixed"
    )  # as on a GPU
    dtypes = set()

    class Noting(Callback):
        def on_fit_start(self, trainer, task):
            task.classifier.register_forward_hook(lambda _, __, logits: dtypes.add(logits.dtype))

    job |= {"precision": precision, "threshold": "auto", "epochs": 1, "callbacks": [Noting()]}
    assert "threshold" in train("relation", 20, tmp_path, **job).reports["val"]
    assert dtypes == {torch.float32}


@on_devices(["soft_heads"], [(3,)], cpu=[(3,)])
def test_the_parser_gives_the_cpus_trees(device, soft_heads, job, tmp_path):
    train("parsing", 24, tmp_path, epochs=3, **job)
    options, given = {"soft_heads": soft_heads, "cache": False}, documents("parsing")
    there = BiaffineParser(tmp_path, device=device, **options)
    assert there.task.device.type == device
    alone = [BiaffineParser(tmp_path, device="cpu", **options)([d])[0] for d in given]
    for expected, found in zip(alone, there(given), strict=True):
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
        train(name, 40, out, callbacks=[Interrupt()], **options)
    return out


@pytest.mark.usefixtures("deterministic")
@on_devices(
    ["name", "model", "precision"],
    pairings_in("32-true", "16-mixed"),
    cpu=[("span-ner", "joint", "32-true")],
)
def test_deterministic_algorithms_make_resuming_exact(name, model, precision, job, tmp_path):
    job |= {"model": model, "precision": precision, "epochs": 2}
    folders = tmp_path / "unbroken", interrupted(name, tmp_path / "broken", **job)
    for folder in folders:
        train(name, 40, folder, resume=True, **job)
    assert len({(folder / "model.safetensors").read_bytes() for folder in folders}) == 1


@pytest.mark.usefixtures("deterministic")
@on_devices(["name", "model"], PAIRINGS, cpu=PAIRINGS)
def test_a_step_with_masked_words_is_deterministic(device, name, model):
    task = support.task(name, model, auxiliaries=[MaskedWords(corpus(4))]).to(device)
    results = []
    for _ in range(2):
        torch.manual_seed(0)
        results.append(loss_and_gradients(task))
    torch.testing.assert_close(*results, atol=0, rtol=0)


@on_devices(["name"], [("relation",)], cpu=[("relation",)])
def test_a_checkpoint_goes_on_where_there_is_no_gpu(name, job, tmp_path):
    out = interrupted(name, tmp_path, epochs=2, **job)
    code = f"""
import syntaxre
from tests.support import corpus
job = {job | {"accelerator": "auto"}!r}
syntaxre.train({name!r}, corpus(40), {str(out)!r}, epochs=2, resume=True, **job)
"""
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run([sys.executable, "-c", code], env=hidden, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert ("epoch 1/2" in done.stderr, "epoch 2/2" in done.stderr) == (False, True)


@on_devices(["model"], [("agcn+",), ("late",), ("joint",)], cpu=[("joint",)])
def test_a_compiled_encoder_gives_the_same(device, model):
    torch.compiler.reset()
    task = support.task("relation", model).to(device)
    expected = loss_and_gradients(task)
    task.encoder.compile(fullgraph=True, backend="inductor" if device == "cuda" else "aot_eager")
    assert_close(loss_and_gradients(task), expected)


@pytest.mark.parametrize("device", ["meta", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(("name", "model"), PAIRINGS)
def test_a_step_never_waits_for_the_device(device, name, model):
    """A meta tensor has no values, so any call that would wait for them raises."""
    task = support.task(name, model).to(device).train()
    batch, watch = batch_for(task), torch.cuda.set_sync_debug_mode if device == "cuda" else str
    watch("error")
    try:
        task.step_loss(batch, 0).backward()
    finally:
        watch("default")
    assert any(weights.grad is not None for weights in task.parameters())


@pytest.mark.skipif(torch.__version__ < "2.13", reason="the pretended device does not build")
def test_nor_on_a_device_with_cudas_rules(corpora):
    if not (tools := corpora.parent / "tools").joinpath("pretend_cuda.py").exists():
        pytest.skip("there is no tools/pretend_cuda.py beside SYNTAXRE_DATA")
    command = [sys.executable, "-m", "tests.tasks.pretending", tools]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
