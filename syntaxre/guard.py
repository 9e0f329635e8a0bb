"""The one check that an output is no input. It goes by file identity, and never by name."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from syntaxre.errors import InputError

Place = str | os.PathLike[str]
_Identity = tuple[int, int]
# What a reader opens beside the file that it is given.
_COMPANIONS = (".ann", ".txt", ".meta")


def check_apart(outputs: Iterable[Place | None], *inputs: object) -> None:
    """Raise if writing one of the ``outputs`` would change one of the ``inputs``.

    An input is a file, a folder with all that it holds, or a list of those. On both sides, ``-``
    is the standard stream. Whatever is no path, such as documents or a Hub name, is passed over.
    """
    written = {found: str(out) for out in outputs if out and (found := _identity(out, sys.stdout))}
    for place in _paths(inputs) if written else ():
        for file in _files(place):
            if (found := _identity(file, sys.stdin)) in written:
                what = "standard input" if file == "-" else file
                problem = f"is part of the input ({what}); write somewhere else"
                raise InputError(problem, "the output" if written[found] == "-" else written[found])


def check_outside(output: Place | None, *corpora: object) -> None:
    """Raise if a new file would lie in a folder that is being read as a corpus."""
    parents = Path(output).resolve().parents if output and output != "-" else ()
    for folder in (Path(place) for place in _paths(corpora) if os.path.isdir(place)):  # noqa: PTH112
        if any(parent.exists() and parent.samefile(folder) for parent in parents):
            raise InputError(f"is part of the input ({folder}); write somewhere else", str(output))


def _paths(inputs: Iterable[object]) -> Iterator[Place]:
    for source in inputs:
        for item in source if isinstance(source, list | tuple) else [source]:
            if isinstance(item, str | os.PathLike) and item != "":
                yield item if item == "-" else os.path.expanduser(item)  # noqa: PTH111


def _files(place: Place) -> Iterator[Place]:
    yield place
    path = Path(place)
    with suppress(OSError, ValueError):  # a name that is no path at all
        if place != "-" and path.is_dir():
            yield from path.rglob("*")
        elif path.suffix.lower() in _COMPANIONS and path.with_suffix(".ann").exists():
            yield from map(path.with_suffix, _COMPANIONS)
        elif place != "-":
            yield f"{place}.dep"


def _identity(place: Place, stream: object) -> _Identity | None:
    """None for what is not there, and for a terminal or a pipe, which nothing can destroy."""
    try:
        found = os.fstat(stream.fileno()) if place == "-" else Path(place).stat()  # type: ignore[attr-defined]
    except (OSError, ValueError, AttributeError):
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
