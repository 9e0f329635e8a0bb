"""The same checks for every task, model and backbone family."""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
import torch
from pytorch_lightning.utilities import move_data_to_device

from syntaxre import GraphCollator
from tests import support
from tests.support import FAMILIES, MODELS, TASKS, sentence

PAIRS = [*product([*TASKS, "aspect", "extraction", "facts"], MODELS), ("parsing", "plain")]
CASES = [(*pair, family) for pair in PAIRS for family in FAMILIES]
CASES += [(name, model, "gpt2") for name in ("ner", "srl") for model in ("agcn+", "late")]


def documents(name, **changes):
    both = [sentence(**changes), sentence("Ravi", "owns", padding=9)]
    if name == "facts":
        return [support.story(both[0]), support.story(*both)]
    return [*map(support.review, both)] if name == "aspect" else both


def first_logits(task, given):
    """Those of the first document. A parser's are the scores of the arcs among its words."""
    logits = task(task.collate(task.examples(given)))
    if task.name == "extraction":
        return torch.cat([logits.spans[0, 0, :4].flatten(), logits.pairs[0]])
    if isinstance(logits, tuple):
        return logits[0].arcs[0, :4, :4]
    return logits[0, :4] if logits.dim() == 3 else logits[0]


@pytest.mark.parametrize(("name", "model", "family"), CASES)
def test_gradients_batching_and_trees(name, model, family):
    task = support.task(name, model, family)
    if name == "parsing":  # its scorer starts at zero, which hides all below it
        for weights in task.scorer.parameters():
            torch.nn.init.normal_(weights, std=0.1)
    batch = task.collate(task.examples(documents(name)))
    together = task(batch)
    task.loss(together, batch).backward()
    idle = [key for key, p in task.named_parameters() if p.grad is None or not p.grad.any()]
    idle = [key for key in idle if not key.startswith(("finder", "sense"))]  # see test_roles
    # A bias on the keys shifts all of a query's scores alike, and so has no gradient.
    assert [key for key in idle if not key.endswith(("key.bias", "k_lin.bias"))] == []

    alone = first_logits(task, documents(name)[:1])
    torch.testing.assert_close(alone, first_logits(task, documents(name)), atol=1e-4, rtol=1e-4)

    reparsed = first_logits(task, documents(name, heads=[3, 2, None, 2])[:1])
    assert torch.allclose(alone, reparsed, atol=1e-6) == (model == "plain")


def test_moved_folders_give_the_same_logits_offline_in_a_new_process(tmp_path):
    expected = {}
    for case in CASES:
        task = support.task(*case)
        task.save_pretrained(tmp_path / "saved" / "_".join(case))
        expected["_".join(case)] = first_logits(task, documents(case[0])).detach()
    (tmp_path / "saved").rename(tmp_path / "moved")
    code = """
import pathlib, sys, torch, syntaxre
from tests.tasks.test_battery import documents, first_logits
logits = {}
for path in pathlib.Path("moved").iterdir():
    name = path.name.partition("_")[0]
    own = "examples.aspect_sentiment:AspectTask" if name == "aspect" else None
    logits[path.name] = first_logits(syntaxre.load(path, task=own), documents(name)).detach()
torch.save(logits, "logits")
assert "spacy" not in sys.modules
"""
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    offline["PYTHONPATH"] = str(Path(__file__).parents[2])
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=offline, check=True)
    torch.testing.assert_close(torch.load(tmp_path / "logits"), expected)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize(("name", "model"), PAIRS)
def test_autocast_stays_finite(name, model, dtype, device):
    task = support.task(name, model).to(device)
    batch = move_data_to_device(task.collate(task.examples(documents(name))), device)
    with torch.autocast(device, dtype):
        logits = task(batch)
        loss = task.loss(logits, batch)
        assert len(task.decode(logits, batch)) == 2
        loss = loss + task.step_loss(batch, 0)
    loss.backward()
    assert all(parameter.grad.isfinite().all() for parameter in task.parameters())


@pytest.mark.parametrize(
    ("model", "family"),
    [
        *product(["agcn+", "late", "joint"], FAMILIES),
        *product(["agcn+", "late"], ["gpt2", "llama"]),
    ],
)
def test_pairs_of_texts(model, family):
    encoder = support.encoder(model, family).eval()
    collator = GraphCollator(encoder.tokenizer, encoder.deprels)
    first, second = sentence(), sentence("Ravi", "owns", padding=3)
    alone = encoder(collator([(first, second)])).words[0]
    padded = encoder(collator([(first, second), (second, second)])).words[0]
    torch.testing.assert_close(padded[:11], alone, atol=1e-4, rtol=1e-4)
    assert (alone.abs().sum(1) > 0).all()
    reparsed = second.replace(heads=[6, 6, 6, 6, 6, 6, None])
    assert not torch.allclose(encoder(collator([(first, reparsed)])).words[0, 4:], alone[4:])
