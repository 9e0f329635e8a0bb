"""A pass a sentence, an entity or a pair: `relation` on SciERC's gold entities, with MiniLM.

All train on every pair. Their epochs differ, as their costs do. A marking with 0 epochs is only
timed, with its new weights untrained.
"""

from tempfile import TemporaryDirectory

from common import MINILM, arguments, clock, show, side_by_side

import syntaxre

args = arguments(__doc__, pair_epochs=3, subject_epochs=4, packed_epochs=8)
train, dev, test = (
    syntaxre.read(args.data / "scierc" / f"{name}.json") for name in ("train", "dev", "test")
)
RULES = {"symmetric": ["COMPARE", "CONJUNCTION"], "type_pairs": "all", "pairs": "all"}
SHARED = {"backbone": MINILM, "lr": 1.5e-4, "new_lr": 1e-3, "threshold": "auto", **RULES}
MARKINGS = {
    "punctuation": {"epochs": args.pair_epochs, "batch_size": 32},
    "subject": {"epochs": args.subject_epochs, "batch_size": 4},
    "packed": {"epochs": args.packed_epochs, "batch_size": 4},
}

models, data = {}, syntaxre.RelationDataModule(train, None)
for marking, options in MARKINGS.items():
    if not options["epochs"]:
        encoder, own = syntaxre.WordEncoder(MINILM), {"entity_types": data.entity_types, **RULES}
        models[marking] = syntaxre.RelationTask(encoder, data.labels, marking=marking, **own).eval()
        continue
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
