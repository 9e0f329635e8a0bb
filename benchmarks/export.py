"""A trained SemEval model against its exports: cold start, throughput on one thread, and F1."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import arguments, semeval, show, side_by_side

import syntaxre

model = Path(sys.argv.pop(1)).absolute()
earlier = os.environ.get("EARLIER")  # a checkout whose cold start to compare with
args = arguments(__doc__, batches=6, rounds=3, scored=2717)
documents, scratch = semeval(args, "test"), TemporaryDirectory()
folder = Path(scratch.name)
task = syntaxre.load(model)
task.predict_precision = "32-true"
models = {
    "torch, 32 bits": task,
    "torch, default precision": syntaxre.load(model),
    "export": syntaxre.export(task, folder / "full"),
    "export, int8": syntaxre.export(task, folder / "int8", int8=True),
}
for name in ("full", "int8"):
    print(f"{name}: {(folder / name / 'model.onnx').stat().st_size / 1e6:.0f} MB")


def first_answer(opened: Path, checkout: str | Path) -> tuple[float, float]:
    """Seconds of wall time and of the processor."""
    command = [sys.executable, "-m", "syntaxre", "predict", opened, folder / "one.jsonl"]
    started, before = time.perf_counter(), os.times()
    environment = {**os.environ, "PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])


syntaxre.write(documents[:1], folder / "one.jsonl")
here = Path(syntaxre.__file__).parents[1]
starts = {"earlier checkout": (model, earlier)} if earlier else {}
starts |= {"model folder": (model, here), "export": (folder / "full", here)}
starts["export, int8"] = folder / "int8", here
rounds = [{k: first_answer(*given) for k, given in starts.items()} for _ in range(args.rounds)]
for column, clock in enumerate(("wall", "processor")):
    medians = {name: statistics.median(row[name][column] for row in rounds) for name in starts}
    show(f"From a cold start to the first answer, {clock} time", medians)

# Batches of like length, from short to long, as a whole file gives them.
ranked = sorted(documents, key=lambda document: len(document.words))
stride = len(ranked) // args.batches
batches = [ranked[start + stride // 2 :][:16] for start in range(0, stride * args.batches, stride)]
works = {name: one.predict for name, one in models.items()}
show("Batches of 16", side_by_side(args, works, batches, args.rounds))
for name in ("torch, 32 bits", "export, int8") if args.scored else ():
    print(f"F1, {name}: {models[name].evaluate(documents[: args.scored])['f1']:.2f}", flush=True)
