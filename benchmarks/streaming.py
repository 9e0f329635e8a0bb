"""CPU time and peak memory of ``convert`` and ``predict`` as the input grows tenfold."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import syntaxre

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", help="a relation model's folder")
parser.add_argument("--data", type=Path, default=os.environ.get("SYNTAXRE_DATA"))
parser.add_argument("--device", default="cpu")
parser.add_argument("--convert", type=int, default=10_000, help="sentences in the smaller input")
parser.add_argument("--predict", type=int, default=1_000, help="sentences in the smaller input")
args = parser.parse_args()
corpus = args.data / "semeval"
documents = syntaxre.read([corpus / "TRAIN_FILE.TXT", corpus / "TEST_FILE_FULL.TXT"])


def measure(command: list[str], sentences: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "input.jsonl")
        with path.open("w") as file:
            for d in islice(cycle(documents), sentences):
                spans = [
                    dict(zip(("start", "end"), d.char_span(e), strict=True)) for e in d.entities
                ]
                record = {"text": d.text, "entities": spans, "relations": [{"head": 0, "tail": 1}]}
                print(json.dumps(record), file=file)
        # A child's peak starts from its parent's size, so a small process stands between.
        watch = (
            "import resource, subprocess, sys; "
            "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
            "use = resource.getrusage(resource.RUSAGE_CHILDREN); "
            "print(f'{use.ru_utime + use.ru_stime:8.1f} s{use.ru_maxrss / 1024:8.0f} MB')"
        )
        job = [sys.executable, "-c", watch, sys.executable, "-m", "syntaxre", *command, str(path)]
        return subprocess.check_output(job, text=True, env={"OMP_NUM_THREADS": "1", **os.environ})


for command in (["convert"], ["predict", args.model, "--device", args.device]):
    smaller = getattr(args, command[0])
    for sentences in (1, smaller, 10 * smaller):
        print(
            f"{command[0]:8}{sentences:8,} sentences{measure(command, sentences)}",
            end="",
            flush=True,
        )
