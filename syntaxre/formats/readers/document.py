"""Plain text: the whole file one document. It is never detected, only asked for."""

from collections.abc import Iterator

from syntaxre.formats.files import File
from syntaxre.text.document import Document


def read(file: File) -> Iterator[Document]:
    name = file.path.name if file.path else file.name
    yield Document.from_marked(file.text(), id=name, source=file.at(1))
