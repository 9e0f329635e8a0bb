"""Universal Propositions. Version 2 has spans; version 1 marks only each argument's head word."""

import re
from collections.abc import Iterator

from syntaxre.errors import InputError
from syntaxre.formats import values
from syntaxre.formats.columns import check_predicates
from syntaxre.formats.files import File
from syntaxre.formats.readers import conllu
from syntaxre.text.annotations import Frame, Span
from syntaxre.text.document import Document

_ROLESET = re.compile(r"[^\s=|:]+\.(\d\d|[A-Z]{2})")
_ARGUMENT = re.compile(r"(.+):(\d{1,9})(?:-(\d{1,9}))?")


def matches(file: File) -> bool:
    if "global.columns" in file.opening:
        return "UP:" in file.opening
    rows = conllu.word_rows(file)
    has_predicate = any(_ROLESET.fullmatch(cell) for row in rows for cell in row[9:11])
    return has_predicate and conllu.matches(file)


def read(file: File) -> Iterator[Document]:
    for block, names in conllu.sentences(file):
        with file.report.guard(block.where):
            columns = conllu.named_columns(block, names)
            listed = columns.get("UP:ARGSPANS", columns.get("UP:ARGHEADS"))
            frames = _from_columns(columns) if listed is None else _from_lists(columns, listed)
            if "Y" in columns.get("DEPS", ()):  # version 1 flags its predicates there
                del columns["DEPS"]
            yield conllu.document(block, columns, file.report, frames)


def _from_lists(columns: conllu.Columns, listed: list[str]) -> list[Frame]:
    senses = columns.get("UP:PRED", columns.get("UP:PREDS", ["_"] * len(listed)))
    return [
        values.frame(word, map(_argument, [] if cell == "_" else cell.split("|")), sense)
        for word, (sense, cell) in enumerate(zip(senses, listed, strict=True))
        if sense != "_" or cell != "_"
    ]


def _argument(text: str) -> Span:
    if not (match := _ARGUMENT.fullmatch(text)):
        raise InputError(f"the argument {text!r:.40} must be written as label:first-last")
    return Span(int(match[2]) - 1, int(match[3] or match[2]), match[1])


def _from_columns(columns: conllu.Columns) -> list[Frame]:
    extra = [*columns.values()][8:]
    # English keeps DEPS and MISC before the roleset; other languages have a Y flag in their place.
    flagged = bool(extra) and "Y" in extra[0]
    senses, *roles = extra[1 if flagged else 2 :] or [[]]
    predicates = [word for word, sense in enumerate(senses) if sense not in ("_", "-")]
    if not predicates and all(role == "_" for column in roles for role in column):
        return []
    check_predicates(predicates, roles)
    return [
        values.frame(
            word,
            (Span(i, i + 1, role) for i, role in enumerate(column) if role != "_"),
            senses[word],
        )
        for word, column in zip(predicates, roles, strict=True)
    ]
