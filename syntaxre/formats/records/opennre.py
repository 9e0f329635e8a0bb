"""OpenNRE: one pair a record; ``pos`` counts words with ``token``, characters with ``text``."""

from collections.abc import Iterator

from syntaxre.formats import values
from syntaxre.formats.counting import Mention, counting_of
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, label, required
from syntaxre.text.annotations import Relation, Span
from syntaxre.text.document import Document

KEYS = {"id", "token", "tokens", "text", "h", "t", "relation"}


def matches(record: Record) -> bool:
    return "h" in record or "t" in record


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    sides = [values.mapping(required(record, key), repr(key)) for key in "ht"]
    entities = [*map(_entity, sides)]
    relations = [Relation(0, 1, label(record.get("relation")))]
    id = values.identifier(record, "id")
    if words := record.get("token", record.get("tokens")):
        document = values.sentence(
            words, entities=entities, relations=relations, id=id, source=where
        )
    else:
        text = values.string(required(record, "text"), "text")
        mentions = [
            Mention(None, [(span.start, span.end)], quoted=str(side.get("name", "")))
            for span, side in zip(entities, sides, strict=True)
        ]
        counting = counting_of(text, mentions, report, where)
        entities = [Span(counting(span.start), counting(span.end), span.label) for span in entities]
        document = Document.from_text(
            text, entities, relations, sentence_starts=[0], id=id, source=where
        )
    for span, side in zip(document.entities, sides, strict=True):
        values.check_quote(document.words, span, side.get("name"), where, report)
    yield document


def _entity(item: Record) -> Span:
    start, end = values.items(required(item, "pos"), "'pos'", 2)[:2]
    return Span(
        values.integer(start, "a start"), values.integer(end, "an end"), label(item.get("type"))
    )
