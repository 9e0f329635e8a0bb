"""Parses on disk. The cache only saves time, so no fault in it stops a run."""

import hashlib
import json
import sqlite3
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import wraps
from pathlib import Path

from syntaxre.errors import InputError, InputWarning
from syntaxre.formats import from_dict, to_dict
from syntaxre.locations import cache_root
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

_SCHEMA = "CREATE TABLE IF NOT EXISTS parses (key BLOB PRIMARY KEY, value BLOB)"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

_STEP = 1024  # documents between two writes

Parse = Callable[[list[Document]], Sequence[Document]]


def cached_parser(function: Parse, version: str) -> Parse:
    """``function``, with its parses kept on disk as spaCy's are.

    Args:
        function: A parser: it takes a list of documents, and returns them with their trees.
        version: What its trees depend on beside the text, such as ``"stanza 1.10, en, ewt"``.
            No code can tell which model a function uses, so change this whenever that changes.

    Examples:
        >>> def flat(documents):
        ...     return [d.replace(heads=[None, *[0] * (len(d.words) - 1)]) for d in documents]
        >>> cached_parser(flat, version="flat 1")([Document(["Mia", "runs", "Zorbo"])])[0].heads
        (None, 0, 0)
    """

    @wraps(function, updated=())
    def parser(documents: Iterable[Document]) -> list[Document]:
        key = "function", getattr(function, "__qualname__", None), version
        return through_cache(function, [*documents], key, ParseCache(cache_root()))

    vars(parser)["version"] = version
    return parser


def through_cache(
    parse: Parse, documents: list[Document], key: tuple[Json, ...], cache: "ParseCache"
) -> list[Document]:
    """The parsed documents. ``parse`` gets only those that the cache lacks under this ``key``."""
    parsed = []
    for some in (documents[start : start + _STEP] for start in range(0, len(documents), _STEP)):
        bare = [document.replace(meta={}) if document.meta else document for document in some]
        keys = [hashlib.sha256(ascii((*key, to_dict(d))).encode()).digest() for d in bare]
        records = cache.read(keys)
        if missing := {own: d for own, d in zip(keys, bare, strict=True) if own not in records}:
            found = [*parse([*missing.values()])]
            if len(found) != len(missing):
                raise InputError(f"the parser returned {len(found)} documents for {len(missing)}")
            cache.write(fresh := dict(zip(missing, map(to_dict, found), strict=True)))
            records |= fresh
        parsed += [
            from_dict(records[own]).replace(source=document.source, meta=document.meta)
            for own, document in zip(keys, some, strict=True)
        ]
    return parsed


class ParseCache:
    """JSON values by key, in one SQLite file that processes may share."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "parses.sqlite"
        self._failed = False

    def read(self, keys: Iterable[bytes]) -> dict[bytes, Json]:
        """The values of those keys that are stored and intact."""
        found = {}
        with self._tolerant(), closing(self._connect()) as database:
            for key in keys:
                for (value,) in database.execute("SELECT value FROM parses WHERE key = ?", [key]):
                    # SQLite does not notice a changed byte in a value; zlib's checksum does.
                    with suppress(zlib.error, TypeError):
                        found[key] = json.loads(zlib.decompress(value))
        return found

    def write(self, values: Mapping[bytes, Json]) -> None:
        """Store all of ``values``, or none."""
        if self._failed or not values:
            return
        rows = [(key, zlib.compress(json.dumps(value).encode())) for key, value in values.items()]
        with self._tolerant(), closing(self._connect()) as database, database:
            database.executemany("INSERT OR REPLACE INTO parses VALUES (?, ?)", rows)

    def _connect(self) -> sqlite3.Connection:
        # A connection for each batch: none crosses a fork or a thread, or outlives a damaged file.
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self.path, timeout=30)
        try:
            database.execute(_SCHEMA)
        except sqlite3.Error:
            database.close()
            raise
        return database

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            if self._failed:
                return
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if (code in _DAMAGED or isinstance(error, UnicodeDecodeError)) and self._discard():
                problem = "was damaged, and has been emptied"
            else:
                self._failed = True
                problem = f"cannot be written ({error}); set SYNTAXRE_CACHE to a folder that can"
            warnings.warn(f"the parse cache {self.path} {problem}", InputWarning, stacklevel=1)

    def _discard(self) -> bool:
        try:
            self.path.unlink(missing_ok=True)
        except OSError:
            return False
        return True
