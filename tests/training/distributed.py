"""Trains every model under a stock Trainer on two processes, and compares with one process."""

import json
import sys
from itertools import cycle
from pathlib import Path

import torch

from syntaxre import NERDataModule, RelationDataModule, SRLDataModule
from syntaxre.formats import to_dict
from tests import support

DATA = {"relation": RelationDataModule, "srl": SRLDataModule, "ner": NERDataModule}
results = []
# With batches of 4, one process gets no test example, one, or as many batches as the other.
for model, name, size in zip(support.MODELS, cycle(DATA), cycle([1, 5, 9, 16])):
    test = support.corpus(size, seed=1)
    data = DATA[name](support.corpus(19), support.corpus(3), test, batch_size=4)
    task = support.task(name, model, lr=0.01, new_lr=0.01)
    trainer = support.trainer(strategy="ddp", devices=2, max_epochs=2)
    trainer.fit(task, data)
    trainer.test(task, data, verbose=False)
    [records] = trainer.predict(task, data)
    results.append(
        {
            "weights": torch.cat([p.flatten() for p in task.parameters()]).sum().item(),
            "together": [task.reports["test"], records],
            "alone": [task.evaluate(test, batch_size=4), [*map(to_dict, task.predict(test))]],
        }
    )
Path(sys.argv[1], f"{trainer.global_rank}.json").write_text(json.dumps(results))
