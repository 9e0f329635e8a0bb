"""Tasks to import into Label Studio, with the annotations as predictions."""

from collections.abc import Iterable, Iterator
from xml.sax.saxutils import quoteattr

from syntaxre.formats.report import Report
from syntaxre.formats.standoff import UNLABELLED
from syntaxre.formats.writers import parts
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

JSON = True


def texts(documents: Iterable[Document], report: Report) -> Iterator[str]:
    separator = "["
    for document in documents:
        parts.note_scores(document, report)
        yield separator + parts.json_line(_task(parts.over_text(document, report)))
        separator = ","
    yield "[]\n" if separator == "[" else "]\n"


def config(entities: Iterable[str], relations: Iterable[str]) -> str:
    """The labelling interface that shows these labels."""
    links = [f"    <Relation value={quoteattr(name)}/>" for name in sorted(relations)]
    lines = [
        "<View>",
        *(["  <Relations>", *links, "  </Relations>"] if links else []),
        '  <Labels name="label" toName="text">',
        *(f"    <Label value={quoteattr(name)}/>" for name in sorted(entities) or [UNLABELLED]),
        "  </Labels>",
        '  <Text name="text" value="$text"/>',
        "</View>",
    ]
    return "\n".join(lines) + "\n"


def _task(document: Document) -> dict[str, Json]:
    results: list[dict[str, Json]] = []
    for number, span in enumerate(document.entities):
        start, end = document.char_span(span)
        value = {"start": start, "end": end, "text": document.span_text(span)}
        results.append(
            {
                "id": f"e{number}",
                "type": "labels",
                "from_name": "label",
                "to_name": "text",
                "value": value | {"labels": [span.label or UNLABELLED]},
                "score": parts.score(span),
            }
        )
    results += [
        {
            "type": "relation",
            "from_id": f"e{link.head}",
            "to_id": f"e{link.tail}",
            "direction": "right",
            "labels": [link.label] if link.label else [],
            "score": parts.score(link),
        }
        for link in document.relations
    ]
    # Some exports put the task's number in place of "id".
    data = {"id": document.id, "document_id": document.id, "text": document.text}
    return {
        "data": parts.present(data | {"meta": document.meta or None}),
        "predictions": [{"model_version": "syntaxre", "result": [*map(parts.present, results)]}],
    }
