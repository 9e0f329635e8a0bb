"""Corpora in and documents out. ``docs/formats.md`` describes every format."""

from syntaxre.formats.attachment import attach_trees
from syntaxre.formats.reading import FORMATS, detect_format, read, stream
from syntaxre.formats.records import from_dict
from syntaxre.formats.writers import WRITERS
from syntaxre.formats.writers.jsonl import to_dict
from syntaxre.formats.writing import write

__all__ = [
    "FORMATS",
    "WRITERS",
    "attach_trees",
    "detect_format",
    "from_dict",
    "read",
    "stream",
    "to_dict",
    "write",
]
