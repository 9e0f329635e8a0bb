"""Finding the relations that ChemProt's texts deny (its class CPR:10), by words and by the tree.

With the folder of an extractor as the argument, this also times the status against prediction.
"""

import sys
from collections import Counter

import numpy as np
from common import arguments, show, side_by_side
from denials_by_tree import denied

import syntaxre
from syntaxre.knowledge.status import StatusMarker

folders = [sys.argv.pop(1) for _ in sys.argv[1:2] if not _.startswith("-")]
args, marker = arguments(__doc__, splits=2), StatusMarker()
parser = syntaxre.SpacyParser(cache=False, progress=False)


def counts(gold: list[bool], found: list[bool]) -> list[int]:
    return [sum(g and f for g, f in zip(gold, found, strict=True)), sum(found), sum(gold)]


def figures(rows: np.ndarray) -> tuple[float, float, float]:
    hits, found, gold = rows.sum(0)
    return 100 * hits / found, 100 * hits / gold, 200 * hits / (found + gold)


for split in ["training", "development"][: args.splits]:
    rows = []
    for d in marker(syntaxre.read(args.data / "chemprot" / f"chemprot_{split}_abstracts.tsv.gz")):
        gold = [link.label == "CPR:10" for link in d.relations]
        by_words = [link.status == "negated" for link in d.relations]
        rows.append([counts(gold, by_words), counts(gold, [*denied(d, parser)])])
    words, tree = np.array(rows).swapaxes(0, 1)
    print(f"ChemProt, {split}: {words[:, 2].sum()} denials")
    for name, rule in (("Words", words), ("Tree", tree)):
        print("  {:8}precision {:.1f}  recall {:.1f}  F1 {:.1f}".format(name, *figures(rule)))
    draws = np.random.default_rng(0).integers(len(rows), size=(2000, len(rows)))
    leads = [figures(tree[draw])[2] - figures(words[draw])[2] for draw in draws]
    low, high = np.percentile(leads, [2.5, 97.5])
    print(f"  The tree leads by {low:.1f} to {high:.1f}, in 95% of resampled sets of abstracts")

news = syntaxre.read(args.data / "conll04" / "test.json")
print("CoNLL04's test gold:", dict(Counter(r.status for d in marker(news) for r in d.relations)))
for folder in folders:
    model, texts = syntaxre.load(folder), [" ".join(document.words) for document in news]
    works = {
        "predict": model.predict,
        "predict, with the status": lambda texts, model=model: [*marker(model.stream(texts))],
    }
    show(f"{len(texts)} sentences", side_by_side(args, works, [texts], rounds=3))
