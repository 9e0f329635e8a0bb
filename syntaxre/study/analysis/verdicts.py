"""A study's findings in plain words."""

from collections.abc import Mapping, Sequence

from syntaxre.study.analysis.statistics import LEAST_SEEDS
from syntaxre.text.annotations import Json

Comparison = Mapping[str, Json]


def headline(
    comparisons: Sequence[Comparison], controls: Sequence[str], taught: bool = False
) -> str:
    """The answer to "does syntax help?". A gain counts as the trees' only if the control agrees."""
    added, control = ("training", "the control") if taught else ("layers", "random trees")
    real = [c for c in comparisons if c["arm"] not in controls and c["kind"] != "rival"]

    def arms(kind: str, verdict: str) -> list[str]:
        return [c["arm"] for c in real if (c["kind"], c["verdict"]) == (kind, verdict)]

    told = [c for c in real if c["verdict"] != "cannot tell"]
    if comparisons and all(c["arm"] in controls for c in comparisons):
        return "Cannot tell: none of the arms that were compared has real syntax."
    if not real:
        return "Cannot tell: no arm has finished runs to set against a baseline or a control."
    if not told:
        return f"Cannot tell: that takes {LEAST_SEEDS} seeds of each arm, and two test documents."
    better, worse = arms("baseline", "helps"), arms("baseline", "hurts")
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
        return f"Syntax hurts: {_listed(worse, 'trail')} the plain model."
    unseen = max(c["detectable"] for c in baselines if c["arm"] not in worse)
    harm = f" Syntax hurts in some arms: {_listed(worse, 'trail')} it." if worse else ""
    return (
        f"No detectable gain over the plain model.{harm} "
        f"A gain below {unseen:.1f} F1 could have gone unseen."
    )


def sentence(comparison: Comparison) -> str:
    """One comparison, with its interval."""
    c = comparison
    return f"{c['arm']} against {c['against']}: {c['verdict']} {figures(c)}"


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
    return (
        f"{opening}, from {c['low']:+.2f} to {c['high']:+.2f}; "
        f"the smallest detectable effect is {c['detectable']:.2f})."
    )


def _listed(names: Sequence[str], verb: str) -> str:
    quoted = [f'"{name}"' for name in names]
    if len(names) == 1:
        return f"{quoted[0]} {verb}s"
    return f"{', '.join(quoted[:-1])} and {quoted[-1]} {verb}"
