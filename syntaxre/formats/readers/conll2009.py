"""CoNLL-2009: trees, and for each predicate a column that marks its arguments' head words."""

import re
from collections.abc import Iterator

from syntaxre.formats import values
from syntaxre.formats.columns import after_title, blocks, check_predicates, split_tabs
from syntaxre.formats.files import File
from syntaxre.formats.readers import conllu
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document

_FORM, _HEAD, _DEPREL, _IS_PREDICATE, _ROLESET = 1, 8, 10, 12, 13


def matches(file: File) -> bool:
    rows = conllu.word_rows(file)
    return 2 * sum(map(_is_row, rows)) > len(rows)


def read(file: File) -> Iterator[Document]:
    for block in blocks(file, after_title(file, re.compile(r"\s*(#|\d+\s)").match), split_tabs):
        with file.report.guard(block.where):
            table = [*conllu.named_columns(block, ["ID"]).values()]
            block.table(_ROLESET + 1)
            flags = zip(table[_IS_PREDICATE], table[_ROLESET], strict=True)
            predicates = [word for word, cells in enumerate(flags) if cells != ("_", "_")]
            roles = table[_ROLESET + 1 :] or [[]] * len(predicates)  # test files have none
            check_predicates(predicates, roles)
            frames = [
                values.frame(
                    word,
                    (Span(i, i + 1, r) for i, r in enumerate(column) if r != "_"),
                    table[_ROLESET][word],
                )
                for word, column in zip(predicates, roles, strict=True)
            ]
            predicted = "_" in table[_HEAD]  # each gold column has a predicted one after it
            heads, deprels = table[_HEAD + predicted], table[_DEPREL + predicted]
            yield values.sentence(
                table[_FORM],
                **values.tree(None if {*heads} == {"_"} else heads, deprels),
                frames=frames,
                source=block.where,
            )


def _is_row(row: list[str]) -> bool:
    if len(row) <= _ROLESET or not row[0].isdigit() or row[6].isdigit():
        return False
    return row[_IS_PREDICATE] in "Y_" and (row[_HEAD].isdigit() or row[_HEAD + 1].isdigit())
