"""A text with (subject, relation, object) triples of strings, as in CasRel, DuIE and CoType."""

from collections.abc import Iterator, Mapping

from syntaxre.errors import InputError
from syntaxre.formats import naming, values
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, label, string
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

_TEXTS = ("text", "senttext", "sentence")
_LISTS = ("triple_list", "triples", "spo_list", "relation_list", "relationmentions")
_PARTS = (
    ("subject", "predicate", "object"),
    ("subject", "relation", "object"),
    ("head", "relation", "tail"),
    ("head", "type", "tail"),
    ("em1text", "label", "em2text"),
)
_SPANS = {"subject": "subj_char_span", "object": "obj_char_span"}  # TPLinker's
KEYS = {"id", *_TEXTS, *_LISTS}


def matches(record: Record) -> bool:
    has_text = any(isinstance(record.get(key), str) for key in _TEXTS)
    own = {"words", "entities"} & record.keys()
    listed = any(_is_rows(record.get(key)) for key in _LISTS) or _has_named_relations(record)
    return has_text and not own and listed


def read(record: dict[str, Json], where: str | None, report: Report) -> Iterator[Document]:
    key = next((key for key in _TEXTS if key in record), "text")
    text = string(values.required(record, key), "the text")
    lists = [values.items(record.get(key, ()), repr(key)) for key in _LISTS]
    if _has_named_relations(record):
        lists.append(record.pop("relations"))
    triples = [_triple(row, where, report) for rows in lists for row in rows]
    yield naming.document(text, triples, report, where, values.identifier(record, "id"))


def _has_named_relations(record: Record) -> bool:
    """Other formats have this key too, but their relations point at entities or tokens."""
    rows = record.get("relations", [])
    if not (rows and _is_rows(rows)) or "tokens" in record:
        return False
    parts = rows[0].values() if isinstance(rows[0], Mapping) else rows[0]
    return sum(isinstance(part, str) for part in parts) >= 3


def _is_rows(value: Json) -> bool:
    return isinstance(value, list) and all(isinstance(row, list | tuple | Mapping) for row in value)


def _triple(row: Json, where: str | None, report: Report) -> naming.Triple:
    if not isinstance(row, Mapping):
        if len(values.items(row, "a triple", 3)) > 3:  # types may stand anywhere among them
            raise InputError(
                f"the triple {row!r:.80} has {len(row)} items; give it as [subject, relation, "
                "object], or as an object with these keys and subject_type and object_type"
            )
        row = dict(zip(_PARTS[0], row, strict=True))
    row = values.mapping(row, "a triple")

    def name(key: str) -> naming.Name:
        text, kind = (
            value.get("@value") if isinstance(value, Mapping) else value
            for value in (row[key], row.get(f"{key}_type"))
        )
        for slot in row[key] if isinstance(row[key], Mapping) else ():
            if slot != "@value":  # as in DuIE, whose relations may have further arguments
                report.note(f"a triple's further slot {slot!r:.40} was left out", where)
        bounds = None
        if span := row.get(_SPANS.get(key, "")):
            start, end = values.items(span, _SPANS[key], 2)[:2]
            bounds = values.integer(start, "a start"), values.integer(end, "an end")
        return naming.Name(string(text, f"a triple's {key}").strip(), label(kind), bounds)

    for head, relation, tail in _PARTS:
        if {head, relation, tail} <= row.keys():
            return name(head), label(row[relation]), name(tail)
    raise InputError(
        f"a triple has the keys {[*row]!r:.80}; give it as [subject, relation, object]"
    )
