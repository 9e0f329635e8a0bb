"""Telling a file's format from its first lines."""

from syntaxre.errors import InputError
from syntaxre.formats.columns import TITLE_LINES
from syntaxre.formats.files import File
from syntaxre.formats.json_values import opens_json
from syntaxre.formats.readers import READERS, docbin

JSON = "json"  # any of the record formats, which are told apart record by record

_BY_CONTENT = (
    "up",
    "conllu",
    "propbank",
    "conll2012",
    "brat",
    "semeval-corenlp",
    "semeval",
    "conll",
    "conll2005",
    "csv",
)
# A file too damaged to recognise still gets the errors of the format that its name promises.
_BY_SUFFIX = {
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], JSON),
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys([".bio", ".conll", ".iob", ".iob2"], "conll"),
    ".ann": "brat",
    ".conllu": "conllu",
    ".conllup": "conllu",
    ".spacy": "docbin",
}


def detect(file: File) -> str:
    """The name of a reader, or `JSON`."""
    if docbin.matches(file):
        return "docbin"
    if opens_json(file.opening) and not file.opening.endswith(("\tO", " O")):
        return JSON
    if any(line.lstrip().startswith('{"') for line in file.head[:TITLE_LINES]):
        return JSON
    for name in _BY_CONTENT:
        if READERS[name].matches(file):
            return name
    if file.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[file.suffix]
    if not READERS["text"].matches(file):
        raise InputError(
            f"this is neither prose nor a known format: {file.opening!r:.60}; name the format "
            "(text reads each line as it is)",
            file.at(1),
        )
    return "text"
