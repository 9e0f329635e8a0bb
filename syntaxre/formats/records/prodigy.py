"""Prodigy: spans over characters, relations between spans, and the annotator's answer."""

from collections.abc import Iterator, Mapping

from syntaxre.formats import standoff, values
from syntaxre.formats.counting import Mention
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, label, objects, required
from syntaxre.text.document import Document

KEYS = {
    *("id", "text", "tokens", "spans", "relations", "answer", "flagged", "config"),
    *("_input_hash", "_task_hash", "_session_id", "_view_id", "_annotator_id", "_timestamp"),
    "_is_binary",
}
OWN_FIELDS = True


def matches(record: Record) -> bool:
    if "_input_hash" in record or record.get("answer") in ("reject", "ignore"):
        return True
    spans = record.get("spans")
    if "text" not in record or {"words", "entities"} & record.keys() or not isinstance(spans, list):
        return False
    if spans:
        return isinstance(spans[0], Mapping) and "start" in spans[0]
    return not {"ner_tags", "tags", "label", "relation"} & record.keys()


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    def accepted(item: Record, what: str) -> bool:
        answer = str(item.get("answer", "accept")).lower()
        if answer != "accept":
            report.note(f"{what} with the answer {answer!r:.20} was left out", where)
        return answer == "accept"

    if not accepted(record, "an example"):
        return
    if record.get("_is_binary") is True:
        report.note("an example confirms one suggestion, and may lack other entities", where)
    elif "_input_hash" in record:
        key = str(record["_input_hash"]), str(record.get("text"))
        report.note_repeat(key, standoff.ANNOTATED_AGAIN, where)
    mentions = [_mention(span) for span in objects(record, "spans") if accepted(span, "a span")]
    ids = {mention.id: mention.id for mention in mentions}
    ids |= {mention.bounds: mention.id for mention in reversed(mentions)}

    def end(relation: Record, key: str) -> object:
        mention = _mention(values.mapping(required(relation, key), repr(key)))
        if mention.bounds not in ids:  # an arrow may end on a token that is no span
            mentions.append(mention)
            ids[mention.bounds] = mention.id
        return ids.get(mention.id, ids[mention.bounds])

    links = [
        standoff.Link(
            end(item, "head_span"),
            end(item, "child_span"),
            label(item.get("label")),
            score=item.get("score"),
        )
        for item in objects(record, "relations")
    ]
    text = values.string(required(record, "text"), "the text")
    id = values.identifier(record, "id")
    yield standoff.document(text, mentions, links, report, where, id=id)


def _mention(span: Record) -> Mention:
    bounds, name = values.bounds(span, "start", "end"), label(span.get("label"))
    quoted = values.string(span.get("text", ""), "a span's text")
    return Mention((*bounds, name), [bounds], name, quoted, score=span.get("score"))
