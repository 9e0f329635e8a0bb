"""Trains on two processes under FSDP and under DDP, and writes what each gives."""

import json
import sys
from pathlib import Path

import pytest
import torch
from pytorch_lightning.strategies import FSDPStrategy
from torch.distributed.fsdp import FullyShardedDataParallel

import syntaxre
from tests import support


class OnTheCpu(FSDPStrategy):
    """Lightning asks for a GPU, though torch does not."""

    def _setup_model(self, model):
        return FullyShardedDataParallel(model, device_id=self.root_device, **self.kwargs)


def fitted(strategy):
    task = support.task("extraction", "joint", lr=0.02, new_lr=0.02, keep_best=True)
    task.chooses_threshold = True
    data = syntaxre.ExtractionDataModule(support.corpus(16), TEST, TEST, batch_size=4)
    trainer = support.trainer(strategy=strategy, devices=2, max_epochs=3)
    trainer.fit(task, data)
    return task, data, trainer


TEST, out, results = support.corpus(3, seed=1), Path(sys.argv[1]), {}
for name, strategy in (("fsdp", OnTheCpu()), ("ddp", "ddp")):
    task, data, trainer = fitted(strategy)
    task.save_pretrained(out / name)
    results[name] = [task.reports["val"], task.evaluate(TEST), task.decision_threshold]
    trainer.strategy.barrier()
    task = syntaxre.load(out / name)  # Lightning cannot shard a module a second time
    trainer.test(task, data, verbose=False)
    results[name].append(task.reports["test"])
with pytest.raises(syntaxre.InputError, match="auto_wrap_policy"):
    fitted(OnTheCpu(auto_wrap_policy={torch.nn.Embedding}))
(out / f"{trainer.global_rank}.json").write_text(json.dumps(results))
