"""Libraries that only some formats, and exports, need."""

from importlib.util import find_spec

from syntaxre.errors import InputError


def require(library: str, extra: str) -> None:
    if find_spec(library) is None:
        raise InputError(f'this needs {library}; run: pip install "syntaxre[{extra}]"')
