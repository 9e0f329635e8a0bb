"""Fits with each way of averaging and keeping weights, and scores the folders that result."""

import json
import sys
from itertools import product
from pathlib import Path

import torch
from pytorch_lightning import Callback
from pytorch_lightning.callbacks import EMAWeightAveraging, StochasticWeightAveraging

import syntaxre
from tests import support

AVERAGERS = {
    "none": Callback,
    "ema": lambda: EMAWeightAveraging(decay=0.9),
    "swa": lambda: StochasticWeightAveraging(0.02, swa_epoch_start=2, annealing_epochs=1),
}


class Spoil(Callback):
    """Makes the last epoch a bad one, so that it matters which weights are kept."""

    def __init__(self):
        self.scores = []

    def on_validation_end(self, trainer, task):
        self.scores.append(task.reports["val"]["f1"])

    def on_train_batch_start(self, trainer, task, batch, batch_idx):
        if trainer.current_epoch == 3:
            task.classifier.bias.data[task.labels.index("no_relation")] = 99


def outcomes(folder, **options):
    """For each case: the card's F1, the folder's, and that of each validation."""
    found, val = {}, support.corpus(31, seed=1)
    for (name, averager), keep_best in product(AVERAGERS.items(), (True, False)):
        torch.manual_seed(0)
        rates = {"lr": 0.01, "new_lr": 0.01, "keep_best": keep_best, "threshold": 0.5}
        task = support.task("relation", "plain", **rates)
        callbacks = [averager(), spoiler := Spoil()]
        trainer = support.trainer(
            max_epochs=4, num_sanity_val_steps=0, callbacks=callbacks, **options
        )
        trainer.fit(task, syntaxre.RelationDataModule(support.corpus(32), val, batch_size=4))
        task.save_pretrained(path := Path(folder, f"{name}-{keep_best}"))
        if trainer.is_global_zero:
            saved = syntaxre.load(path)
            found[path.name] = [
                saved.reports["val"]["f1"],
                saved.evaluate(val)["f1"],
                spoiler.scores,
            ]
    return found


if __name__ == "__main__" and (found := outcomes(sys.argv[1], strategy="ddp", devices=2)):
    Path(sys.argv[1], "found.json").write_text(json.dumps(found))
