"""Plain text: each line a document, with or without a marked pair."""

import re
from collections.abc import Iterator

from syntaxre.formats.files import File
from syntaxre.text.document import Document
from syntaxre.text.markup import MARKER

_NOT_PROSE = re.compile(
    r'\S *\t\s*\S|"\w+": *["\[{\d]|^\s*<(\?xml|!doctype|html)|[\x01-\x08]', re.I
)
_DELIMITER = re.compile(r"[,;|](?:[^\W\d]|<)")


def matches(file: File) -> bool:
    """False for columns, JSON, markup and binary data, which must not pass as prose."""
    odd = [*map(_is_odd, file.head)]
    return not odd or (2 * sum(odd) < len(odd) and not (odd[0] and file.opening.startswith("<")))


def read(file: File) -> Iterator[Document]:
    for number, text in file.lines():
        if text.strip():
            with file.report.guard(file.at(number)) as where:
                yield Document.from_marked(text, id=str(number), source=where)


def _is_odd(line: str) -> bool:
    row = MARKER.search(line) and len(_DELIMITER.findall(line)) > 1
    return bool(row or _NOT_PROSE.search(line))
