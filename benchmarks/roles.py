"""Role models from bare words on EWT's test set, two baselines, and the speed on raw text.

The first argument is the folder that examples/propbank_ewt.py writes, and the others are models.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

from common import arguments, show, side_by_side

import syntaxre

ewt, *folders = (sys.argv.pop(1) for own in sys.argv[1:] if Path(own).is_dir())
args = arguments(__doc__, texts=2000)
train, test = (syntaxre.read(Path(ewt, f"{name}.jsonl")) for name in ("train", "test"))


def lemma(sense: str) -> str:
    return sense.rpartition(".")[0].partition("_")[0]


senses = defaultdict(Counter)
for frame in (frame for document in train for frame in document.frames):
    senses[lemma(frame.sense)][frame.sense] += 1
usual = {name: own.most_common(1)[0][0] for name, own in senses.items()}
gold = [frame.sense for document in test for frame in document.frames]
right = sum(sense == usual.get(lemma(sense), f"{lemma(sense)}.01") for sense in gold)
print(f"The most frequent sense of the gold lemma: {100 * right / len(gold):.1f}")

# Without their gold parts of speech, which a model that does not find predicates would take.
bare = [d.replace(heads=None, deprels=None, pos=None) for d in test]
models = {Path(folder).name: syntaxre.load(folder) for folder in folders}
for name, model in models.items():
    found = model.predict(bare, find_predicates=False) if model.processor.lexicon else []
    pairs = (
        zip(a.frames, b.frames, strict=True) for a, b in zip(test, found, strict=False) if a.frames
    )
    right = sum(a.sense == b.sense for own in pairs for a, b in own)
    f1, accuracy = model.evaluate(bare)["f1"], 100 * right / len(gold)
    print(f"{name}, gold predicates: f1 {f1:.1f}  sense_accuracy {accuracy:.1f}")
    report = model.evaluate(bare, find_predicates=True)
    print(f"{name}, bare words:", *(f"{k} {v:.1f} " for k, v in report.items() if type(v) is float))

texts = [document.text for document in test[:: len(test) // args.texts]]
parser = syntaxre.SpacyParser(cache=False)
for model in models.values():
    model.parser = parser
works = {name: model.predict for name, model in models.items()}
show(f"{len(texts)} raw sentences", side_by_side(args, works, [texts[::2], texts[1::2]]))
