"""Entities as a column of BIO tags."""

from collections.abc import Iterable, Iterator

from syntaxre.formats.report import Report
from syntaxre.formats.writers import parts
from syntaxre.text.bio import spans_to_tags
from syntaxre.text.document import Document

SUFFIXES = (".bio", ".conll", ".iob", ".iob2")


def texts(documents: Iterable[Document], report: Report) -> Iterator[str]:
    for document in documents:
        parts.note_unwritten(document, report, "relations", "frames")
        tags = spans_to_tags(parts.flat(document.entities, document, report), len(document.words))
        ends = {sentence.end for sentence in document.sentences}
        lines = []
        for i, cells in enumerate(zip(document.words, tags, strict=True), 1):
            lines.append("\t".join(parts.unspaced(cell, document, report) for cell in cells) + "\n")
            if i == len(tags) or (i in ends and not tags[i].startswith("I-")):
                lines.append("\n")
        yield "".join(lines)
