"""CoNLL-2012 (OntoNotes): entities and roles. Parses, word senses and coreference are not read."""

from collections.abc import Iterator
from itertools import groupby

from syntaxre.formats import columns
from syntaxre.formats.files import File
from syntaxre.formats.readers.propbank import is_row, note_masking, rolesets, sentences
from syntaxre.formats.values import sentence
from syntaxre.text.document import Document

_WORD, _FRAMESET, _ENTITIES = 3, 7, 10
_SLASHED = {"/.": ".", "/?": "?", "/-": "-"}  # how transcripts of speech end a sentence


def matches(file: File) -> bool:
    mostly_rows = 2 * sum(map(is_row, file.head)) > len(file.head)
    return mostly_rows or file.opening.startswith("#begin document")


def read(file: File) -> Iterator[Document]:
    for part, blocks in groupby(sentences(file), lambda block: "-".join(block.rows[0].cells[:2])):
        for number, block in enumerate(blocks):
            with file.report.guard(block.where):
                table = block.table(12)
                note_masking(table[_WORD], file, block)
                columns.note_unread("the coreference column", table[-1], block, file.report)
                yield sentence(
                    [_SLASHED.get(word, word) for word in table[_WORD]],
                    entities=columns.bracketed_spans(block, table[_ENTITIES]),
                    frames=columns.bracketed_frames(
                        block, table[_FRAMESET], table[_ENTITIES + 1 : -1], rolesets(table)
                    ),
                    id=f"{part}-{number}",
                    source=block.where,
                )
