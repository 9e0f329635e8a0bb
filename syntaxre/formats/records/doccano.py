"""doccano: spans as objects that relations point at, or as ``[start, end, label]``."""

from collections.abc import Iterator, Mapping

from syntaxre.formats import standoff, values
from syntaxre.formats.counting import Mention
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, label, required
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

_SPANS = ("entities", "label", "labels", "annotations")
KEYS = {"id", "document_id", "text", "relations", "comments", *_SPANS}
OWN_FIELDS = True
_UNCONFIRMED = (
    "doccano exports every example for every member, confirmed or not, so one without entities "
)
_REMEDY = (
    "; to train on those, export only approved documents, and name the format doccano-approved"
)


def matches(record: Record) -> bool:
    lists = [record[key] for key in _SPANS if isinstance(record.get(key), list)]
    if not lists or {"words", "tokens"} & record.keys() or not _text_key(record):
        return False
    if any(lists):
        return any(_is_span(spans[0]) for spans in lists if spans)
    return "label" in record or not {"comments", "document_id"}.isdisjoint(record)


def read(record: dict[str, Json], where: str | None, report: Report) -> Iterator[Document]:
    key = _text_key(record) or "text"
    text = values.string(required(record, key), "the text")
    del record[key]
    spans = []
    for key in _SPANS:
        if isinstance(found := record.get(key, []), list) and not isinstance([*found, 0][0], str):
            spans += found
        else:
            report.note(f"the classes under {key!r} were left out", where)
    if "comments" in record or type(record.get("id")) is int:  # the tool's export, and no import
        if not spans:
            report.note(
                _UNCONFIRMED + ("was left out" if report.as_gold else "may be unseen") + _REMEDY,
                where,
            )
            if report.as_gold:
                return
        else:
            report.note_repeat((str(record.get("id")), text), standoff.ANNOTATED_AGAIN, where)
    if record.get("comments"):
        report.note("an example's comments were left out", where)
    links = [
        standoff.Link(
            str(required(item, "from_id")),
            str(required(item, "to_id")),
            label(item.get("type", item.get("label"))),
            score=item.get("score"),
        )
        for item in values.objects(record, "relations")
    ]
    mentions = [_mention(span, number) for number, span in enumerate(spans)]
    id = values.identifier(record, "document_id", "id")
    yield standoff.document(text, mentions, links, report, where, id=id, utf16=True)


def _text_key(record: Record) -> str | None:
    return next((key for key in ("text", "data") if isinstance(record.get(key), str)), None)


def _is_span(item: Json) -> bool:
    if isinstance(item, Mapping):
        return any(str(key).lower() == "start_offset" for key in item)
    return isinstance(item, list | tuple) and len(item) == 3 and str(item[0]).isdecimal()


def _mention(item: Json, number: int) -> Mention:
    if not isinstance(item, Mapping):
        row = values.items(item, "a span", 3)
        item = dict(zip(("start_offset", "end_offset", "label"), row, strict=False))
    item = values.mapping(item, "a span")
    return Mention(
        str(item["id"]) if "id" in item else number,
        [values.bounds(item, "start_offset", "end_offset")],
        label(item.get("label")),
        values.string(item.get("text", ""), "a span's text"),
        score=item.get("score"),
    )
