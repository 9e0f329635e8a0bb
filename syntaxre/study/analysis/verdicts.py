"""A study's findings in plain words."""

from collections.abc import Mapping, Sequence
from math import ceil

from syntaxre.study.analysis.statistics import LEAST_SEEDS
from syntaxre.text.annotations import Json

Comparison = Mapping[str, Json]


def headline(
    comparisons: Sequence[Comparison], without_syntax: Sequence[str], taught: bool = False
) -> str:
    """The answer to "does syntax help?". A gain counts as the trees' only if the control agrees."""
    added, control = ("training", "the control") if taught else ("layers", "random trees")
    claims = [c for c in comparisons if c["role"] != "no claim" and c["kind"] != "rival"]
    syntactic = [c for c in claims if c["arm"] not in without_syntax]
    real = syntactic or claims
    subject = "Syntax" if syntactic else "The change"

    def arms(kind: str, verdict: str) -> list[str]:
        return [c["arm"] for c in real if (c["kind"], c["verdict"]) == (kind, verdict)]

    told = [c for c in real if c["verdict"] != "cannot tell"]
    if comparisons and not real and all(c["arm"] in without_syntax for c in comparisons):
        return "Cannot tell: none of the arms that were compared has real syntax."
    if not real:
        return "Cannot tell: no arm has finished runs to set against a baseline or a control."
    if not told:
        return f"Cannot tell: that takes {LEAST_SEEDS} seeds of each arm, and two test documents."
    better, worse = arms("baseline", "helps"), arms("baseline", "hurts")
    if better and not syntactic:
        return f"The change helps: {_listed(better, 'beat')} the plain model."
    if proven := [name for name in better if name in arms("control", "helps")]:
        return f"Syntax helps: {_listed(proven, 'beat')} both the plain model and {control}."
    if better:
        return (
            f"The model helps: {_listed(better, 'beat')} the plain model. It is not shown that "
            f"the gain comes from the trees, and not from the added {added}."
        )
    baselines = [c for c in told if c["kind"] == "baseline"]
    if not baselines:
        used = arms("control", "helps")
        finding = _listed(used, "beat") if used else "no arm detectably beats"
        return f"With no plain model to compare: {finding} {control}."
    if len(worse) == len(baselines):
        return f"{subject} hurts: {_listed(worse, 'trail')} the plain model."
    undecided = [c for c in baselines if c["arm"] not in worse]
    largest = ceil(10 * max(c["high"] for c in undecided)) / 10
    limit = f"A gain above {largest:.1f} F1 is ruled out."
    if not all(c["high"] for c in undecided):  # as when nothing was learnt, or all is right
        limit = "No test document tells an arm from it, so no gain is ruled out."
    harm = f" {subject} hurts in some arms: {_listed(worse, 'trail')} it." if worse else ""
    return f"No detectable gain over the plain model.{harm} {limit}"


def advice(comparisons: Sequence[Comparison]) -> str | None:
    """What would narrow the undecided comparison that matters most."""
    undecided = [
        c
        for c in comparisons
        if c["role"] != "no claim" and c["verdict"] == "no detectable difference"
    ]
    if not undecided:
        return None
    c = max(undecided, key=lambda c: (c["role"] == "primary", c["kind"] == "baseline", c["high"]))
    seeds, documents = c["margins"]["seeds"], c["margins"]["documents"]
    if not (margin := c["high"] - c["mean"]):
        return None
    return (
        f"More {'seeds' if seeds <= documents else 'test data'} would help most: for "
        f'"{c["arm"]}" against "{c["against"]}", twice the seeds would narrow ±{margin:.2f} to '
        f"about ±{seeds:.2f}, and twice the test documents to about ±{documents:.2f}."
    )


def sentence(comparison: Comparison) -> str:
    """One comparison, with its interval."""
    c = comparison
    return f"{c['arm']} against {c['against']}{scope(c)}: {c['verdict']} {figures(c)}"


def scope(c: Comparison) -> str:
    """What follows the two arms' names: the test set, and a role other than the usual one."""
    test_set = f" on {c['test_set']}" if c["test_set"] else ""
    return test_set + ("" if c["role"] == "secondary" else f" ({c['role']})")


def every_comparison(results: Mapping[str, Json]) -> list[Comparison]:
    """Those on all test documents, then those on each named test set."""
    return [c for part in (results, *results["test_sets"].values()) for c in part["comparisons"]]


def worth(entry: Mapping[str, Json]) -> str:
    """What an arm's gain comes to in labelled examples."""
    arm, size = entry["arm"], entry["size"]
    if entry["plain"] is not None:
        needed = int(float(f"{entry['plain']:.2g}"))
        return (
            f"{arm}: the plain model needs about {needed:,} examples for as much, so the gain is "
            f"worth about {max(needed - size, 0):,}."
        )
    if entry["most"] == size:
        return f"{arm}: add a larger size to learn how many examples the gain is worth."
    return (
        f"{arm}: the plain model scores less even with {entry['most']:,} examples, so the gain is "
        f"worth over {entry['most'] - size:,}."
    )


def figures(c: Comparison) -> str:
    opening = f"({c['mean']:+.2f} F1"
    if c["low"] is None:
        return f"{opening} with {c['seeds']} seed{'s' * (c['seeds'] > 1)})."
    parts = [f"{opening}, from {c['low']:+.2f} to {c['high']:+.2f}"]
    if c["p"] is not None and c["low"] < c["high"]:
        parts.append("p < 0.001" if c["p"] < 0.001 else f"p = {c['p']:.3f}")
        share = round(100 * c["seed_share"])
        parts.append(f"{share}% of the variance is from seeds, {100 - share}% from test documents")
    return f"{'; '.join(parts)}; the smallest detectable effect is {c['detectable']:.2f})."


def _listed(names: Sequence[str], verb: str) -> str:
    quoted = [f'"{name}"' for name in names]
    if len(names) == 1:
        return f"{quoted[0]} {verb}s"
    return f"{', '.join(quoted[:-1])} and {quoted[-1]} {verb}"
