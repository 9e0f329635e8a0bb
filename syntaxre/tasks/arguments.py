"""Constructors' arguments: which there are, and their values as JSON holds them."""

import inspect
import json
import os
import re
from collections.abc import Callable, Collection, Mapping, MutableMapping
from types import NoneType, UnionType
from typing import TypeVar, get_args

from pydantic import TypeAdapter, ValidationError

from syntaxre.errors import InputError
from syntaxre.nn.pair_features import PairFeatures
from syntaxre.processing.markings import Marking
from syntaxre.text.annotations import Json

T = TypeVar("T")
_OBJECT = "an object of "
_SCALARS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def arguments_of(cls: type) -> dict[str, inspect.Parameter]:
    """The named arguments of ``cls``, with those of the bases that its ``**options`` reach."""
    found: dict[str, inspect.Parameter] = {}
    for constructor in filter(None, (vars(base).get("__init__") for base in cls.__mro__)):
        try:
            _, *parameters = inspect.signature(constructor, eval_str=True).parameters.values()
        except NameError:  # a user's annotation, imported only for type checkers
            _, *parameters = inspect.signature(constructor).parameters.values()
        named = {p.name: p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
        found = named | found
        if not any(p.kind is p.VAR_KEYWORD for p in parameters):
            break
    return found


def check_type(name: str, value: Json, annotation: type, *, strict: bool = True) -> None:
    """Refuse text for a number or a switch: ``attention="flase"`` would mean yes."""
    wanted = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
    if not {*wanted} <= {*_SCALARS, NoneType}:
        return
    if not strict and isinstance(value, int | float) and str not in wanted:  # 1 for true
        return
    try:
        plain = value.item() if hasattr(value, "item") else value
        TypeAdapter(annotation).validate_python(plain, strict=True)
    except ValidationError:
        raise InputError(f"{name} must be {_SCALARS[wanted[0]]}, got {value!r}") from None


def make_plain(arguments: MutableMapping[str, Json]) -> None:
    """Turn arguments into JSON's types, which alone load safely. Others must be passed again."""

    def plain(value: object) -> object:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if hasattr(value, "tolist"):
            return value.tolist()
        if isinstance(value, Marking | PairFeatures):  # loading must not fall back on the default
            return _OBJECT + type(value).__qualname__
        if isinstance(value, Collection) and not hasattr(value, "state_dict"):
            return dict(value) if isinstance(value, Mapping) else list(value)
        raise TypeError

    for name in list(arguments):
        try:
            arguments[name] = json.loads(json.dumps(arguments[name], default=plain))
        except TypeError:
            del arguments[name]


def is_object(value: object) -> bool:
    """Whether an argument is not saved as it is, and so must be passed again."""
    make_plain(plain := {"value": value})
    return str(plain.get("value", _OBJECT)).startswith(_OBJECT)


def check_passed_again(arguments: Mapping[str, object]) -> None:
    """Raise for an object of which `make_plain` kept only the name."""
    for name, value in arguments.items():
        if isinstance(value, str) and value.startswith(_OBJECT):
            raise InputError(f"the model was built with {value}; pass one again as {name}=")


def fixed_argument(error: TypeError) -> str | None:
    """The argument that a subclass sets itself, if passing it too was the error."""
    found = re.search(r"multiple values for (?:keyword )?argument '(\w+)'", str(error))
    return found[1] if found else None


def construct(cls: Callable[..., T], saved: dict[str, Json], given: dict[str, Json]) -> T:
    """``cls`` with its saved arguments, but for those that it sets itself."""
    try:
        return cls(**saved | given)
    except TypeError as error:
        if (name := fixed_argument(error)) not in saved:
            raise
    return construct(cls, {k: v for k, v in saved.items() if k != name}, given)
