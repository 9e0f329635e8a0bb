"""Each line a document, in which ``<e1>`` is only text. It is never detected, only asked for."""

from collections.abc import Iterator

from syntaxre.formats.files import File
from syntaxre.text.document import Document


def read(file: File) -> Iterator[Document]:
    for number, text in file.lines():
        if text.strip():
            with file.report.guard(file.at(number)) as where:
                yield Document.from_text(text, id=file.line_id(number), source=where)
