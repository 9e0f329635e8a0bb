"""An extraction model's test scores, by the counting rules of the systems that it stands beside.

They differ on symmetric relations. We take either direction, once. PURE wants the annotated
direction. PL-Marker counts such a relation in both directions, and so twice. The last lines
say how well the printed scores are calibrated.
"""

import argparse

import numpy as np

import syntaxre
from syntaxre.prediction.calibration import calibration_error
from syntaxre.scoring.triples import Facts

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("test")
parser.add_argument("--symmetric", nargs="*", default=["COMPARE", "CONJUNCTION"])
args = parser.parse_args()


def both_ways(facts: Facts) -> Facts:
    turned = [(tail, label, head) for head, label, tail in facts.triples if label in args.symmetric]
    return Facts(facts.entities, [*facts.triples, *turned])


model, documents = syntaxre.load(args.model), syntaxre.read(args.test)
predicted = model.predict(documents)
found, gold = ([*map(Facts.of, own)] for own in (predicted, documents))
RULES = {
    "Ours": (args.symmetric, found, gold),
    "PURE's": ((), found, gold),
    "PL-Marker's": ((), [*map(both_ways, found)], [*map(both_ways, gold)]),
}
print("| Rule | Ent | Rel | Rel+ |\n|---|---|---|---|")
for rule, (symmetric, *sides) in RULES.items():
    metric = syntaxre.ExtractionF1(model.labels, model.processor.negative, symmetric=symmetric)
    metric.update(*sides)
    report = metric.report()
    print(f"| {rule} |", *(f"{report[k]:.1f} |" for k in ("entity_f1", "relation_f1", "f1")))

answers = [
    (link.score, triple in both_ways(wanted).triples)
    for document, own, wanted in zip(predicted, found, gold, strict=True)
    for link, triple in zip(document.relations, own.triples, strict=True)
]
scores, right = np.array(answers).T
print(f"Scores lie {calibration_error(scores, right):.1f} points from their precision.")
sure = right[scores >= 0.9]
print(f"{len(sure)} of {len(scores)} score 0.9 or more, and {sure.sum():.0f} of those are right.")
