"""What several writers need of a document."""

import json
import math
import re
from collections.abc import Sequence

from syntaxre.formats.report import Report
from syntaxre.text.annotations import Json, Relation, Span
from syntaxre.text.bio import outermost
from syntaxre.text.document import Document
from syntaxre.text.records import spelled

_BREAKS = re.compile(r"\s")


def json_line(record: Json) -> str:
    return json.dumps(record, ensure_ascii=False, allow_nan=False) + "\n"


def present(record: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in record.items() if value is not None}


def score(item: Span | Relation) -> float | None:
    """The score, unless it is one that JSON lacks."""
    return item.score if item.score is None or math.isfinite(item.score) else None


def note_scores(document: Document, report: Report) -> None:
    arguments = [span for frame in document.frames for span in frame.arguments]
    items: list[Span | Relation] = [*document.entities, *document.relations, *arguments]
    for item in items:
        if item.score is not None and score(item) is None:
            report.note(f"the score {item.score} was not written; check the model", document.where)


def note_unwritten(document: Document, report: Report, *fields: str) -> None:
    for name in fields:
        if getattr(document, name):
            name += " annotations" * (name == "unplaced")
            report.note(f"{name} were not written; write jsonl to keep them", document.where)


def over_text(document: Document, report: Report) -> Document:
    """``document`` with a text that its words spell, for formats of entities over characters."""
    note_unwritten(document, report, "frames", "unplaced")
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
