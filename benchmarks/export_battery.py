"""Every task and model against its export. Run it as ``python -m benchmarks.export_battery``.

The backbone families take turns; with ``--all``, each case meets every one. Name tasks to run only
those.
"""

import sys
import warnings
from itertools import cycle, product
from tempfile import TemporaryDirectory

import torch

import syntaxre
from syntaxre.formats import to_dict
from tests import support
from tests.tasks.test_battery import PAIRS


def leaves(value):
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


warnings.simplefilter("ignore")
named = {*sys.argv[1:]} - {"--all"} or {name for name, _ in PAIRS} - {"aspect"}
pairs = [pair for pair in PAIRS if pair[0] in named]
pairing = product if "--all" in sys.argv else lambda a, b: zip(a, cycle(b))
for (name, model), family in pairing(pairs, support.FAMILIES):
    task = support.task(name, model, family)
    for weights in task.parameters():  # a CRF and a parser start at zero
        weights.data += torch.randn_like(weights) / 10
    long = [support.sentence(padding=150)] * (name != "extraction")  # too many pairs
    documents = [*support.corpus(20), *long]
    if name == "extraction":  # or it may find no entity
        task.spans.classifier.bias.data[0] = 0.3
    with TemporaryDirectory() as folder:
        both = task, syntaxre.export(task, folder)
        columns = [[*leaves([*map(to_dict, one.predict(documents))])] for one in both]
    rows = [*zip(*columns, strict=True)]
    gap = max((abs(a - b) for a, b in rows if isinstance(a, float)), default=0)
    other = sum(a != b for a, b in rows if not isinstance(a, float))
    print(f"{name:11}{model:7}{family:13}{other} other labels, scores within {gap:.0e}", flush=True)
