"""What the arms get wrong: by label, by confusion, and case by case."""

from collections import Counter, defaultdict
from itertools import zip_longest
from statistics import fmean
from typing import NamedTuple

from syntaxre.study.analysis.evidence import Evidence
from syntaxre.study.plan.items import Item, Items
from syntaxre.text.annotations import Json

Place = tuple[int, tuple[int, ...]]
Labels = tuple[str, ...]
_CONFUSIONS = 30


class Change(NamedTuple):
    """A place where an arm is right in most seeds and its baseline wrong in most, or the reverse.

    Attributes:
        item: The place, with no label.
        gold: The right labels.
        own: The arm's commonest answer.
        other: The baseline's.
        margin: The arm's share of right seeds, less the baseline's.
    """

    item: Item
    gold: Labels
    own: Labels
    other: Labels
    margin: float


def label_scores(evidence: Evidence, name: str) -> dict[str, dict[str, float]]:
    """Each label's F1, as a mean over seeds, and its number in the gold."""

    def by_class(items: Items) -> Counter[str]:
        return Counter(map(evidence.class_of, items.elements()))

    gold = by_class(evidence.all_gold)
    runs = [(by_class(f & evidence.gold), by_class(f)) for f in evidence.found[name].values()]
    return {
        label: {"f1": fmean(200 * c[label] / (p[label] + size) for c, p in runs), "gold": size}
        for label, size in sorted(gold.items(), key=lambda entry: (-entry[1], entry[0]))
    }


def confusions(evidence: Evidence, name: str) -> Counter[tuple[str | None, str | None]]:
    """How often, over all seeds, a gold label met another prediction. None stands for nothing."""
    counts: Counter[tuple[str | None, str | None]] = Counter()
    for found in evidence.found[name].values():
        missed, wrong = _by_place(evidence.gold - found), _by_place(found - evidence.gold)
        for place in sorted(missed.keys() | wrong.keys()):
            counts.update(zip_longest(missed.get(place, ()), wrong.get(place, ())))
    return counts


def commonest_confusions(evidence: Evidence) -> list[dict[str, Json]]:
    """The study's most frequent confusions, with each arm's mean number in a run."""
    counts = {name: confusions(evidence, name) for name in evidence.arms}
    return [
        {
            "gold": pair[0],
            "predicted": pair[1],
            "arms": {name: own[pair] / len(evidence.runs[name]) for name, own in counts.items()},
        }
        for pair, _ in sum(counts.values(), Counter()).most_common(_CONFUSIONS)
    ]


def changes(evidence: Evidence, name: str, baseline: str) -> list[Change]:
    """What an arm fixed, with a margin above 0, and what it broke."""
    seeds, gold = evidence.shared_seeds(name, baseline), _by_place(evidence.gold)
    sides = [[_by_place(evidence.found[n][seed]) for seed in seeds] for n in (name, baseline)]
    found = []
    for place in sorted(gold.keys() | {place for side in sides for run in side for place in run}):
        right = gold.get(place, ())
        own, other = (Counter(run.get(place, ()) for run in side) for side in sides)
        if min(own[right], other[right]) < len(seeds) / 2 < max(own[right], other[right]):
            answers = (max(side, key=side.__getitem__) for side in (own, other))
            margin = (own[right] - other[right]) / len(seeds)
            found.append(Change(Item(*place, ""), right, next(answers), next(answers), margin))
    return found


def _by_place(items: Items) -> dict[Place, Labels]:
    labels: dict[Place, Labels] = defaultdict(tuple)
    for document, place, label in sorted(items.elements()):
        labels[document, place] += (label,)
    return dict(labels)
