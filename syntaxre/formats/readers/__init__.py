"""Formats that are not JSON.

Each module has ``matches(file)``, which may only look at the file's head, and ``read(file)``,
which yields documents.
"""

from types import ModuleType

from syntaxre.formats.readers import (
    bio,
    brat,
    conll2005,
    conll2012,
    conllu,
    corenlp,
    docbin,
    document,
    propbank,
    semeval,
    table,
    text,
    up,
)

READERS: dict[str, ModuleType] = {
    "semeval": semeval,
    "semeval-corenlp": corenlp,
    "csv": table,
    "brat": brat,
    "conllu": conllu,
    "conll": bio,
    "conll2005": conll2005,
    "conll2012": conll2012,
    "propbank": propbank,
    "up": up,
    "docbin": docbin,
    "text": text,
    "document": document,
}
