"""Python's and numpy's values in the types of JSON."""

import json
import os
from collections.abc import Callable, Collection, Mapping, Set
from typing import Any


def _refuse(value: object) -> Any:
    raise TypeError(f"JSON cannot hold a {type(value).__name__}")


def plain(value: object, otherwise: Callable[[object], Any] = _refuse) -> Any:
    """``value`` as dicts, lists and scalars. ``otherwise`` converts any other object in it."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if hasattr(value, "tolist"):
        return plain(value.tolist(), otherwise)
    if isinstance(value, int | float | str):  # such as a member of an Enum
        return json.loads(json.dumps(value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {str(name): plain(item, otherwise) for name, item in value.items()}
    if isinstance(value, bytes) or not isinstance(value, Collection):
        return otherwise(value)
    items = [plain(item, otherwise) for item in value]
    return sorted(items, key=str) if isinstance(value, Set) else items
