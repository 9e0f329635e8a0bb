"""Our own records. With ``words``, offsets count words; with only ``text``, characters."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from syntaxre.errors import InputError
from syntaxre.formats.counting import Mention, alike, counting_of
from syntaxre.formats.report import Report
from syntaxre.formats.values import (
    Record,
    identifier,
    integer,
    items,
    label,
    mapping,
    objects,
    required,
    string,
)
from syntaxre.text.annotations import STATUSES, Fact, Frame, Json, Relation, Span, Unplaced
from syntaxre.text.document import Document

_PER_WORD = ("heads", "deprels", "pos", "soft_heads", "enhanced", "offsets")
KEYS = {
    *("id", "text", "words", "sentence_starts", "provisional", "entities", "relations", "frames"),
    *("facts", "unplaced", "passage_starts", *_PER_WORD),
}
_INNER_KEYS = {
    "entities": {"start", "end", "label", "score", "start_char", "end_char", "text", "concepts"},
    "arguments": {"start", "end", "label", "score", "start_char", "end_char"},
    "relations": {"head", "tail", "label", "score", "status", "cue"},
    "frames": {"predicate", "arguments", "sense", "score", "descriptions"},
    "facts": {"head", "tail", "label", "score", "evidence", "status", "cue", "symmetric"},
    "unplaced": {"kind", "label", "heads", "tails"},
}
_FOREIGN = {"token", "sentences", "h", "label", "relation"}


def matches(record: Record) -> bool:
    if "words" in record:
        return not any(isinstance(record.get(key), list) for key in ("ner_tags", "tags", "labels"))
    if "text" not in record or "tokens" in record:
        return False
    return "entities" in record or _FOREIGN.isdisjoint(record)


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    listed = _objects(record, "entities", where, report)
    entities = [*map(span, listed)]
    relations = [*map(_relation, _objects(record, "relations", where, report))]
    frames = read_frames(record, where, report)
    starts = record.get("sentence_starts")
    if starts is not None:
        starts = [integer(start, "a sentence start") for start in items(starts, "sentence_starts")]
    fields: dict[str, Json] = {
        "id": identifier(record, "id"),
        "sentence_starts": starts,
        "passage_starts": [
            integer(start, "a passage's start")
            for start in items(record.get("passage_starts", ()), "passage_starts")
        ],
        "source": where,
        "facts": [*map(_fact, _objects(record, "facts", where, report))],
        "unplaced": [*map(_unplaced, _objects(record, "unplaced", where, report))],
    }
    if "words" in record:
        per_word = {name: items(record[name], repr(name)) for name in _PER_WORD if name in record}
        if "heads" in per_word:
            heads = per_word["heads"]
            per_word["heads"] = [h if h is None else integer(h, "a head") for h in heads]
        fields |= per_word | {"entities": entities, "relations": relations, "frames": frames}
        provisional = record.get("provisional") in (True, "true")
        document = Document(
            record["words"], text=record.get("text"), provisional=provisional, **fields
        )
        yield _checked(document, listed)
        return
    text = required(record, "text")
    if given := [name for name in _PER_WORD if name in record]:
        raise InputError(f'{given[0]} are given without the words; add "words"')
    text = string(text, "text")
    if not (entities or relations or frames or starts):
        yield Document.from_marked(text, **fields)
        return
    spans = [*entities, *(span for frame in frames for span in frame.arguments)]
    mentions = [
        Mention(None, [(span.start, span.end)], quoted=_quote(item or {}))
        for span, item in zip_longest(spans, listed)
    ]
    counting = counting_of(text, mentions, report, where)

    def moved(span: Span) -> Span:
        return replace(span, start=counting(span.start), end=counting(span.end))

    frames = [frame.moved(counting, moved) for frame in frames]
    fields["sentence_starts"] = starts and [*map(counting, starts)]
    yield _checked(
        Document.from_text(text, map(moved, entities), relations, frames, **fields), listed
    )


def read_frames(record: Record, where: str | None, report: Report) -> list[Frame]:
    return [
        Frame(
            _index(item, "predicate"),
            [*map(span, _objects(item, "arguments", where, report))],
            item.get("sense") or None,
            item.get("score"),
            _descriptions(item.get("descriptions", {})),
        )
        for item in _objects(record, "frames", where, report)
    ]


def span(item: Record) -> Span:
    listed = item.get("concepts", ())
    concepts = [*map(_concept, listed if isinstance(listed, list | tuple) else [listed])]
    bounds = _index(item, "start"), _index(item, "end")
    return Span(*bounds, _label(item), item.get("score"), concepts)


def _relation(item: Record) -> Relation:
    ends = _index(item, "head"), _index(item, "tail")
    return Relation(*ends, _label(item), item.get("score"), *_status(item))


def _fact(item: Record) -> Fact:
    head, tail = (_concept(required(item, side)) for side in ("head", "tail"))
    evidence = [
        integer(n, "a sentence's number") for n in items(item.get("evidence", ()), "evidence")
    ]
    name, symmetric = required(item, "label"), item.get("symmetric") in (True, "true")
    return Fact(head, tail, name, item.get("score"), evidence, *_status(item), symmetric)


def _status(item: Record) -> tuple[str | None, str | None]:
    """Other tools keep the state of a review under this key, which is then an unknown one."""
    status = str(item.get("status")).strip().lower()
    return (status, item.get("cue") or None) if status in STATUSES else (None, None)


def _concept(value: Json) -> str:
    """Ids of genes and species are numbers, which some tools write without quotes."""
    return identifier({"id": value}, "id")


def _descriptions(value: Json) -> list[tuple[str, str]]:
    mapping(value, "descriptions")
    return [(role, string(text, "a description")) for role, text in value.items() if text]


def _unplaced(item: Record) -> Unplaced:
    heads, tails = ([*map(span, objects(item, side))] for side in ("heads", "tails"))
    return Unplaced(required(item, "kind"), _label(item), heads, tails)


def _quote(item: Record) -> str:
    return item["text"] if isinstance(item.get("text"), str) else ""


def _checked(document: Document, listed: list[dict[str, Json]]) -> Document:
    for entity, quoted in zip(document.entities, map(_quote, listed), strict=True):
        if quoted and not alike(quoted, found := document.span_text(entity)):
            raise InputError(
                f"an entity's offsets cover {found!r:.60}, not its text {quoted!r:.60}; they count "
                "words if there are any, else characters, from 0 and with the end exclusive"
            )
    return document


def _objects(record: Record, key: str, where: str | None, report: Report) -> list[dict[str, Json]]:
    found = objects(record, key)
    unknown = {name for item in found for name in item} - _INNER_KEYS[key]
    unknown |= {"status" for item in found if item.get("status") and not _status(item)[0]}
    if unknown:
        report.note_keys((f"{key}.{name}" for name in sorted(unknown)), where)
    return found


def _index(item: Record, key: str) -> int:
    return integer(required(item, key), repr(key))


def _label(item: Record) -> str | None:
    """Our own labels stay exactly as written."""
    value = item.get("label")
    return value if value and isinstance(value, str) else label(value)
