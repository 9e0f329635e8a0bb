"""GENIA and ACE as JSON lines for nested entities: tokens and half-open ``entity_mentions``."""

from collections.abc import Iterator

from syntaxre.formats import values
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document

KEYS = {"id", "doc_id", "sent_id", "tokens", "entity_mentions"}


def matches(record: Record) -> bool:
    return "entity_mentions" in record and "tokens" in record


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    words, entities = values.tokens(values.required(record, "tokens")), []
    for item in values.objects(record, "entity_mentions"):
        name = values.label(item.get("entity_type", item.get("type")))
        entities.append(Span(*values.bounds(item, "start", "end"), name))
        values.check_quote(words, entities[-1], item.get("text"), where, report)
    id = values.identifier(record, "id", "sent_id")
    yield values.sentence(words, entities=entities, id=id, source=where)
