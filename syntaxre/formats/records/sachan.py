"""The JSON lines of Sachan et al. (2021): one predicate a row, with BIO tags and a tree."""

from collections.abc import Iterator, Sequence

from syntaxre.errors import InputError
from syntaxre.formats import values
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, items, required
from syntaxre.text.annotations import Json
from syntaxre.text.bio import tags_to_spans
from syntaxre.text.document import Document

KEYS = {"id", "tokens", "dep_head", "dep_label", "tags", "verb_indicator", "metadata"}


def matches(record: Record) -> bool:
    return "dep_head" in record or "verb_indicator" in record


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    words = items(required(record, "tokens"), "the tokens")
    spans = tags_to_spans([values.label(tag) or "" for tag in _column(record, "tags", len(words))])
    frames = []
    if "verb_indicator" in record:
        flags = _column(record, "verb_indicator", len(words))
        verbs = [i for i, flag in enumerate(flags) if values.integer(flag, "a verb indicator")]
        if spans and not verbs:
            report.note("the tags of a row without a verb were left out", where)
        spans, frames = [], [values.frame(verb, spans) for verb in verbs[:1]]
    yield values.sentence(
        words,
        **values.tree(record.get("dep_head"), record.get("dep_label")),
        entities=spans,
        frames=frames,
        id=values.identifier(record, "id"),
        source=where,
    )


def _column(record: Record, key: str, length: int) -> Sequence[Json]:
    column = items(required(record, key), repr(key))
    if column and isinstance(column[0], list):  # the pair [values, tokens]
        column = column[0]
    if len(column) != length:
        raise InputError(f"{length} tokens have {len(column)} {key}; give one for each token")
    return column
