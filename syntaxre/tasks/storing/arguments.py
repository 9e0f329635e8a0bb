"""A task's constructor arguments: what it received, and how stored ones reach it again."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args

from pydantic import TypeAdapter, ValidationError

from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import Description
from syntaxre.errors import InputError
from syntaxre.introspection import arguments_of, is_built_in
from syntaxre.nn.pair_features import PairFeatures
from syntaxre.plain import plain
from syntaxre.processing.markings import Marking
from syntaxre.storage.model_folder import CONFIG, damaged
from syntaxre.text.annotations import Json

T = TypeVar("T")
Constructor = TypeVar("Constructor", bound=Callable[..., None])

NEVER_SAVED = ("encoder", "auxiliaries")
_OBJECT = "an object of "
_SCALARS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_HINTS = {"encoder": Encoder | Description, "labels": Sequence[str]}  # LightningCLI needs these


@dataclass
class Arguments:
    """The arguments of a task's constructors, by name.

    Attributes:
        built_in: Those of our classes.
        subclass: Those of the user's.
        outermost: The names that the task's own class took, which it can be passed again.
        objects: What replaced a default of that class and cannot be saved, so that loading does
            not fall back on the default.
    """

    built_in: dict[str, Json] = field(default_factory=dict)
    subclass: dict[str, Json] = field(default_factory=dict)
    outermost: list[str] = field(default_factory=list)
    objects: dict[str, str] = field(default_factory=dict)


def construct(
    cls: type[T],
    *args: object,
    given: Mapping[str, Json],
    offered: Arguments,
    binding: bool = False,
) -> T:
    """``cls(*args, **given)``, where each constructor finds what it is not passed in ``offered``.

    They cannot simply be passed, since a subclass may set any of them itself. If ``binding``, the
    built-in ones also replace what it sets.
    """
    task = cls.__new__(cls)
    vars(task)["_offer"] = offered, binding
    cast(Any, task).__init__(*args, **given)
    del vars(task)["_offer"]
    return task


def recording(constructor: Constructor) -> Constructor:
    """The constructor, which now takes what `construct` offers, and notes its `Arguments`."""
    parameters = inspect.signature(constructor).parameters
    constructor.__annotations__ |= {
        name: hint
        for name, hint in _HINTS.items()
        if name in parameters and name not in constructor.__annotations__
    }
    is_ours = is_built_in(constructor)
    _, *named = (
        k for k, p in parameters.items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    )

    @wraps(constructor)
    def recorded(task: object, *args: Any, **options: Any) -> None:
        offered, binding = vars(task).get("_offer", (Arguments(), False))
        offers = offered.built_in if is_ours else offered.subclass
        call = inspect.signature(constructor).bind_partial(task, *args, **options)
        for name in offers.keys() & named:
            value = offers.pop(name)
            if name not in call.arguments and is_object(value):
                raise InputError(f"the model was built with {value}; pass one again as {name}=")
            if name not in call.arguments or (binding and is_ours and not is_object(value)):
                call.arguments[name] = value
        args, options = call.args, call.kwargs
        call.apply_defaults()
        received = {name: call.arguments[name] for name in named if name in call.arguments}
        if "_arguments" not in vars(task):
            objects = {} if is_ours else _replacing_defaults(received, parameters)
            received |= {} if is_ours else options
            vars(task)["_arguments"] = Arguments(outermost=[*received], objects=objects)
        notes = getattr(vars(task)["_arguments"], "built_in" if is_ours else "subclass")
        notes.update(saveable(received) | notes)
        constructor(*args, **options)

    return cast(Constructor, recorded)


def _replacing_defaults(
    received: Mapping[str, object], parameters: Mapping[str, inspect.Parameter]
) -> dict[str, str]:
    return {
        name: _OBJECT + type(value).__qualname__
        for name, value in received.items()
        if name not in NEVER_SAVED and is_object(value)
        if all(parameters[name].default is not usual for usual in (value, inspect.Parameter.empty))
    }


def built_in_base(cls: type) -> type:
    return next(base for base in cls.__mro__ if is_built_in(base))


def changed_defaults(cls: type) -> dict[str, Json]:
    """The arguments of ours to which a subclass gives a default of its own."""
    ours, theirs = (
        saveable({name: own.default for name, own in arguments_of(owner).items()})
        for owner in (built_in_base(cls), cls)
    )
    return {k: v for k, v in theirs.items() if k in ours and v not in (None, ours[k])}


def saveable(arguments: Mapping[str, object]) -> dict[str, Json]:
    """The arguments in JSON's types, which alone load safely. Others must be passed again."""

    def named(value: object) -> str:
        if isinstance(value, Marking | PairFeatures):  # loading must not fall back on the default
            return _OBJECT + type(value).__qualname__
        raise TypeError

    found = {}
    for name, value in arguments.items():
        # LightningCLI keeps its own notes among the hyperparameters, under such names.
        if name not in NEVER_SAVED and not name.startswith("_"):
            try:
                found[name] = plain(value, named)
            except TypeError:
                continue
    return found


def is_object(value: object) -> bool:
    """Whether an argument is not saved as it is, and so must be passed again."""
    return str(saveable({"value": value}).get("value", _OBJECT)).startswith(_OBJECT)


def check_type(name: str, value: Json, annotation: type, *, strict: bool = True) -> None:
    """Refuse text for a number or a switch: ``attention="flase"`` would mean yes."""
    wanted = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
    if not {*wanted} <= {*_SCALARS, NoneType}:
        return
    if not strict and isinstance(value, int | float) and str not in wanted:  # 1 for true
        return
    try:
        TypeAdapter(annotation).validate_python(plain(value, lambda own: own), strict=True)
    except ValidationError:
        raise InputError(f"{name} must be {_SCALARS[wanted[0]]}, got {value!r}") from None


def check_stored(cls: type, config: Mapping[str, Json], where: str) -> None:
    """Raise unless a stored task is of this class's kind, and has arguments that it can take."""
    if config["task"] not in [vars(base).get("name") for base in cls.__mro__]:
        raise InputError(f"holds a {config['task']} model; open it with syntaxre.load", where)
    known = arguments_of(built_in_base(cls))
    if unknown := sorted(config["arguments"].keys() - known.keys()):
        problem = f"has the argument {unknown[0]!r}, which {cls.__name__} does not take"
        raise InputError(f"{problem}; upgrade syntaxre, or mend the file", where)
    for name, value in [*config["arguments"].items(), *config["processor"].items()]:
        try:
            check_type(
                name, value, known[name].annotation if name in known else object, strict=False
            )
        except InputError as error:
            raise damaged(Path(where, CONFIG), error) from None
