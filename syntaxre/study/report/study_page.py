"""A study's HTML report."""

from collections.abc import Iterator, Mapping

from syntaxre.drawing.pictures import Picture, draw
from syntaxre.study.analysis import mistakes, verdicts
from syntaxre.study.analysis.evidence import Evidence
from syntaxre.study.plan.arms import Arm, describe
from syntaxre.study.report import pages, tables
from syntaxre.text.annotations import Json, Span

_CASES = 3  # of each kind, for each arm
_GOOD_LENGTH = 14  # words: enough to hold some syntax, and few enough to take in


def report_page(evidence: Evidence, results: Mapping[str, Json], plots: Mapping[str, str]) -> str:
    cases = [
        (c, [*_pictures(evidence, evidence.arms[c["arm"]], c["against"])])
        for c in results["comparisons"]
        if c["kind"] == "baseline" and evidence.arms[c["arm"]].has_syntax
    ]
    return pages.render(
        "report.html",
        **results,
        table=tables.main_table(results),
        tested_on=any(arm["tested_on"] for arm in results["arms"]),
        plots=plots,
        cases=cases,
        worth_lines=[*map(verdicts.worth, results.get("worth", ()))],
        describe=describe,
        every_comparison=verdicts.every_comparison(results),
        scope=verdicts.scope,
        figures=verdicts.figures,
        with_deviation=tables.with_deviation,
    )


def _pictures(evidence: Evidence, arm: Arm, baseline: str) -> Iterator[Picture]:
    """The clearest cases that the arm fixed, then those that it broke."""
    file = evidence.folder.trees_file(arm)
    documents = evidence.folder.read_documents(file) if file.exists() else evidence.documents
    lost = (
        [] if file.exists() or not arm.tree_source else ["This is the study's tree, not the arm's."]
    )
    graph = next(iter(evidence.runs[arm.name].values()))["graph"]

    def context(change: mistakes.Change) -> Span:
        return evidence.field.context(documents[change.item.document], change.item.place)

    def rank(change: mistakes.Change) -> tuple[bool, float, int]:
        words = context(change)
        return not change.gold, -abs(change.margin), abs(words.end - words.start - _GOOD_LENGTH)

    ranked = sorted(mistakes.changes(evidence, arm.name, baseline), key=rank)
    for fixed in (True, False):
        for change in [c for c in ranked if (c.margin > 0) == fixed][:_CASES]:
            answers = ("Answer", change.gold), (baseline, change.other), (arm.name, change.own)
            said = (f"{who}: {', '.join(labels) or '(none)'}" for who, labels in answers)
            document, label = documents[change.item.document], ", ".join(change.gold) or "(none)"
            yield draw(
                evidence.field.alone(document, change.item.place, label),
                words=context(change),
                graph=graph,
                title="Fixed" if fixed else "Broken",
                notes=[*said, *lost],
            )
