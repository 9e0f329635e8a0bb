"""Formats that are written.

Each module has ``texts(documents, report)``, which yields the file piece by piece, or for a folder
``files(documents, report)``, which yields names and contents. It may have ``SUFFIXES``, which
choose it for a path; the ``ENCODING`` of a path; and ``JSON``, if characters can be escaped.
"""

from types import ModuleType

from syntaxre.formats.writers import (
    brat,
    conll,
    conll2005,
    csv,
    doccano,
    jsonl,
    label_studio,
    prodigy,
    semeval,
    triples,
    tsv,
)

WRITERS: dict[str, ModuleType] = {
    "jsonl": jsonl,
    "semeval": semeval,
    "conll": conll,
    "conll2005": conll2005,
    "csv": csv,
    "tsv": tsv,
    "triples": triples,
    "label-studio": label_studio,
    "doccano": doccano,
    "prodigy": prodigy,
    "brat": brat,
}
