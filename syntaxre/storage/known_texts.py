"""Which texts a model has seen. Only the cache of the machine that trained it knows.

A text can be guessed from its checksum, so a model folder holds just the digest of the whole set.
"""

import hashlib
import re
import struct
import zlib
from collections.abc import Iterable
from contextlib import suppress

from syntaxre.errors import InputError
from syntaxre.files import replacing_file
from syntaxre.locations import cache_root
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document

ORDINARY_OVERLAP = 0.2  # public corpora repeat a few short sentences across their splits


def text_checksum(words: Iterable[str]) -> int:
    """32 bits for a text, whatever its case and however it is split. It may never change."""
    return zlib.crc32("".join(words).casefold().encode(errors="replace"))


def checksums_of(documents: Iterable[Document]) -> set[int]:
    """Of each document, and of each of its sentences."""
    parts = (
        d.words[s.start : s.end] for d in documents for s in (Span(0, len(d.words)), *d.sentences)
    )
    return {*map(text_checksum, parts)}


def remember(checksums: Iterable[int]) -> str:
    """Keep the checksums for this user alone. Returns the digest that finds them again."""
    ordered = sorted(checksums)
    packed = struct.pack(f">{len(ordered)}I", *ordered)
    digest, folder = hashlib.sha256(packed).hexdigest()[:16], cache_root() / "texts"
    with suppress(InputError, OSError):  # a cache that cannot be written
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if not (folder / digest).exists():
            with replacing_file(folder / digest) as draft:
                draft.write_bytes(packed)
    return digest


def recall(digest: str | None) -> set[int] | None:
    """The checksums of that digest, or None if this machine does not have them."""
    if digest is None:
        return set()
    if re.fullmatch("[0-9a-f]{16}", digest):  # it may come from anyone
        with suppress(OSError, struct.error):
            return unpacked((cache_root() / "texts" / digest).read_bytes())
    return None


def unpacked(packed: bytes) -> set[int]:
    return {checksum for (checksum,) in struct.iter_unpack(">I", packed)}
