"""Digests by which stored runs and studies know their data. They may never change."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

from syntaxre.text.document import Document

_FIELDS = (
    *("words", "heads", "deprels", "entities", "relations", "frames", "text", "id", "pos"),
    *("soft_heads", "sentence_starts", "provisional"),
)


def fingerprint(documents: Iterable[Document | None], *, meta: bool = False) -> str:
    """A digest of the fields that documents had in format 1, and if asked of their ``meta``."""
    total = hashlib.sha256()
    for document in documents:
        if document is None:
            total.update(b"None")
            continue
        names = (*_FIELDS, "meta") if meta else _FIELDS
        values = ", ".join(f"{name}={getattr(document, name)!a}" for name in names)
        total.update(f"Document({values})".encode())
    return total.hexdigest()[:16]


def fingerprint_fields(splits: Mapping[str, Sequence[Document]], fields: Sequence[str]) -> str:
    """A digest of these fields of each split's documents."""
    total = hashlib.sha256()
    for name, documents in splits.items():
        total.update(name.encode())
        for document in documents:
            total.update(ascii([getattr(document, field) for field in fields]).encode())
    return total.hexdigest()[:16]
