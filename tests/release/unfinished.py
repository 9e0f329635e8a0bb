"""Runs and a study that were cut off after their first epoch.

``python -m tests.release.unfinished FOLDER`` writes the samples of a release, and what it
made of them when it went on. Nothing in them has dropout, so that every machine goes on alike.
"""

import json
import shutil
from contextlib import chdir, suppress
from pathlib import Path
from unittest.mock import patch

from pytorch_lightning import Callback

import syntaxre
from syntaxre import SoftHead
from tests.release.stored import Interrupt, in_new_folder, outputs, tidy
from tests.support import corpus, save_backbone

SHARED = {"backbone": "backbone", "accelerator": "cpu", "epochs": 2, "batch_size": 8, "dropout": 0}
SHARED |= {"lr": 0.002, "new_lr": 0.002}
RUNS = {
    "relation-gcn": {"marking": "mask", "pairs": "all", "type_pairs": "seen", "limit": 20},
    "ner-agcn+": {"crf": False, "val": None},
    "srl-late": {"num_layers": 1, "layer_dropout": 0},
}


def run(name, **options):
    task, model = name.split("-")
    return syntaxre.train(task, "train.jsonl", name, model=model, **SHARED, **RUNS[name], **options)


def study():
    options = {"models": ["gcn"], "seeds": 1, "test_parsers": ["damaged:60"]}
    return syntaxre.compare("srl", "train.jsonl", "study", **options, **SHARED)


def _with_every_field(document):
    soft = [[SoftHead(*arc, 1.0)] for arc in zip(document.heads, document.deprels, strict=True)]
    pos = ["X"] * len(document.words)
    text = " ".join(document.words)
    return document.replace(text=text, pos=pos, soft_heads=soft, sentence_starts=[0])


def _interrupt_second_run(callback, trainer, pl_module):
    if pl_module.encoder.needs_trees and trainer.current_epoch:
        raise InterruptedError


def write():
    save_backbone("backbone", hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    documents = corpus(30)
    syntaxre.write([*map(_with_every_field, documents[:10]), *documents[10:]], "train.jsonl")
    syntaxre.write(corpus(3, seed=1), "test.jsonl")
    for name in RUNS:
        with suppress(InterruptedError):
            run(name, callbacks=[Interrupt()])
    with (
        patch.object(Callback, "on_validation_epoch_start", _interrupt_second_run),
        suppress(InterruptedError),
    ):
        study()
    tidy()

    with chdir(shutil.copytree(".", "finished", ignore=shutil.ignore_patterns("finished"))):
        expected = {name: outputs(run(name, resume=True))["words"] for name in RUNS}
    shutil.rmtree("finished")
    Path("expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    in_new_folder(write)
