"""Where syntax helps: the papers' analyses by distance, path length and parse accuracy."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from statistics import StatisticsError, correlation, fmean

from syntaxre.study.analysis.evidence import Evidence, Part
from syntaxre.study.analysis.statistics import interval
from syntaxre.study.plan.arms import Arm
from syntaxre.study.plan.items import Item, Items
from syntaxre.text.annotations import Json
from syntaxre.text.pairs import sentence_index
from syntaxre.text.trees import shortest_path, span_head

_LEAST_ITEMS = 30
# The largest value in each bin but the last.
_DISTANCES, _PATHS, _LENGTHS, _ATTACHMENT = (1, 4, 9, 14), (1, 2, 3, 4), (1, 2, 3), (59, 79, 89, 99)


def by_extent(evidence: Evidence) -> dict[str, Json]:
    """F1, and the lead over the baseline, by how far an item reaches in the text and the tree."""

    def length(item: Item) -> int:
        return item.place[1] - item.place[0]

    def distance(item: Item) -> int:
        first, second = evidence.spans(item)[:2]
        return max(second.start - first.end, first.start - second.end, 0)

    def path(item: Item) -> int:
        heads = evidence.documents[item.document].heads or ()
        ends = (span_head(heads, span) for span in evidence.spans(item)[:2])
        return len(shortest_path(heads, *ends)) - 1

    if not (ends := evidence.field.ends):
        return {"length": _breakdown(evidence, "Words in the entity", length, _LENGTHS, 1)}
    return {
        "distance": _breakdown(evidence, f"Words between {ends}", distance, _DISTANCES, 0),
        "path": _breakdown(evidence, f"Arcs between {ends}", path, _PATHS, 0),
    }


def by_attachment(evidence: Evidence) -> dict[str, Json]:
    """For arms on other trees than the study's: the lead by each sentence's attachment score."""
    return {
        arm.name: _lead_by_attachment(evidence, arm, arm.baseline)
        for arm in evidence.arms.values()
        if arm.tree_source
        and arm.has_syntax
        and arm.baseline
        and evidence.shared_seeds(arm.name, arm.baseline)
    }


def _breakdown(
    evidence: Evidence, title: str, measure: Callable[[Item], int], edges: Sequence[int], least: int
) -> dict[str, Json]:
    measure = cache(measure)
    values = sorted(map(measure, evidence.gold.elements()))
    if len(values) >= _LEAST_ITEMS:  # a thin tail would fill the plot with its interval
        edges = [edge for edge in edges if edge < values[-_LEAST_ITEMS]]
    edges = _with_gold(edges, values)
    sizes = Counter(bisect_left(edges, value) for value in values)
    bins = []
    for number in sorted(sizes):
        part = _in_bin(lambda item, _: bisect_left(edges, measure(item)), number)
        f1, lead = {}, {}
        for name, arm in evidence.arms.items():
            f1[name] = interval(evidence.scores(name, [*evidence.runs[name]], part))._asdict()
            if arm.baseline and evidence.shared_seeds(name, arm.baseline):
                lead[name] = interval(evidence.lead(name, arm.baseline, part))._asdict()
        name = _bin_name(edges, number, least)
        bins.append({"name": name, "gold": sizes[number], "f1": f1, "lead": lead})
    return {"title": title, "bins": bins}


def _lead_by_attachment(evidence: Evidence, arm: Arm, baseline: str) -> dict[str, Json]:
    documents, seeds = evidence.documents, evidence.shared_seeds(arm.name, baseline)
    firsts = [0, *accumulate(len(document.sentences) for document in documents)]
    sizes = [s.end - s.start for document in documents for s in document.sentences]
    uas = {
        seed: [100 * n / size for n, size in zip(run["attached"], sizes, strict=True)]
        for seed, run in evidence.runs[arm.name].items()
    }

    @cache
    def sentence_of(item: Item) -> int:
        word = evidence.spans(item)[0].start
        return firsts[item.document] + sentence_index(documents[item.document], word)

    def score_of(item: Item, seed: int) -> int:
        return int(uas[seed][sentence_of(item)])

    edges = _with_gold(_ATTACHMENT, [score_of(item, s) for s in seeds for item in evidence.gold])

    def bin_of(item: Item, seed: int) -> int:
        return bisect_left(edges, score_of(item, seed))

    def sentence_f1(found: Items) -> list[float]:
        correct, total = (
            Counter(map(sentence_of, items.elements()))
            for items in (found & evidence.gold, found + evidence.gold)
        )
        return [200 * correct[i] / total[i] for i in scored]

    scored = sorted({*map(sentence_of, evidence.gold)})
    gains = [
        [own - other for own, other in zip(*map(sentence_f1, runs), strict=True)]
        for runs in ((evidence.found[arm.name][s], evidence.found[baseline][s]) for s in seeds)
    ]
    try:
        accuracy = [fmean(uas[seed][i] for seed in seeds) for i in scored]
        pearson = correlation(accuracy, [*map(fmean, zip(*gains, strict=True))])
    except StatisticsError:  # one sentence, or all alike
        pearson = None
    counts = Counter(bin_of(item, seed) for seed in seeds for item in evidence.gold.elements())
    bins = [
        {
            "name": _bin_name([*edges, 100], number, 0),
            "gold": round(counts[number] / len(seeds)),
            "lead": interval(evidence.lead(arm.name, baseline, _in_bin(bin_of, number)))._asdict(),
        }
        for number in sorted(counts)
    ]
    return {"correlation": pearson, "bins": bins}


def _with_gold(edges: Sequence[int], values: Sequence[int]) -> list[int]:
    """Edges that join each bin without gold to a neighbour, so that its false positives count."""
    filled = sorted({bisect_left(edges, value) for value in values})
    return [edges[number] for number in filled[:-1]]


def _in_bin(bin_of: Callable[[Item, int], int], number: int) -> Part:
    return lambda item, seed: bin_of(item, seed) == number


def _bin_name(edges: Sequence[int], number: int, least: int) -> str:
    low = edges[number - 1] + 1 if number else least
    if number == len(edges):
        return f"{low}+"
    return str(low) if low == edges[number] else f"{low}-{edges[number]}"
