"""`extraction` on CoNLL04 with MiniLM, against chains of a tagger and a relation classifier.

The first argument is the Python of flair's own environment, as it needs an older transformers.
The epochs give each chain at least the processor time of `extraction`. All pair only the entity
types that training relates, keep their last epoch, and are counted here and not by the library.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import MINILM, arguments

import syntaxre

flair_python = sys.argv.pop(1)
args = arguments(__doc__, epochs=14, tagger_epochs=8, pair_epochs=2, flair_pair_epochs=2)
train, test = (syntaxre.read(args.data / "conll04" / f"{name}.json") for name in ("train", "test"))
RATES, PAIRS_A_BATCH = {"lr": 1.5e-4, "new_lr": 1e-3}, 16


def facts(document: syntaxre.Document) -> tuple[list, list]:
    spans = [(span.start, span.end, span.label) for span in document.entities]
    return spans, [(spans[r.head], r.label, spans[r.tail]) for r in document.relations]


def report(name: str, seconds: float, found: list) -> None:
    scores = []
    for part in (0, 1):
        ours, gold = (
            {json.dumps([i, fact]) for i, row in enumerate(rows) for fact in row[part]}
            for rows in (found, map(facts, test))
        )
        scores.append(200 * len(ours & gold) / (len(ours) + len(gold)))
    print(f"{name:20}{seconds:6.0f} s   Ent {scores[0]:.1f}   Rel+ {scores[1]:.1f}", flush=True)


def chain(name: str, *stages: tuple[str, dict]) -> None:
    started, models = time.process_time(), []
    shared = {"val": None, "model": "plain", "backbone": MINILM, **RATES}
    for task, options in stages:
        with TemporaryDirectory() as folder:
            models.append(syntaxre.train(task, train, folder, **shared, **options))
    seconds = time.process_time() - started
    documents = [document.replace(entities=(), relations=()) for document in test]
    for model in models:
        documents = model.predict(documents)
    report(name, seconds, [*map(facts, documents)])


even = {"threshold": 0.5}
chain("extraction", ("extraction", {"epochs": args.epochs, "batch_size": 4, **even}))
chain(
    "ner and relation",
    ("ner", {"epochs": args.tagger_epochs, "batch_size": 8}),
    ("relation", {"epochs": args.pair_epochs, "batch_size": PAIRS_A_BATCH, **even}),
)
job = {
    "train": [(d.words, *facts(d)) for d in train],
    "test": [(d.words,) for d in test],
    "backbone": MINILM,
    "tagger": (args.tagger_epochs, 8),
    "classifier": (args.flair_pair_epochs, PAIRS_A_BATCH),
    **RATES,
}
command = [flair_python, Path(__file__).with_name("flair_chain.py")]
output = subprocess.check_output(command, input=json.dumps(job), text=True)
report("flair", *json.loads(output.splitlines()[-1]))
