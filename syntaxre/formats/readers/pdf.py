"""A PDF as one document: its text in the order in which it is stored, with its lines."""

import re
from collections import Counter
from collections.abc import Iterator

from syntaxre.errors import InputError
from syntaxre.formats.extras import require
from syntaxre.formats.files import File, check_size, explained
from syntaxre.formats.readers.document import of_text
from syntaxre.text.document import Document

BINARY = True
SUFFIXES = (".pdf",)
_HYPHEN = re.compile(r"[\x02\ufffe](.?)")  # as PDFium gives one at the end of a line
_EDGE = 2  # lines at the top and the foot of a page


def matches(file: File) -> bool:
    return file.magic.startswith(b"%PDF-")


def read(file: File) -> Iterator[Document]:
    pages = [*_pages(file)]
    if not any(pages):
        raise InputError("this PDF has no text, as when it is a scan; run it through OCR first")
    for number in (number for number, lines in enumerate(pages, 1) if not lines):
        file.report.note("a page has no text, as when it is a scan", f"{file.name}, page {number}")
    text = "\n".join(_without_running_heads(pages, file))
    # Cor-poration is one word, and Rolls-Royce keeps its hyphen.
    text = _HYPHEN.sub(lambda match: match[1] if match[1].islower() else f"-{match[1]}", text)
    return of_text(text, file)


def _pages(file: File) -> Iterator[list[str]]:
    require("pypdfium2", "documents")
    import pypdfium2

    size = 0
    remedy = "remove any password, or save it again"
    with explained("PDF", remedy), pypdfium2.PdfDocument(file.seekable()) as pdf:
        for page in pdf:
            text = page.get_textpage().get_text_range()
            page.close()
            check_size(size := size + len(text), "document", file.name)
            yield [line.strip() for line in text.splitlines() if line.strip()]


def _without_running_heads(pages: list[list[str]], file: File) -> Iterator[str]:
    """All lines but those that, up to their numbers, stand at the edge of most pages."""

    def edges(lines: list[str]) -> dict[int, str]:
        rows = range(len(lines) if len(lines) > 2 * _EDGE else 0)
        return {row: re.sub(r"\d+", "0", lines[row]) for row in (*rows[:_EDGE], *rows[-_EDGE:])}

    counts = Counter(line for lines in pages for line in {*edges(lines).values()})
    for lines in pages:
        heads = {row for row, line in edges(lines).items() if counts[line] > max(len(pages) / 3, 1)}
        if heads:
            file.report.note("a page's running head or number was left out", file.name)
        yield from (line for row, line in enumerate(lines) if row not in heads)
