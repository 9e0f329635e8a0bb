"""Which arms are set against which, and which of those tests share a chance of error."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from syntaxre.study.analysis.evidence import Evidence
from syntaxre.study.analysis.statistics import Finding, findings
from syntaxre.study.plan.arms import Arm
from syntaxre.text.annotations import Json


class Pair(NamedTuple):
    """Two arms to compare.

    Attributes:
        kind: What the second is to the first: its ``baseline``, its ``control`` or a ``rival``.
        role: ``primary``, ``secondary`` or ``no claim``.
        test_set: A named one, or None for all test documents.
    """

    arm: str
    against: str
    kind: str
    role: str
    test_set: str | None = None

    @property
    def family(self) -> tuple[object, ...]:
        """Equal for the pairs that are corrected for each other.

        "Syntax helps" needs a win over both baseline and control, so those need no correction.
        """
        return self if self.role == "no claim" else (self.role, self.kind == "control")


def planned_pairs(arms: Sequence[Arm], rivals: Sequence[str], primary: str | None) -> list[Pair]:
    """Each arm against its baseline, against its control, and against the ``rivals``."""

    def role(arm: Arm) -> str:
        if arm.is_control:
            return "no claim"
        return "primary" if primary in (arm.name, arm.kind) else "secondary"

    pairs = [
        Pair(arm.name, other, kind, role(arm))
        for kind in ("baseline", "control")
        for arm in arms
        if (other := getattr(arm, kind))
    ]
    for rival in (arm for arm in arms if arm.kind in rivals):
        for arm in arms:
            is_new = all({pair.arm, pair.against} != {arm.name, rival.name} for pair in pairs)
            if is_new and arm is not rival and arm.size == rival.size and not arm.is_control:
                pairs.append(Pair(arm.name, rival.name, "rival", "secondary"))
    return pairs


def on_each(test_sets: Sequence[str], pairs: Sequence[Pair]) -> list[Pair]:
    """The pairs on each test set. The primary comparison is the one on all of them together."""
    return [
        pair._replace(test_set=name, role="secondary" if pair.role == "primary" else pair.role)
        for name in test_sets
        for pair in pairs
    ]


def judged(pairs: Sequence[Pair], tests: Mapping[Json, Evidence]) -> Iterator[dict[str, Json]]:
    """The figures and the verdict of each pair that has runs, given its test set's evidence."""
    families: dict[object, list[Pair]] = defaultdict(list)
    for pair in pairs:
        families[pair.family].append(pair)
    seeds = {pair: len(tests[pair.test_set].shared_seeds(pair.arm, pair.against)) for pair in pairs}
    found: dict[Pair, Finding] = {}
    for family in families.values():
        ready = [pair for pair in family if seeds[pair]]
        leads = [tests[pair.test_set].lead(pair.arm, pair.against) for pair in ready]
        found |= dict(zip(ready, findings(leads, len(family)), strict=True))
    for pair in (pair for pair in pairs if pair in found):
        figures = found[pair]._asdict()
        bounds = figures.pop("interval")
        figures = {"seeds": seeds[pair], **bounds._asdict(), **figures, "verdict": bounds.verdict}
        yield pair._asdict() | figures
