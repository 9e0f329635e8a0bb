"""Libraries that only some formats need."""

from importlib.util import find_spec

from syntaxre.errors import InputError


def require(library: str, extra: str) -> None:
    if find_spec(library) is None:
        raise InputError(f'this format needs {library}; run: pip install "syntaxre[{extra}]"')
