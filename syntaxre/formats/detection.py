"""Telling a file's format from its first lines."""

import re

from syntaxre.errors import InputError
from syntaxre.formats.columns import TITLE_LINES
from syntaxre.formats.files import File
from syntaxre.formats.json_values import opens_json
from syntaxre.formats.readers import PROSE, READERS
from syntaxre.text.raw.layout import is_wrapped
from syntaxre.text.raw.markup import MARKER

JSON = "json"  # any of the record formats, which are told apart record by record

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# One line of these could be prose, so a pipe must show more.
_MAYBE_COLUMNS = re.compile(
    r"\s*(#\s*[\w. ]+=|#begin|#$|-DOCSTART-|<(?!e[12]>)|[\[{]|sep=)"
    r"|.*\s(O|[BIESLUM]-\S+|-|\S*\*\S*)$"
)


def detect(file: File, given: str | None = None) -> str:
    """The name of a reader, or `JSON`; ``given``, if there is one."""
    if given is None:
        for name, reader in READERS.items():
            if getattr(reader, "BINARY", False) and reader.matches(file):
                return name
        if (named := promised(file.suffix) or "") in PROSE:
            return named
        if opens_json(file.opening) and not file.opening.endswith(("\tO", " O")):
            return JSON
    if file.is_pipe and (given is None or getattr(READERS.get(given), "BY_LINE", False)):
        # What has arrived decides, where it can: the writer may be waiting for an answer.
        file.head = file.arrived()
        found = _by_lines(file) or ""
        unsure = found == "text" and any(_MAYBE_COLUMNS.match(line.rstrip()) for line in file.head)
        if given in (None, found) and getattr(READERS.get(found), "BY_LINE", False) and not unsure:
            return found
        del file.head
    if format := given or _by_lines(file):
        return format
    raise InputError(
        f"this is neither prose nor a known format: {file.opening!r:.60}; name the format "
        "(text reads each line as it is)",
        file.at(1),
    )


def promised(suffix: str) -> str | None:
    """The format that a file's extension stands for."""
    names = (name for name, reader in READERS.items() if suffix in getattr(reader, "SUFFIXES", ()))
    return JSON if suffix in _JSON_SUFFIXES else next(names, None)


def _by_lines(file: File) -> str | None:
    if any(line.lstrip().startswith('{"') for line in file.head[:TITLE_LINES]):
        return JSON
    for name, reader in READERS.items():
        if hasattr(reader, "matches") and reader.matches(file):
            if name == "text" and not promised(file.suffix) and _is_wrapped(file.head):
                return "document"
            # A file too damaged to recognise gets the errors of the format that its name promises.
            return (promised(file.suffix) or name) if name == "text" else name
    return promised(file.suffix)


def _is_wrapped(lines: list[str]) -> bool:
    return is_wrapped(lines) and not any(map(MARKER.search, lines))
