"""Digests by which stored models, runs and studies know their data. They may never change."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

from syntaxre.text.annotations import Frame, Span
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
        values = ", ".join(f"{name}={_field(document, name)!a}" for name in names)
        total.update(f"Document({values})".encode())
    return total.hexdigest()[:16]


def fingerprint_meanings(documents: Iterable[Document]) -> str:
    """A digest of what `fingerprint` leaves out: senses, concepts and facts."""
    total = hashlib.sha256()
    for d in documents:
        facts = [(fact.head, fact.tail, fact.label) for fact in d.facts]
        meanings = [f.sense for f in d.frames], [span.concepts for span in d.entities], facts
        total.update(ascii(meanings).encode())
    return total.hexdigest()[:16]


def fingerprint_fields(splits: Mapping[str, Sequence[Document]], fields: Sequence[str]) -> str:
    """A digest of these fields of each split's documents."""
    total = hashlib.sha256()
    for name, documents in splits.items():
        total.update(name.encode())
        for document in documents:
            total.update(ascii([_field(document, field) for field in fields]).encode())
    return total.hexdigest()[:16]


def _field(document: Document, name: str) -> object:
    if name == "entities":
        return tuple(Span(s.start, s.end, s.label, s.score) for s in document.entities)
    if name == "frames":
        return tuple(Frame(frame.predicate, frame.arguments) for frame in document.frames)
    return getattr(document, name)
