"""A model folder names no folder of the machine that trained it, and still finds its parser there.

A path is stored as ``local:DIGEST:NAME``. The user's cache knows the path of each digest. ``NAME``
is relative to the model folder if the two lie side by side, so that they can move together.
"""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from syntaxre.errors import InputError
from syntaxre.files import replace_file
from syntaxre.locations import cache_root
from syntaxre.text.annotations import Json

_STORED = re.compile(r"local:([0-9a-f]{16}):(.*)", re.DOTALL)
_ALWAYS_PATHS = ("name", "backbone", "_name_or_path")
# Labels may look like paths, as Freebase's /people/person does.
_NEVER_PATHS = (
    "labels",
    "entity_types",
    "markers",
    "negative",
    "symmetric",
    "type_pairs",
    "scores",
)


def hidden(config: dict[str, Json], folder: Path) -> dict[str, Json]:
    """The config to be saved in ``folder``, without absolute paths."""
    around = folder.absolute().parent

    def stored(key: str, text: str) -> str:
        if not os.path.isabs(text) or not (key in _ALWAYS_PATHS or os.path.exists(text)):  # noqa: PTH110, PTH117
            return text
        path, digest = Path(text), hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
        with suppress(InputError):  # a cache that cannot be written
            replace_file(cache_root() / "places" / digest, text)
        is_beside = around in path.parents[:2] and around not in (
            Path.home().parent,
            Path(around.anchor),
        )
        name = f"../{path.relative_to(around).as_posix()}" if is_beside else path.name
        return f"local:{digest}:{name}"

    return _mapped(config, stored)


def revealed(config: Json, folder: Path) -> Json:
    """The saved config with the paths that can be found here, and else with their last names."""

    def path(key: str, text: str) -> str:
        if not (match := _STORED.fullmatch(text)):
            return text
        with suppress(OSError, ValueError):
            known = (cache_root() / "places" / match[1]).read_text("utf-8")
            if Path(known).exists():
                return known
        beside = folder.absolute() / match[2]
        is_there = match[2].startswith("../") and os.path.exists(beside)  # noqa: PTH110
        return os.path.normpath(beside) if is_there else Path(match[2]).name

    return _mapped(config, path)


def public_name(text: str) -> str:
    """A path as a report shows it: from the working folder, or else its name and a digest."""
    if not (path := Path(text)).is_absolute():
        return text
    if path.is_relative_to(here := Path.cwd()) and len(here.parts) > 2:
        return path.relative_to(here).as_posix()
    return f"{path.name}#{hashlib.sha256(os.fsencode(text)).hexdigest()[:4]}"


def for_report(settings: Json) -> Json:
    """Settings with the `public_name` of each path."""
    return _mapped(settings, lambda _, text: public_name(text))


def _mapped(value: Json, change: Callable[[str, str], str], key: str = "") -> Json:
    if key in _NEVER_PATHS:
        return value
    if isinstance(value, dict):
        return {name: _mapped(own, change, name) for name, own in value.items()}
    if isinstance(value, list):
        return [_mapped(own, change, key) for own in value]
    return change(key, value) if isinstance(value, str) else value
