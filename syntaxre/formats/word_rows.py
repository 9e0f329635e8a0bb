"""Tables with a word in each row, beside its tag and the id of its sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from syntaxre.formats.report import Report
from syntaxre.text.annotations import Json

_WORD = "words?|tokens?|forms?"
_TAG = "(ner|ne|bio|iob2?|entity)(tags?|labels?)?", "tags?|labels?"  # the first kind wins
_SENTENCE = "sent(ence)?(id|idx|index|no|nr|num|number)?"


class Columns(NamedTuple):
    sentence: int
    word: int
    tag: int


def columns_of(names: Iterable[str]) -> Columns | None:
    plain = [re.sub(r"[\W_]", "", name).lower() for name in names]

    def first(*forms: str) -> int | None:
        return next(
            (i for form in forms for i, n in enumerate(plain) if re.fullmatch(form, n)), None
        )

    sentence, word, tag = first(_SENTENCE), first(_WORD), first(*_TAG)
    return None if sentence is None or word is None or tag is None else Columns(sentence, word, tag)


def records(
    names: Sequence[str], columns: Columns, rows: Iterable[tuple[str, list[Json]]], report: Report
) -> Iterator[tuple[str, Json]]:
    """A record for each run of rows with one id. A row without an id goes on with the last."""
    others = [n for i, n in enumerate(names) if i not in columns and n and "Unnamed" not in n]
    place, record = "", dict[str, Json]()
    for where, cells in rows:
        padded = [cell for cell, _ in zip_longest(cells, names)]
        id, word, tag = ("" if padded[i] is None else str(padded[i]).strip() for i in columns)
        if not (word or tag):
            continue
        if not record or id not in ("", record["id"]):
            if record:
                yield place, record
            else:
                report.note_keys(others, where)
            report.note_repeat(
                id, "a sentence's id occurs again later, and was read as a new sentence", where
            )
            place, record = where, {"id": id or None, "tokens": [], "ner_tags": []}
        record["tokens"].append(word)
        record["ner_tags"].append(padded[columns.tag] if type(padded[columns.tag]) is int else tag)
    if record:
        yield place, record
