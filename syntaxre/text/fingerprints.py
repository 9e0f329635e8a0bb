"""Digests by which stored models, runs and studies know their data. They may never change."""

import base64
import hashlib
import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence

from syntaxre.text.annotations import Frame, Span
from syntaxre.text.document import Document

TEXTS = ("texts", "held_out")  # the keys of a model's provenance that hold `texts_of`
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


def text_digest(words: Iterable[str]) -> int:
    """32 bits for a text, whatever its case and however it is split."""
    return zlib.crc32("".join(words).casefold().encode(errors="replace"))


def texts_of(documents: Iterable[Document]) -> str:
    """The `text_digest` of each document and of each of its sentences, packed into a string."""
    parts = (
        d.words[s.start : s.end] for d in documents for s in (Span(0, len(d.words)), *d.sentences)
    )
    return _packed({*map(text_digest, parts)})


def texts_in(packed: str) -> set[int]:
    return {digest for (digest,) in struct.iter_unpack(">I", base64.urlsafe_b64decode(packed))}


def merged_texts(first: str, second: str) -> str:
    return _packed(texts_in(first) | texts_in(second))


def _packed(digests: set[int]) -> str:
    return base64.urlsafe_b64encode(struct.pack(f">{len(digests)}I", *sorted(digests))).decode()


def _field(document: Document, name: str) -> object:
    if name == "entities":
        return tuple(Span(s.start, s.end, s.label, s.score) for s in document.entities)
    if name == "frames":
        return tuple(Frame(frame.predicate, frame.arguments) for frame in document.frames)
    return getattr(document, name)
