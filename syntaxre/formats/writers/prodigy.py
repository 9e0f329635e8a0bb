"""Tasks for Prodigy's manual recipes, with their tokens."""

from collections.abc import Iterable, Iterator

from syntaxre.formats.report import Report
from syntaxre.formats.standoff import UNLABELLED
from syntaxre.formats.writers import parts
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

JSON = True


def texts(documents: Iterable[Document], report: Report) -> Iterator[str]:
    for document in documents:
        parts.note_scores(document, report)
        yield parts.json_line(_task(parts.over_text(document, report)))


def _task(document: Document) -> dict[str, Json]:
    text = document.text or ""
    tokens = [
        {"text": text[a:b], "start": a, "end": b, "id": i, "ws": text[b : b + 1].isspace()}
        for i, (a, b) in enumerate(document.offsets or ())
    ]
    ends = [
        {
            "start": document.char_span(span)[0],
            "end": document.char_span(span)[1],
            "token_start": span.start,
            "token_end": span.end - 1,
            "label": span.label or UNLABELLED,
        }
        for span in document.entities
    ]
    spans = [
        parts.present({**end, "text": document.span_text(span), "score": parts.score(span)})
        for end, span in zip(ends, document.entities, strict=True)
    ]
    relations = [
        {
            "head": ends[link.head]["token_end"],
            "child": ends[link.tail]["token_end"],
            "head_span": ends[link.head],
            "child_span": ends[link.tail],
            "label": link.label or UNLABELLED,
            "score": parts.score(link),
        }
        for link in document.relations
    ]
    record = parts.present({"id": document.id, "text": text, "meta": document.meta or None})
    return record | {
        "tokens": tokens,
        "spans": spans,
        "relations": [*map(parts.present, relations)],
    }
