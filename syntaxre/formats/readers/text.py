"""Plain text: each line a document, with or without a marked pair."""

import re
from collections.abc import Iterator

from syntaxre.formats.files import File
from syntaxre.text.document import Document

_NOT_PROSE = re.compile(
    r'\S *\t\s*\S|"\w+": *["\[{\d]|^\s*<(\?xml|!doctype|html)|[\x01-\x08]', re.I
)


def matches(file: File) -> bool:
    """False for columns, JSON, markup and binary data, which must not pass as prose."""
    odd = [bool(_NOT_PROSE.search(line)) for line in file.head]
    return not odd or (2 * sum(odd) < len(odd) and not (odd[0] and file.opening.startswith("<")))


def read(file: File) -> Iterator[Document]:
    for number, text in file.lines():
        if text.strip():
            with file.report.guard(file.at(number)) as where:
                yield Document.from_marked(text, id=str(number), source=where)
