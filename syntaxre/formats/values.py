"""Values as corpora spell them, turned into a document's."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import TypedDict, Unpack

from syntaxre.errors import InputError
from syntaxre.formats.counting import alike
from syntaxre.formats.report import Report
from syntaxre.text.annotations import Frame, Json, Relation, Span
from syntaxre.text.document import Document

ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
ESCAPE = re.compile("|".join(ESCAPES), re.IGNORECASE)
_NUMBER = re.compile(r"\s*-?\d{1,18}(\.\d+)?([eE]\+?\d\d?)?\s*")

Record = Mapping[str, Json]


class Tree(TypedDict, total=False):
    heads: Sequence[int | None]
    deprels: Sequence[str] | None


class Fields(Tree, total=False):
    """What a reader may give a `Document` beside its words."""

    entities: Sequence[Span]
    relations: Sequence[Relation]
    frames: Sequence[Frame]
    enhanced: Json
    pos: Sequence[str] | None
    text: str | None
    id: str | None
    source: str | None
    meta: Record


def unescape(word: str) -> str:
    """``word`` with brackets in place of the Penn Treebank's names for them."""
    return ESCAPE.sub(lambda name: ESCAPES[name[0].upper()], word) if "B-" in word.upper() else word


def sentence(words: Json, **fields: Unpack[Fields]) -> Document:
    """A document of one tokenised sentence."""
    words = tokens(words)
    return Document(words, sentence_starts=[0] if words else None, **fields)


def tokens(value: object) -> list[str]:
    return [
        unescape(word) if isinstance(word, str) else word for word in items(value, "the tokens")
    ]


def tree(heads: Json, deprels: Json = None) -> Tree:
    """A document's ``heads`` and ``deprels``, from heads that count from 1."""
    if heads is None:
        return {}
    heads = [integer(head, "a head") for head in items(heads, "the heads")]
    for word, head in enumerate(heads, 1):
        if not 0 <= head <= len(heads) or head == word:
            raise InputError(
                f"word {word} of {len(heads)} has the head {head}; in this format heads count "
                "from 1, and a root's head is 0"
            )
    if heads and 0 not in heads:
        raise InputError("the heads form a cycle; in this format a root's head is 0")
    if deprels is not None:
        deprels = arc_labels(items(deprels, "the deprels"))
    return {"heads": [head - 1 if head else None for head in heads], "deprels": deprels}


def arc_labels(names: Iterable[str]) -> list[str]:
    """Corpora spell the root's label both ways; read from a file, it is always ``root``."""
    return ["root" if name == "ROOT" else name for name in names]


def frame(predicate: int, spans: Iterable[Span], sense: str | None = None) -> Frame:
    """A frame without the ``V`` span that only repeats its predicate."""
    arguments = [span for span in spans if span != Span(predicate, predicate + 1, "V")]
    return Frame(predicate, arguments, None if sense in ("_", "-", "Y") else sense)


def inclusive(start: object, last: object, name: object = None) -> Span:
    """The span from ``start`` up to and including ``last``."""
    return Span(integer(start, "a start"), integer(last, "an end") + 1, label(name))


def bounds(record: Record, first: str, second: str) -> tuple[int, int]:
    """The whole numbers under two keys."""
    a, b = (integer(required(record, key), repr(key)) for key in (first, second))
    return a, b


def check_quote(
    words: Sequence[str], span: Span, quoted: object, where: str | None, report: Report
) -> None:
    """Note a name that is not its entity's words. It is no fault, as corpora normalise names."""
    covered = " ".join(map(str, words[span.start : span.end]))
    if isinstance(quoted, str) and not alike(unescape(quoted), unescape(covered)):
        report.note(
            "an entity's name is not the text at its offsets, which were kept",
            f"{where or 'record'} ({quoted!r:.40}, {covered!r:.40})",
        )


def string(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} must be a string, got {value!r:.40}")
    return value


def integer(value: object, what: str) -> int:
    if type(value) is int:
        return value
    if isinstance(value, str | float) and _NUMBER.fullmatch(str(value)):
        number = Decimal(str(value))
        # 1.9E+01 is 19, but 2E+01 may have been rounded.
        if number == int(number) and int(number.as_tuple().exponent) <= 0:
            return int(number)
    raise InputError(f"{what} must be a whole number, got {value!r:.40}")


def label(value: object) -> str | None:
    """A label without surrounding space; None for a blank."""
    if value is None or isinstance(value, str):
        return (value or "").strip() or None
    raise InputError(
        f"the label {value!r:.40} is not a name; replace class numbers by their names, or pass the "
        "Hugging Face dataset itself, whose features hold them"
    )


def identifier(record: Record, *keys: str) -> Json:
    """The first of ``keys`` that the record has; numbers become strings."""
    value = next((record[key] for key in keys if key in record), None)
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    return str(int(value or 0)) if is_whole else value


def meta(value: object, where: str | None, report: Report) -> dict[str, Json]:
    """Whatever a record has as its ``meta``, as a JSON object."""

    def plain(item: object) -> object:
        if hasattr(item, "tolist"):
            return item.tolist()
        report.note("a value in meta that JSON cannot hold was kept as text", where)
        return str(item)

    def null(name: str) -> None:
        report.note(f"{name} in meta was kept as null", where)

    if not isinstance(value, Mapping):
        report.note('a meta that is not an object was kept as {"value": ...}', where)
        value = {"value": value}
    try:
        return json.loads(json.dumps(dict(value), default=plain), parse_constant=null)
    except (TypeError, ValueError, RecursionError):
        return {"value": plain(value)}


def required(record: Record, key: str) -> Json:
    if record.get(key) is None:
        raise InputError(f"the key {key!r} is missing beside {[*record]!r:.120}; add it")
    return record[key]


def items(value: object, what: str, at_least: int = 0) -> Sequence[Json]:
    if not isinstance(value, list | tuple) or len(value) < at_least:
        size = f" of {at_least} items" if at_least else ""
        raise InputError(f"{what} must be a list{size}, got {value!r:.60}")
    return value


def mapping(value: object, what: str) -> dict[str, Json]:
    """An object with its keys in lower case, its nulls left out, and arrays as lists."""
    if not isinstance(value, Mapping):
        raise InputError(f"{what} must be an object with named keys, got {value!r:.60}")
    return {
        str(key).strip().lower(): item.tolist() if hasattr(item, "tolist") else item
        for key, item in value.items()
        if item is not None
    }


def objects(record: Record, key: str) -> list[dict[str, Json]]:
    """The list of objects under ``key``, which Arrow may have turned into an object of lists."""
    value = record.get(key, ())
    if isinstance(value, Mapping) and all(isinstance(column, list) for column in value.values()):
        if len({len(column) for column in value.values()}) > 1:
            raise InputError(f"the lists under {key!r} differ in length; give a list of objects")
        value = [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    return [mapping(item, f"each of {key!r}") for item in items(value, repr(key))]
