"""All that a study found, as plain data: ``results.json``."""

from collections.abc import Iterator, Sequence
from statistics import fmean, stdev

from syntaxre.storage.local_paths import for_report
from syntaxre.study.analysis import breakdowns, curves, mistakes, verdicts
from syntaxre.study.analysis.evidence import Evidence
from syntaxre.study.plan.arms import Arm
from syntaxre.text.annotations import Json

_LAYOUT = 1  # of results.json, which is written anew from the runs


def results_of(evidence: Evidence) -> dict[str, Json]:
    comparisons = _comparisons(evidence)
    controls = [arm.name for arm in evidence.planned if not arm.has_syntax]
    arms = [_summary(evidence, arm) for arm in evidence.arms.values()]
    taught = any(arm.is_taught for arm in evidence.planned)
    by_size = curves.curves_of(evidence.arms, arms)
    worth = [*curves.worth(evidence.arms, by_size, comparisons)]
    return {
        "format": _LAYOUT,
        "verdict": verdicts.headline(comparisons, controls, taught),
        "notes": [*_notes(evidence)],
        "shared": for_report(evidence.plan["shared"]),
        "metric": evidence.metric,
        "arms": arms,
        "comparisons": comparisons,
        **({"curves": by_size, "worth": worth} if by_size else {}),
        "extent": breakdowns.by_extent(evidence),
        "attachment": breakdowns.by_attachment(evidence),
        "confusions": mistakes.commonest_confusions(evidence),
    }


def _comparisons(evidence: Evidence) -> list[dict[str, Json]]:
    planned = [
        (arm, kind, other)
        for kind in ("baseline", "control")
        for arm in evidence.planned
        if (other := getattr(arm, kind))
    ]
    known = {frozenset([arm.name, other]) for arm, _, other in planned}
    for rival in (arm for arm in evidence.planned if arm.kind in evidence.plan["against"]):
        for arm in evidence.planned:
            pair = frozenset([arm.name, rival.name])
            if (
                arm.size == rival.size
                and len(pair) == 2
                and not arm.is_control
                and pair not in known
            ):
                planned.append((arm, "rival", rival.name))
                known.add(pair)
    found = []
    for arm, kind, other in planned:
        if arm.name in evidence.runs and (seeds := evidence.shared_seeds(arm.name, other)):
            # Corrected for all that are planned, so that a verdict does not depend on the order.
            lead = evidence.lead(arm, other, len(planned))
            margins = [change.margin for change in mistakes.changes(evidence, arm.name, other)]
            found.append(
                {
                    "arm": arm.name,
                    "against": other,
                    "kind": kind,
                    "seeds": len(seeds),
                    **lead._asdict(),
                    "verdict": lead.verdict,
                    "fixed": sum(margin > 0 for margin in margins),
                    "broken": sum(margin < 0 for margin in margins),
                }
            )
    return found


def _summary(evidence: Evidence, arm: Arm) -> dict[str, Json]:
    runs = [*evidence.runs[arm.name].values()]
    words = sum(len(document.words) for document in evidence.documents)
    validated = [run["val"]["f1"] for run in runs if "f1" in run["val"]]
    probes: dict[str, list[dict[str, float]]] = {}
    for run in runs:
        for name, probe in run["probes"].items():
            probes.setdefault(name, []).append(probe)
    return {
        "name": arm.name,
        "folder": arm.folder,
        "settings": for_report(arm.settings),
        "f1": {str(run["seed"]): run["f1"] for run in runs},
        **_spread([run["f1"] for run in runs]),
        "val": fmean(validated) if validated else None,
        "parameters": runs[0]["parameters"],
        # The fastest run, as other work on the machine can only slow one down.
        "epoch_seconds": min(run["train_seconds"] / run["epochs"] for run in runs),
        "words_per_second": words / max(min(run["test_seconds"] for run in runs), 1e-3),
        "devices": sorted({run["device"] for run in runs}),
        "uas": None
        if arm.is_plain
        else fmean(100 * sum(run.get("attached", [words])) / words for run in runs),
        "tested_on": {
            name: {
                **_spread([probe["f1"] for probe in own]),
                "uas": fmean(probe["uas"] for probe in own),
                "seeds": len(own),
            }
            for name, own in probes.items()
        },
        "labels": mistakes.label_scores(evidence, arm.name),
    }


def _spread(values: Sequence[float]) -> dict[str, float | None]:
    return {"mean": fmean(values), "deviation": stdev(values) if len(values) > 1 else None}


def _notes(evidence: Evidence) -> Iterator[str]:
    finished, planned = len(evidence.records()), len(evidence.planned) * len(evidence.plan["seeds"])
    if finished < planned:
        yield f"Only {finished} of {planned} runs are finished."
    yield from evidence.plan.get("notes", ())
    if not evidence.plan["shared"]["documents"]["val"]:
        yield "There is no validation data, so each run ends with its last epoch."
    if any(arm.settings.get("treebank_masked") for arm in evidence.planned):
        yield 'A "masked words" arm trains as long on the treebank\'s text, without its trees.'
    if len({record["device"] for record in evidence.records()}) > 1:
        yield "The runs were made on different devices, so their speeds do not compare."
    # Control trees are drawn anew for each seed, and a plain model reads none.
    trees: dict[str, set[str]] = {}
    for name, arm in evidence.arms.items():
        drawn = str(arm.settings.get("parser")).partition(":")[0] in ("random", "damaged")
        if not (drawn or arm.is_plain):
            source = f'"{name}"' if arm.tree_source else "the study"
            trees.setdefault(source, set()).update(r["trees"] for r in evidence.runs[name].values())
    for source in (source for source, digests in trees.items() if len(digests) > 1):
        yield f"The trees of {source} changed between runs, as when a parser is replaced."
