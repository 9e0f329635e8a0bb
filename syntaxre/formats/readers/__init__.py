"""Formats that are not JSON.

Each module has ``read(file)``, which yields documents, and may have:

- ``matches(file)``, which may only look at the file's head. Without it, it is never detected.
- ``SUFFIXES``, which claim a file that is too damaged to recognise.
- ``BINARY``, if it reads bytes; ``BY_LINE``, if a single line can tell the format.
- ``served(path)``, the other files of a folder that it reads with ``path``.
"""

from types import ModuleType

from syntaxre.formats.readers import (
    bio,
    bioc_xml,
    brat,
    chemprot,
    conll04,
    conll2005,
    conll2009,
    conll2012,
    conllu,
    corenlp,
    ddi,
    docbin,
    document,
    docx,
    html,
    markdown,
    nested,
    nyt10,
    parquet,
    pdf,
    plain,
    propbank,
    pubtator,
    semeval,
    table,
    text,
    uima_xmi,
    up,
    webanno,
    xlsx,
)

# The first that matches a file reads it.
READERS: dict[str, ModuleType] = {
    "docbin": docbin,
    "parquet": parquet,
    "pdf": pdf,
    "docx": docx,
    "xlsx": xlsx,
    "uima-xmi": uima_xmi,
    "bioc-xml": bioc_xml,
    "ddi": ddi,
    "html": html,
    "webanno": webanno,
    "pubtator": pubtator,
    "chemprot": chemprot,
    "nyt10": nyt10,
    "conll04": conll04,
    "conll2009": conll2009,
    "up": up,
    "conllu": conllu,
    "propbank": propbank,
    "conll2012": conll2012,
    "brat": brat,
    "semeval-corenlp": corenlp,
    "semeval": semeval,
    "conll-nested": nested,
    "conll": bio,
    "conll2005": conll2005,
    "csv": table,
    "text": text,
    "plain": plain,
    "document": document,
    "markdown": markdown,
}
# Text without annotation, whose formats may share a folder.
PROSE = ("text", "document", "html", "markdown", "pdf", "docx")
