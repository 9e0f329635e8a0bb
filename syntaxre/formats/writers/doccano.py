"""JSON lines to import into a doccano project with relations. It counts UTF-16 units."""

from collections.abc import Iterable, Iterator

from syntaxre.formats.counting import to_utf16
from syntaxre.formats.report import Report
from syntaxre.formats.standoff import UNLABELLED
from syntaxre.formats.writers import parts
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

JSON = True


def texts(documents: Iterable[Document], report: Report) -> Iterator[str]:
    for number, document in enumerate(documents, 1):
        yield parts.json_line(_record(parts.over_text(document, report), number))


def _record(document: Document, number: int) -> dict[str, Json]:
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
    # doccano numbers the examples itself, and keeps any other key.
    id = str(number) if document.id is None else document.id
    record = {"id": id, "document_id": id, "text": document.text, "meta": document.meta or None}
    return parts.present(record) | {"entities": entities, "relations": relations}
