"""Plain text: each line a document, with or without a marked pair."""

import re
from collections import Counter
from collections.abc import Iterator

from syntaxre.errors import InputError
from syntaxre.formats.files import File
from syntaxre.text.document import Document
from syntaxre.text.raw.markup import MARKER, strip_markers

BY_LINE = True
_NOT_PROSE = re.compile(
    r'\S *\t\s*\S|"\w+": *["\[{\d]|^\s*<(\?xml|!doctype|html)|[\x01-\x08]', re.I
)
_INLINE = re.compile(
    r"</(?![eE][12]>)[A-Z]{2,}|\]\([A-Z_]+\)|[/_|][BI]-[A-Z]|\w\w/O\b|\[/E[12]\]|@[A-Z]+\$"
)
_MARKUP = re.compile(r"</(a|b|i|p|em|strong|span|div|li)>|<br ?/?>|\]\((https?:|/)")
_CELL_START = re.compile(r"(?<=\S)[,;|][A-Za-z/]")
_DELIMITER = re.compile(r"[,;|](?:[^\W\d]|<)")


def matches(file: File) -> bool:
    """False for columns, JSON, markup and binary data, which must not pass as prose."""
    odd = [*map(_is_odd, file.head)]
    if _is_numbered_columns(file.head) or _is_delimited(file.head):
        return False
    return not odd or (2 * sum(odd) < len(odd) and not (odd[0] and file.opening.startswith("<")))


def read(file: File) -> Iterator[Document]:
    for number, text in file.lines():
        if text.strip():
            with file.report.guard(file.at(number)) as where:
                if _INLINE.search(text) or _is_odd(text):
                    file.report.note(
                        "a line looks like columns or annotation, but was read as text; name its "
                        "format, or plain if it is text",
                        where,
                    )
                elif _MARKUP.search(text):
                    file.report.note(
                        "a line holds HTML or Markdown, which was read as text; name that format",
                        where,
                    )
                yield _document(text, file.line_id(number), where)


def _document(text: str, id: str, where: str) -> Document:
    try:
        strip_markers(text, where)
    except InputError as error:
        remedy = "; if they are only text, name the format plain"
        raise InputError(error.problem + remedy, where) from None
    return Document.from_marked(text, id=id, source=where)


def _is_delimited(lines: list[str]) -> bool:
    """Whether every line has several cells, with no space after the delimiters as prose has."""
    rows = (len(_CELL_START.findall(line)) > 2 and line.rstrip()[-1] not in ".!?" for line in lines)
    return len(lines) > 1 and all(rows)


def _is_numbered_columns(lines: list[str]) -> bool:
    rows = [line.split() for line in lines if not line.startswith("#")]
    shapes = Counter(len(row) for row in rows if sum(map(str.isdecimal, row[:8])) > 1)
    # Prose may line up too, but ends in a stop.
    stops = sum(row[-1].endswith((".", "!", "?")) for row in rows)
    return len(rows) > 4 and 3 * max(shapes.values(), default=0) > 2 * len(rows) > 4 * stops


def _is_odd(line: str) -> bool:
    row = MARKER.search(line) and len(_DELIMITER.findall(line)) > 1
    return bool(row or _NOT_PROSE.search(line))
