"""Takes steps on a pretend CUDA device, which changes torch for good. Fails on any wait."""

import importlib
import sys
from itertools import product

import torch
from pytorch_lightning.utilities import move_data_to_device

from syntaxre import Treebank, fuse
from syntaxre.tasks.auxiliary.masked_words import MaskedWords
from tests import support
from tests.encoders import test_fuse
from tests.tasks.test_devices import PAIRINGS, PRECISIONS, batch_for

steps = []
for (name, model), precision in product(PAIRINGS, PRECISIONS):
    teachers = [kind(support.corpus(2)) for kind in (Treebank, MaskedWords) if name == "ner"]
    task = support.task(name, model, auxiliaries=teachers)
    steps.append((f"{name} {model}", task, batch_for(task), precision))
for family in ("modernbert", "gpt2"):
    task = support.task("ner", "plain", family)
    steps.append((family, task, batch_for(task), "bf16-mixed"))
for how in test_fuse.HOWS:
    fused = fuse(test_fuse.stock(), test_fuse.layer(), how)
    steps.append((how, fused, test_fuse.batch_of(), "bf16-mixed"))

sys.path.append(sys.argv[1])
pretend = importlib.import_module("pretend_cuda")
for name, model, batch, precision in steps:
    model.train().to(torch.bfloat16 if precision == "bf16-true" else torch.float32)
    with pretend.Device():
        model.to("cuda")
        moved = move_data_to_device(batch, torch.device("cuda"))
        pretend.waits.clear()
        with torch.autocast("cuda", torch.bfloat16, enabled=precision == "bf16-mixed"):
            loss = model(**moved).loss if name in test_fuse.HOWS else model.step_loss(moved, 0)
        loss.backward()
        assert not pretend.waits, (name, precision, pretend.waits)
        assert loss.is_cuda
        assert loss.isfinite(), (name, precision)
        assert pretend.waits  # reading that value was one
