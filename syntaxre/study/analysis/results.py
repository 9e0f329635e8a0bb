"""All that a study found, as plain data: ``results.json``."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from statistics import fmean, stdev

from syntaxre.errors import InputError
from syntaxre.storage.local_paths import for_report
from syntaxre.storage.migrations import RESULTS_FORMAT, migrated_results
from syntaxre.study.analysis import breakdowns, curves, mistakes, verdicts
from syntaxre.study.analysis.comparisons import Pair, judged, on_each, planned_pairs
from syntaxre.study.analysis.evidence import Evidence
from syntaxre.study.analysis.statistics import interval
from syntaxre.study.plan.arms import Arm
from syntaxre.study.plan.folder import RESULTS
from syntaxre.text.annotations import Json


def results_of(evidence: Evidence) -> dict[str, Json]:
    pairs = planned_pairs(evidence.planned, evidence.plan["against"], evidence.folder.primary())
    comparisons = [c | _changes(evidence, c) for c in judged(pairs, {None: evidence})]
    controls = [arm.name for arm in evidence.planned if not arm.has_syntax]
    arms = [_summary(evidence, arm) for arm in evidence.arms.values()]
    taught = any(arm.is_taught for arm in evidence.planned)
    by_size = curves.curves_of(evidence.arms, arms)
    worth = [*curves.worth(evidence.arms, by_size, comparisons)]
    return {
        "format": RESULTS_FORMAT,
        "verdict": verdicts.headline(comparisons, controls, taught),
        "notes": [*_notes(evidence)],
        "advice": verdicts.advice(comparisons),
        "shared": for_report(evidence.plan["shared"]),
        "metric": evidence.metric,
        "arms": arms,
        "comparisons": comparisons,
        "test_sets": _test_sets(evidence, pairs),
        **({"curves": by_size, "worth": worth} if by_size else {}),
        "extent": breakdowns.by_extent(evidence),
        "attachment": breakdowns.by_attachment(evidence),
        "confusions": mistakes.commonest_confusions(evidence),
    }


def earlier_results(evidence: Evidence) -> dict[str, Json] | None:
    """The figures of an earlier release's test, if the folder has them for just these runs."""
    with suppress(InputError):  # without them, the runs are analysed anew
        stored = evidence.folder.read_json(evidence.folder.path / RESULTS, "format", "arms")
        runs = {name: [*map(str, seeds)] for name, seeds in evidence.runs.items()}
        is_whole = runs == {arm["name"]: [*arm["f1"]] for arm in stored["arms"]}
        if is_whole and stored["format"] < RESULTS_FORMAT:
            return migrated_results(stored)
    return None


def _changes(evidence: Evidence, comparison: dict[str, Json]) -> dict[str, int]:
    changes = mistakes.changes(evidence, comparison["arm"], comparison["against"])
    fixed = sum(change.margin > 0 for change in changes)
    return {"fixed": fixed, "broken": len(changes) - fixed}


def _test_sets(evidence: Evidence, pairs: Sequence[Pair]) -> dict[str, Json]:
    """The arms' scores and their comparisons on each named test set."""
    tests = dict(evidence.test_sets())
    comparisons = [*judged(on_each([*tests], pairs), tests)]

    def summary(test: Evidence, name: str) -> dict[str, Json]:
        scores = test.scores(name, [*test.runs[name]])
        return {"name": name, **_spread(scores.whole.tolist()), **interval(scores)._asdict()}

    return {
        name: {
            "arms": [summary(test, arm) for arm in test.arms],
            "comparisons": [c for c in comparisons if c["test_set"] == name],
        }
        for name, test in tests.items()
    }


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
        "val_deviation": _spread(validated)["deviation"] if validated else None,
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
