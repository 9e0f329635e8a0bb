"""JSON lines to import into a doccano project with relations. It counts UTF-16 units."""

from collections.abc import Iterable, Iterator

from syntaxre.formats.counting import to_utf16
from syntaxre.formats.report import Report
from syntaxre.formats.standoff import UNLABELLED
from syntaxre.formats.writers import parts
from syntaxre.text.annotations import Json
from syntaxre.text.bio import outermost
from syntaxre.text.document import Document
from syntaxre.text.records import numbered

JSON = True


def texts(documents: Iterable[Document], report: Report) -> Iterator[str]:
    for id, document in numbered(documents):
        if len(outermost(document.entities)) < len(document.entities):
            rule = (
                "entities overlap, which doccano drops unless the project allows overlapping spans"
            )
            report.note(rule, document.where)
        yield parts.json_line(_record(parts.over_text(document, report), id))


def _record(document: Document, id: str) -> dict[str, Json]:
    units = to_utf16(document.text or "")
    entities = [
        {
            "id": i,
            "start_offset": units[document.char_span(span)[0]],
            "end_offset": units[document.char_span(span)[1]],
            "label": span.label or UNLABELLED,
            "text": document.span_text(span),
        }
        for i, span in enumerate(document.entities)
    ]
    relations = [
        {"id": i, "from_id": link.head, "to_id": link.tail, "type": link.label or UNLABELLED}
        for i, link in enumerate(document.relations)
    ]
    # doccano numbers the examples itself, and keeps any other key. One that only some lines have
    # becomes NaN on the rest, which its database refuses.
    record = {"id": id, "document_id": id, "text": document.text, "meta": document.meta}
    return record | {"entities": entities, "relations": relations}
