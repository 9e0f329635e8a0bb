"""Packed markers against a pass a pair: `relation` on SciERC's gold entities, with MiniLM.

Both train on every pair. Their epochs differ, as one of a pass a pair takes several times as long.
"""

from tempfile import TemporaryDirectory

from common import MINILM, arguments, clock, show, side_by_side

import syntaxre

args = arguments(__doc__, packed_epochs=8, pair_epochs=3)
train, dev, test = (
    syntaxre.read(args.data / "scierc" / f"{name}.json") for name in ("train", "dev", "test")
)
SHARED = {"model": "plain", "backbone": MINILM, "symmetric": ["COMPARE", "CONJUNCTION"]}
SHARED |= {"lr": 1.5e-4, "new_lr": 1e-3, "threshold": "auto", "type_pairs": "all"}
MARKINGS = {
    "packed": {"epochs": args.packed_epochs, "batch_size": 4},
    "punctuation": {"epochs": args.pair_epochs, "batch_size": 32},
}

models = {}
for marking, options in MARKINGS.items():
    started = clock(args)
    with TemporaryDirectory() as out:
        models[marking] = task = syntaxre.train(
            "relation", train, out, val=dev, test=test, marking=marking, **SHARED, **options
        )
    scores = "  ".join(f"{split} {report['f1']:.1f}" for split, report in task.reports.items())
    print(f"{marking:12}{clock(args) - started:6.0f} s  {scores}", flush=True)

bare = [document.replace(relations=()) for document in test]
quarters = [bare[i::4] for i in range(4)]
works = {marking: task.predict for marking, task in models.items()}
show("Predicting on the test set", side_by_side(args, works, quarters))
