"""CoNLL-U, CoNLL-U Plus and CoNLL-X: the syntactic words with their tags and trees."""

import re
from collections.abc import Iterator, Mapping, Sequence

from syntaxre.errors import InputError
from syntaxre.formats import values
from syntaxre.formats.columns import (
    Block,
    after_title,
    blocks,
    commented_relations,
    note_unread,
    split_tabs,
)
from syntaxre.formats.files import File
from syntaxre.formats.report import Report
from syntaxre.text.annotations import Frame
from syntaxre.text.bio import tags_to_spans
from syntaxre.text.document import Document

SUFFIXES = (".conllu", ".conllup")
_STANDARD = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
_TAG = re.compile(r"[O_*]|[BIESLU]-.+")
_NO_WORD = re.compile(r"\d+[-.]\d+")  # a multiword token or an empty node
_ENTITY_COLUMN = re.compile(r"(.*:)?(NER?|NAMEDENTITY|ENTITY|NER_TAGS?)|NER:.*")
_IN_MISC = re.compile(r"(?i)(?:^|\|)(ner?|name|entity|relations?)=")
_ENHANCED_ARC = re.compile(r"\d{1,9}(\.\d+)?:.+")
_CONTENT = re.compile(r"\s*(#|\d+([-.]\d+)?\s)")

Columns = Mapping[str, Sequence[str]]
_Arc = tuple[int | None, str]


def matches(file: File) -> bool:
    rows = word_rows(file)
    fitting = sum(
        len(row) >= 8 and row[0].isdigit() and (row[6].isdigit() or row[6] == "_") for row in rows
    )
    return "global.columns" in file.opening or 2 * fitting > len(rows)


def read(file: File) -> Iterator[Document]:
    for block, names in sentences(file):
        with file.report.guard(block.where):
            if len(block.rows[0].cells) > len(names):
                file.report.note(
                    f"the columns after the first {len(names)} were left out", block.where
                )
            yield document(block, named_columns(block, names), file.report)


def word_rows(file: File) -> list[list[str]]:
    """The cells of the head's lines, for detection."""
    rows = [split_tabs(line) for line in file.head if not line.startswith("#")]
    return [row for row in rows if not _NO_WORD.fullmatch(row[0])]


def sentences(file: File) -> Iterator[tuple[Block, list[str]]]:
    """Each sentence's syntactic words, and the names of the columns."""
    names = _STANDARD
    for block in blocks(file, after_title(file, _CONTENT.match), split_tabs):
        names = block.metadata.get("global.columns", names)
        rows = [row for row in block.rows if not _NO_WORD.fullmatch(row.cells[0])]
        yield Block(rows or block.rows, block.metadata), names.upper().split()


def named_columns(block: Block, names: Sequence[str]) -> dict[str, list[str]]:
    """The columns by name; those past ``names`` are named by their index."""
    table = block.table(min(len(names), 8))
    columns = {names[i] if i < len(names) else str(i): column for i, column in enumerate(table)}
    for number, (row, id) in enumerate(zip(block.rows, columns.get("ID", ()), strict=False), 1):
        if id != str(number):
            raise InputError(
                f"expected word {number}, got {id!r:.20}; number the words from 1, and put "
                "one blank line between sentences",
                row.where,
            )
    return columns


def document(
    block: Block, columns: Columns, report: Report, frames: Sequence[Frame] = ()
) -> Document:
    def filled(name: str) -> Sequence[str] | None:
        return columns[name] if {*columns.get(name, ())} - {"_"} else None

    if "FORM" not in columns:
        raise InputError("the file has no FORM column; merge it with its treebank first")
    for row, head in zip(block.rows, filled("HEAD") or (), strict=False):
        if not head.isdecimal():
            raise InputError(f"the head {head!r:.20} is not a number; mend column HEAD", row.where)
    entities = []
    for name, column in columns.items():
        if _ENTITY_COLUMN.fullmatch(name) and all(map(_TAG.fullmatch, column)):
            entities += tags_to_spans(["O" if tag in "_*" else tag for tag in column])
        elif not (name in _STANDARD.split() or name.isdecimal() or name.startswith("UP:")):
            note_unread(f"the column {name:.40}", column, block, report)
    for name in {key for cell in {*columns.get("MISC", ())} for key in _IN_MISC.findall(cell)}:
        report.note(f"{name}= in the column MISC was left out", block.where)
    return values.sentence(
        columns["FORM"],
        relations=commented_relations(block, entities),
        entities=entities,
        **values.tree(filled("HEAD"), filled("DEPREL")),
        enhanced=_enhanced(block, columns, report) if filled("HEAD") and filled("DEPS") else None,
        pos=filled("UPOS"),
        text=block.metadata.get("text"),
        id=block.metadata.get("sent_id"),
        source=block.where,
        frames=frames,
    )


def _enhanced(block: Block, columns: Columns, report: Report) -> list[list[_Arc]] | None:
    """The column DEPS. A word that hangs only on an empty node keeps its arc of the tree."""
    cells = [cell.split("|") if cell != "_" else [] for cell in columns["DEPS"]]
    if not all(_ENHANCED_ARC.fullmatch(arc) for row in cells for arc in row):
        report.note("the column DEPS holds no enhanced dependencies, and was left out", block.where)
        return None
    rows, labels = [], columns.get("DEPREL") or ["dep"] * len(cells)
    for word, row in enumerate(cells):
        arcs = [arc.split(":", 1) for arc in row]
        kept = [(head, label) for head, label in arcs if head.isdecimal() and int(head) != word + 1]
        kept = kept or [(columns["HEAD"][word], labels[word])]
        rows.append([(int(head) - 1 if int(head) else None, label) for head, label in kept])
    return rows
