"""What the scripts of this folder share: CoNLL04, the clock and the score. It needs torch alone.

Each script trains one system on DistilRoBERTa and one thread, and prints its figures as JSON. Run
it with the Python of that system's own environment.
"""

import argparse
import json
import os
import random
import resource
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch

BACKBONE = "distilbert/distilroberta-base"
BF16 = torch.cpu._is_avx512_bf16_supported()  # elsewhere it is emulated, and far slower
Entity = tuple[int, int, str]  # the first word, the word after the last, and the type
Triple = tuple[Entity, str, Entity]


class Sentence(NamedTuple):
    words: list[str]
    entities: list[Entity]
    triples: list[Triple]


Predict = Callable[[list[list[str]]], list[list[Triple]]]


def read(split: str) -> list[Sentence]:
    sentences = []
    for row in json.loads(Path(os.environ["SYNTAXRE_DATA"], f"conll04/{split}.json").read_text()):
        spans = [(e["start"], e["end"], e["type"]) for e in row["entities"]]
        triples = [(spans[r["head"]], r["type"], spans[r["tail"]]) for r in row["relations"]]
        sentences.append(Sentence(row["tokens"], spans, triples))
    return sentences


def f1(predict: Predict, sentences: list[Sentence]) -> float:
    """Rel+, counted here and not by any of the systems."""
    rows = predict([s.words for s in sentences]), [s.triples for s in sentences]
    found, gold = ({(i, triple) for i, row in enumerate(own) for triple in row} for own in rows)
    return round(200 * len(found & gold) / (len(found) + len(gold)), 1)


def measure(train: Callable[[list[Sentence]], Callable[[], dict[str, Predict]]]) -> None:
    """``train`` returns what sets up the ways to predict, which is not timed."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--sentences", type=int, help="train on a sample of this many")
    parser.add_argument("--seed", type=int, default=0)
    args, sentences = parser.parse_args(), read("train")
    if args.sentences:
        sentences = random.Random(0).sample(sentences, args.sentences)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.manual_seed(args.seed)
    random.seed(args.seed)
    started = time.process_time()
    ways = train(sentences)
    figures = vars(args) | {
        "seconds": round(time.process_time() - started),
        "MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 2**10,
    }
    dev, test = read("dev"), read("test")
    for name, predict in ways().items():
        figures[name] = {"dev": f1(predict, dev)}  # which also warms it up
        started = time.process_time()
        figures[name]["test"] = f1(predict, test)
        figures[name]["sentences a second"] = round(len(test) / (time.process_time() - started), 1)
    print(json.dumps(figures))


def in_each_precision(predict: Predict) -> dict[str, Predict]:
    halved = {"bfloat16": torch.autocast("cpu", torch.bfloat16)(predict)} if BF16 else {}
    return {"32 bits": predict} | halved
