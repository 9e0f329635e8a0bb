"""A Word file as one document, with its tables and then its footnotes."""

from collections.abc import Iterator

from syntaxre.formats.extras import require
from syntaxre.formats.files import File, check_size, explained
from syntaxre.formats.readers.document import of_text
from syntaxre.formats.readers.html import shown_text
from syntaxre.text.document import Document

BINARY = True
SUFFIXES = (".docx",)


def matches(file: File) -> bool:
    return file.magic.startswith(b"PK\x03\x04") and b"word/" in file.sample


def read(file: File) -> Iterator[Document]:
    require("mammoth", "documents")
    import mammoth

    with explained("Word file", "save it again as docx"):
        page = mammoth.convert_to_html(
            file.zipped(), convert_image=lambda _: [], include_embedded_style_map=False
        )
    check_size(len(page.value), "document", file.name)
    if any("was ignored" in message.message for message in page.messages):
        file.report.note("a formula or the like was left out", file.name)
    return of_text(shown_text(page.value), file)
