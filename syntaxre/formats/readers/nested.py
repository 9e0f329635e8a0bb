"""A column of entity tags for each level of nesting, as GENIA has them."""

from collections.abc import Iterator

from syntaxre.formats.files import File
from syntaxre.formats.readers import bio
from syntaxre.text.document import Document

_CHUNKS = {"B-NP", "I-NP", "B-VP", "B-PP"}


def matches(file: File) -> bool:
    layout = bio.layout_of(file)
    if layout is None or len(layout.tags) < 2 or len(layout.tags) < layout.width - 1:
        return False
    rows = [layout.split(line) for line in file.head if layout.fits(line)]
    if any(_CHUNKS.intersection(row[1:]) for row in rows):
        return False
    # Deeper levels are emptier. Gold tags beside predicted ones are not.
    outer, inner = (sum(row[i] != "O" for row in rows) for i in (1, -1))
    return 2 * inner < outer or (not inner and len(layout.tags) > 2)


def read(file: File) -> Iterator[Document]:
    return bio.read(file, nested=True)
