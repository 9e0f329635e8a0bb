"""Plain text: the whole file one document. Prose that is wrapped at some width is read so."""

from collections.abc import Iterator

from syntaxre.formats.files import File
from syntaxre.text.document import Document


def read(file: File) -> Iterator[Document]:
    yield Document.from_marked(file.text(), id=file.id, source=file.at(1))


def of_text(text: str, file: File) -> Iterator[Document]:
    """The one document of a file, given the text that was taken out of it."""
    if text:
        yield Document.from_text(text, id=file.id, source=file.name)
    else:
        file.report.note("the file shows no text", file.name)
