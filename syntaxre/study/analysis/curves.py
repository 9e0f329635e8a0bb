"""Learning curves, and how many labelled examples the syntax is worth."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from syntaxre.study.plan.arms import Arm
from syntaxre.text.annotations import Json

Points = Sequence[Mapping[str, Json]]


def curves_of(arms: Mapping[str, Arm], summaries: Points) -> dict[str, list[dict[str, Json]]]:
    """The F1 of each kind of arm, from its smallest size to its largest."""
    curves: dict[str, list[dict[str, Json]]] = {}
    for summary in summaries:
        if size := (arm := arms[summary["name"]]).size:
            point = {key: summary[key] for key in ("name", "mean", "deviation")}
            curves.setdefault(arm.kind, []).append({"size": size, **point})
    return {kind: sorted(points, key=lambda p: p["size"]) for kind, points in curves.items()}


def worth(
    arms: Mapping[str, Arm], curves: Mapping[str, Points], comparisons: Points
) -> Iterator[dict[str, Json]]:
    """For each detectable gain, the examples with which the plain model would score as much."""
    scores = {point["name"]: point["mean"] for points in curves.values() for point in points}
    for c in comparisons:
        arm = arms[c["arm"]]
        if arm.size and arm.has_syntax and (c["kind"], c["verdict"]) == ("baseline", "helps"):
            plain = [p for p in curves[arms[c["against"]].kind] if p["size"] >= arm.size]
            needed = size_for(scores[arm.name], plain)
            yield {"arm": arm.name, "size": arm.size, "plain": needed, "most": plain[-1]["size"]}


def size_for(f1: float, curve: Points) -> int | None:
    """Where the curve first reaches ``f1``, straight in the size's logarithm. None if never."""
    for low, high in pairwise(curve):
        if low["mean"] < f1 <= high["mean"]:
            share = (f1 - low["mean"]) / (high["mean"] - low["mean"])
            return round(low["size"] * (high["size"] / low["size"]) ** share)
    return None
