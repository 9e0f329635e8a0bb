"""Constructors' arguments: which there are, and their values as JSON holds them."""

import inspect
import json
import os
from collections.abc import Collection, Mapping, MutableMapping
from typing import Any


def arguments_of(cls: Any) -> dict[str, inspect.Parameter]:
    """The named arguments of ``cls`` and of its bases in this library."""
    constructors = [vars(base).get("__init__") for base in cls.__mro__ if is_ours(base)]
    parameters = [p for f in constructors if f for p in inspect.signature(f).parameters.values()]
    return {p.name: p for p in parameters if p.kind is not p.VAR_KEYWORD and p.name != "self"}


def is_ours(cls: type) -> bool:
    return cls.__module__.startswith("syntaxre.")


def make_plain(arguments: MutableMapping[str, Any]) -> None:
    """Turn arguments into JSON's types, which alone load safely. Others must be passed again."""

    def plain(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if hasattr(value, "tolist"):
            return value.tolist()
        if isinstance(value, Collection) and not hasattr(value, "state_dict"):
            return dict(value) if isinstance(value, Mapping) else list(value)
        raise TypeError

    for name in list(arguments):
        try:
            arguments[name] = json.loads(json.dumps(arguments[name], default=plain))
        except TypeError:
            del arguments[name]
