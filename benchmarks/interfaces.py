"""Processor seconds from raw text, for each model folder given: in Python, by the command, and
from an int8 export. The text is one sentence of CoNLL04, and then 5,000.
"""

import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from common import arguments, running_text

import syntaxre

folders = [sys.argv.pop(1) for _ in sys.argv[1:] if Path(_).is_dir()]
args = arguments(__doc__, sentences=5000)
documents = syntaxre.read(args.data / "conll04/train.json")


def line(document: syntaxre.Document, marked: bool) -> str:
    words = [*document.words]
    for number, span in enumerate(document.entities[:2] if marked else (), 1):
        words[span.start] = f"<e{number}>{words[span.start]}"
        words[span.end - 1] += f"</e{number}>"
    return running_text(words)


def in_python(model, texts: list[str]) -> float:
    model.predict(texts[0])
    started = time.process_time()
    model.predict(texts)
    return time.process_time() - started


def by_command(folder: str, texts: list[str]) -> float:
    command, before = [sys.executable, "-m", "syntaxre", "predict", folder], os.times()
    subprocess.run(command, input="\n".join(texts), text=True, check=True, capture_output=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


print("| Task | Sentences | `predict` | The command | The command on an int8 export |")
for folder in folders:
    with TemporaryDirectory() as served:
        syntaxre.export(model := syntaxre.load(folder), served, int8=True)
        lines = cycle(line(document, model.processor.reads_entities) for document in documents)
        for count in (1, args.sentences):
            texts = [*islice(lines, count)]
            seconds = in_python(model, texts), by_command(folder, texts), by_command(served, texts)
            print(f"| {model.name} | {count} |", *(f"{own:.2f} |" for own in seconds), flush=True)
