"""What several writers need of a document."""

import json
import math
import re
from collections.abc import Callable, Sequence

from syntaxre.formats.report import Report
from syntaxre.text.annotations import Fact, Frame, Json, Relation, Span
from syntaxre.text.bio import outermost
from syntaxre.text.concepts import with_relations
from syntaxre.text.document import Document
from syntaxre.text.records import spelled

_BREAKS = re.compile(r"\s")


def json_line(record: Json) -> str:
    return json.dumps(record, ensure_ascii=False, allow_nan=False) + "\n"


def present(record: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in record.items() if value is not None}


def score(item: Span | Relation | Fact | Frame) -> float | None:
    """The score, unless it is one that JSON lacks."""
    return item.score if item.score is None or math.isfinite(item.score) else None


def frame(own: Frame, predicate: int, span: Callable[[Span], Json]) -> dict[str, Json]:
    """A frame's record, whose ``predicate`` and spans the caller counts."""
    named = {"predicate": predicate, "sense": own.sense, "score": score(own)}
    arguments = [*map(span, own.arguments)]
    return present(named | {"arguments": arguments, "descriptions": dict(own.descriptions) or None})


def note_scores(document: Document, report: Report) -> None:
    arguments = [span for frame in document.frames for span in frame.arguments]
    items: list[Span | Relation | Fact | Frame] = [*document.entities, *document.relations]
    for item in (*items, *arguments, *document.frames, *document.facts):
        if item.score is not None and score(item) is None:
            report.note(f"the score {item.score} was not written; check the model", document.where)


def note_unwritten(document: Document, report: Report, *fields: str) -> None:
    """Name those of ``fields`` that the document has. Only JSON lines hold facts and concepts."""
    if document.facts and not document.relations and not document.unplaced:
        fields += ("facts",)
    if any(span.concepts not in ((), (document.span_text(span),)) for span in document.entities):
        report.note("concept ids were not written; write jsonl to keep them", document.where)
    if any(link.status for link in document.relations):
        report.note("a status was not written; write jsonl or triples to keep it", document.where)
    for name in fields:
        if getattr(document, name):
            name += " annotations" * (name == "unplaced")
            report.note(f"{name} were not written; write jsonl to keep them", document.where)


def over_text(document: Document, report: Report) -> Document:
    """``document`` with a text that its words spell, for formats of entities over characters."""
    note_unwritten(document := with_relations(document), report, "frames", "unplaced")
    if document.offsets is None and document.text is not None:
        report.note("the words do not spell the text, and were written instead", document.where)
    return spelled(document)


def flat(spans: Sequence[Span], document: Document, report: Report) -> list[Span]:
    kept = outermost(span for span in spans if span.label)
    for _ in range(len(spans) - len(kept)):
        report.note("an overlapping or unlabelled span was not written", document.where)
    return kept


def unspaced(text: str, document: Document, report: Report) -> str:
    """For formats that split their columns at any white space."""
    cell, changes = _BREAKS.subn("_", text)
    if changes:
        report.note("white space in a word or label was written as _", document.where)
    return cell
