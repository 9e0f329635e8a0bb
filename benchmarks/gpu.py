"""The ``gpu`` tests, then the table for docs/performance.md: ``python -m benchmarks.gpu``.

It needs no network, no corpus and no spaCy: the backbone has BERT-base's shape and random weights.
"""

import argparse
import logging
import random
import subprocess
import sys
import time
import warnings
from tempfile import TemporaryDirectory

import torch
from pytorch_lightning import Callback
from transformers import BertConfig, BertModel

import syntaxre
from syntaxre import Document, Relation, Span
from tests import support

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--device", default="cuda", help="cpu only tries the script")
parser.add_argument("--steps", type=int, default=40)
parser.add_argument("--layers", type=int, default=12)
parser.add_argument("--batch-size", type=int, default=32)
args = parser.parse_args()
on_gpu, warm_up = args.device == "cuda", args.steps // 4
if on_gpu and not torch.cuda.is_available():
    parser.error("found no CUDA device")
tests = [sys.executable, "-m", "pytest", "-q", "-m", "gpu", "-n", "4"]
status = subprocess.run(tests, timeout=360).returncode if on_gpu else 0
warnings.simplefilter("ignore")
logging.disable(logging.INFO)


def clock() -> float:
    if on_gpu:
        torch.cuda.synchronize()
    return time.perf_counter()


def sentence(rng: random.Random) -> Document:
    size = rng.randint(8, 40)
    words = rng.choices(["the", "very", "runs", "owns", "sees", "it"], k=size)
    tree = support.random_heads(size, rng), rng.choices(support.DEPRELS, k=size)
    label = rng.choice(["leads", "no_relation"])
    return Document(words, *tree, [Span(0, 1), Span(5, 7)], [Relation(0, 1, label)])


class Timer(Callback):
    def on_train_batch_end(self, trainer, task, outputs, batch, number) -> None:
        if number == warm_up:
            self.started = clock()
        if number == args.steps - 1:
            self.rate = args.batch_size * (number - warm_up) / (clock() - self.started)


def rates(model: str, precision: str) -> tuple[float, float]:
    """Sentences a second in training, and in prediction."""
    options = {"model": model, "precision": precision, "batch_size": args.batch_size, "epochs": 1}
    options["backbone"] = BertModel(BertConfig(num_hidden_layers=args.layers))
    options |= {"tokenizer": support.tokenizer(), "callbacks": [timer := Timer()], "val": None}
    with TemporaryDirectory() as out:
        task = syntaxre.train("relation", documents, out, accelerator=args.device, **options)
    task.to(args.device).predict_precision = precision
    task.predict(documents[: args.batch_size])
    started = clock()
    task.predict(documents)
    return timer.rate, len(documents) / (clock() - started)


documents = [sentence(random.Random(i)) for i in range(args.steps * args.batch_size)]
device = torch.cuda.get_device_name() if on_gpu else "CPU"
print(f"Sentences a second on {device}, with torch {torch.__version__}\n")
print("| Model | Training, 32-true | bf16-mixed | Prediction, 32-true | bf16-mixed |")
print("|---|---|---|---|---|")
for model in ("plain", "agcn+", "late", "joint"):
    columns = zip(*(rates(model, p) for p in ("32-true", "bf16-mixed")), strict=True)
    print(f"| `{model}` | {' | '.join(f'{r:,.0f}' for c in columns for r in c)} |", flush=True)
sys.exit(status)
