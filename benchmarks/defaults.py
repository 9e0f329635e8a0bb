"""The default command against hand-set runs: F1 on data that neither has chosen anything by.

``--run CORPUS:SIZE:BACKBONE[:NAME=VALUE...]`` trains one model and stores its score in
defaults.json; size 0 is the whole corpus. The table is of all that is stored. Samples are scored on
dev data, on which the rule was fitted, and whole corpora on test data. ``roles`` needs ``--ewt``,
the folder that examples/propbank_ewt.py writes.
"""

import argparse
import json
import os
import random
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import yaml
from filelock import FileLock

import syntaxre

BACKBONES = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "distilroberta": "distilbert/distilroberta-base",
    "roberta": "FacebookAI/roberta-base",
    "modernbert": "answerdotai/ModernBERT-base",
}
TASKS = {"conll04": "extraction", "scierc": "extraction", "semeval": "relation", "roles": "srl"}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, default=os.environ.get("SYNTAXRE_DATA"))
parser.add_argument("--ewt", type=Path, default="ewt")
parser.add_argument("--results", type=Path, default=Path(__file__).with_suffix(".json"))
parser.add_argument("--keep", type=Path, help="a folder to keep the models in")
parser.add_argument("--run", action="append", default=[])
args = parser.parse_args()


def splits(corpus: str) -> list[list[syntaxre.Document]]:
    if corpus == "semeval":
        files = (args.data / corpus / name for name in ("TRAIN_FILE.TXT", "TEST_FILE_FULL.TXT"))
        train, test = map(syntaxre.read, files)
        return [train, train[::10], test]
    if corpus == "roles":
        read = (syntaxre.read(args.ewt / f"{name}.jsonl") for name in ("train", "dev", "test"))
        train, dev, test = ([d for d in split if d.frames] for split in read)
        return [train, dev[::3], test]
    return [syntaxre.read(args.data / corpus / f"{name}.json") for name in ("train", "dev", "test")]


def sample(corpus: str, train: list[syntaxre.Document], size: int) -> list[syntaxre.Document]:
    """Whole documents, until there are that many predicates or sentences."""
    if corpus == "semeval":
        train = [document for number, document in enumerate(train) if number % 10]  # without dev
    chosen, count = [], 0
    for document in random.Random(0).sample(train, len(train)):
        if count >= size:
            break
        chosen.append(document)
        count += {"roles": len(document.frames), "semeval": 1}.get(corpus, len(document.sentences))
    return chosen


def confident(model: Any, gold: list[syntaxre.Document]) -> dict[str, float]:
    """How many triples score 0.9 or more, and the percentage of those that are right."""

    def triples(d: syntaxre.Document) -> dict[tuple, float]:
        ends = [(span.start, span.end, span.label) for span in d.entities]
        return {(ends[r.head], r.label, ends[r.tail]): r.score for r in d.relations}

    right = [
        triple in triples(wanted)
        for wanted, found in zip(gold, model.predict(gold), strict=True)
        for triple, score in triples(found).items()
        if score >= 0.9
    ]
    return {"confident": len(right), "right": round(100 * float(np.mean(right or [0])), 1)}


def run(name: str) -> dict[str, Any]:
    corpus, size, backbone, *flags = name.split(":")
    pairs = (flag.split("=") for flag in flags)
    options = {k: float(v) if "lr" in k else yaml.safe_load(v) for k, v in pairs}
    train, dev, test = splits(corpus)
    train, gold = (sample(corpus, train, int(size)), dev) if int(size) else (train, test)
    started = time.process_time()
    with TemporaryDirectory() as scratch:
        out = Path(args.keep or scratch, name.replace(":", "-"))
        model = syntaxre.train(TASKS[corpus], train, out, backbone=BACKBONES[backbone], **options)
    row = {"minutes": round((time.process_time() - started) / 60, 1)}
    row["f1"] = round(model.evaluate(gold)["f1"], 1)
    return row | (confident(model, gold) if TASKS[corpus] == "extraction" else {})


torch.set_num_threads(1)
warnings.simplefilter("ignore")
for name in args.run:
    row = run(name)
    with FileLock(f"{args.results}.lock"):
        stored = json.loads(args.results.read_text()) if args.results.exists() else {}
        args.results.write_text(json.dumps(stored | {name: row}, indent=1, sort_keys=True) + "\n")

stored = json.loads(args.results.read_text())
print("| Corpus | Size | Backbone | Default | Best by hand | Of runs | Its settings |")
print("|---|---|---|---|---|---|---|")
for name, row in stored.items():
    if name.count(":") == 2:
        rivals = {
            k[len(name) + 1 :]: v["f1"] for k, v in stored.items() if k.startswith(f"{name}:")
        }
        best = max(rivals, key=rivals.__getitem__, default="")
        cells = (
            *name.split(":"),
            row["f1"],
            rivals.get(best, ""),
            len(rivals),
            best.replace(":", " "),
        )
        print(f"| {' | '.join(map(str, cells))} |")
