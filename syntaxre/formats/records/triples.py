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
KEYS = {"id", *_TEXTS, *_LISTS}


def matches(record: Record) -> bool:
    has_text = any(isinstance(record.get(key), str) for key in _TEXTS)
    own = {"words", "entities"} & record.keys()
    return has_text and not own and any(_is_rows(record.get(key)) for key in _LISTS)


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    key = next((key for key in _TEXTS if key in record), "text")
    text = string(values.required(record, key), "the text")
    triples = [
        _triple(row) for key in _LISTS for row in values.items(record.get(key, ()), repr(key))
    ]
    yield naming.document(text, triples, report, where, values.identifier(record, "id"))


def _is_rows(value: Json) -> bool:
    return isinstance(value, list) and all(isinstance(row, list | tuple | Mapping) for row in value)


def _triple(row: Json) -> naming.Triple:
    if not isinstance(row, Mapping):
        row = dict(zip(_PARTS[0], values.items(row, "a triple", 3), strict=False))
    row = values.mapping(row, "a triple")

    def name(key: str) -> naming.Name:
        text, kind = (
            value.get("@value") if isinstance(value, Mapping) else value
            for value in (row[key], row.get(f"{key}_type"))
        )
        return naming.Name(string(text, f"a triple's {key}").strip(), label(kind))

    for head, relation, tail in _PARTS:
        if {head, relation, tail} <= row.keys():
            return name(head), label(row[relation]), name(tail)
    raise InputError(
        f"a triple has the keys {[*row]!r:.80}; give it as [subject, relation, object]"
    )
