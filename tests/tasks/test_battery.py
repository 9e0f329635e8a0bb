"""The same checks for every task, model and backbone family."""

import os
import subprocess
import sys
from itertools import product

import pytest
import torch
from pytorch_lightning.utilities import move_data_to_device

from tests import support
from tests.support import FAMILIES, MODELS, TASKS, sentence

CASES = list(product(TASKS, MODELS, FAMILIES))
DOCUMENTS = [sentence(), sentence("Ravi", "owns", padding=9)]


@pytest.mark.parametrize(("name", "model", "family"), CASES)
def test_gradients_batching_and_trees(name, model, family):
    task = support.task(name, model, family)
    batch = task.collate(DOCUMENTS)
    together = task(batch)
    task.loss(together, batch).backward()
    idle = [key for key, p in task.named_parameters() if p.grad is None or not p.grad.any()]
    # A bias on the keys shifts all of a query's scores alike, and so has no gradient.
    assert [key for key in idle if not key.endswith(("key.bias", "k_lin.bias"))] == []

    [alone] = task(task.collate(DOCUMENTS[:1]))
    torch.testing.assert_close(alone, together[0][: len(alone)], atol=1e-4, rtol=1e-4)

    [reparsed] = task(task.collate([sentence(heads=[3, 2, None, 2])]))
    assert torch.allclose(alone, reparsed, atol=1e-6) == (model == "plain")


def test_moved_folders_give_the_same_logits_offline_in_a_new_process(tmp_path):
    expected = {}
    for case in CASES:
        task = support.task(*case)
        task.save_pretrained(tmp_path / "saved" / "_".join(case))
        expected["_".join(case)] = task(task.collate(DOCUMENTS)).detach()
    (tmp_path / "saved").rename(tmp_path / "moved")
    code = f"""
import pathlib, sys, torch, syntaxre
from syntaxre import Document, Frame, Relation, Span
tasks = {{p.name: syntaxre.load(p) for p in pathlib.Path("moved").iterdir()}}
torch.save({{name: t(t.collate({DOCUMENTS!r})).detach() for name, t in tasks.items()}}, "logits")
assert "spacy" not in sys.modules
"""
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=offline, check=True)
    torch.testing.assert_close(torch.load(tmp_path / "logits"), expected)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize(("name", "model"), list(product(TASKS, MODELS)))
def test_autocast_stays_finite(name, model, dtype, device):
    task = support.task(name, model).to(device)
    batch = move_data_to_device(task.collate(DOCUMENTS), device)
    with torch.autocast(device, dtype):
        logits = task(batch)
        loss = task.loss(logits, batch)
        assert len(task.decode(logits, batch)) == 2
    loss.backward()
    assert all(parameter.grad.isfinite().all() for parameter in task.parameters())
