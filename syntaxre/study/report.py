"""A study's HTML report."""

from collections.abc import Iterator, Mapping
from typing import Any

from syntaxre.drawing.pictures import Picture, draw
from syntaxre.study import mistakes, pages, tables, verdicts
from syntaxre.study.arms import Arm, describe
from syntaxre.study.evidence import Evidence
from syntaxre.text.annotations import Frame, Span
from syntaxre.text.document import Document
from syntaxre.text.pairs import Pair, context_of, sentence_index

_CASES = 3  # of each kind, for each arm
_GOOD_LENGTH = 14  # words: enough to hold some syntax, and few enough to take in


def report_page(evidence: Evidence, results: Mapping[str, Any], plots: Mapping[str, str]) -> str:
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
        describe=describe,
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
        document = documents[change.item.document]
        if evidence.task == "relation":
            return context_of(document, Pair(change.item.place[0], change.item.place[1]))
        return document.sentences[sentence_index(document, change.item.place[0])]

    def rank(change: mistakes.Change) -> tuple[bool, float, int]:
        words = context(change)
        return not change.gold, -abs(change.margin), abs(words.end - words.start - _GOOD_LENGTH)

    ranked = sorted(mistakes.changes(evidence, arm.name, baseline), key=rank)
    for fixed in (True, False):
        for change in [c for c in ranked if (c.margin > 0) == fixed][:_CASES]:
            answers = ("Answer", change.gold), (baseline, change.other), (arm.name, change.own)
            said = (f"{who}: {', '.join(labels) or '(none)'}" for who, labels in answers)
            yield draw(
                _marked(documents[change.item.document], evidence, change),
                words=context(change),
                graph=graph,
                title="Fixed" if fixed else "Broken",
                notes=[*said, *lost],
            )


def _marked(document: Document, evidence: Evidence, change: mistakes.Change) -> Document:
    """The document with nothing on it but this case."""
    spans, label = evidence.spans(change.item), ", ".join(change.gold) or "(none)"
    bare = document.replace(entities=(), relations=(), frames=())
    if evidence.task == "relation":
        named = zip(spans, ("e1", "e2"), strict=True)
        return bare.replace(entities=[Span(s.start, s.end, s.label or role) for s, role in named])
    labelled = [Span(span.start, span.end, label) for span in spans]
    if evidence.task == "ner":
        return bare.replace(entities=labelled)
    return bare.replace(frames=[Frame(spans[0].start, labelled[1:])])
