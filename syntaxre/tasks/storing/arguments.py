"""A task's constructor arguments: which it got, which can be saved, and which it takes again."""

from collections.abc import Iterable, Mapping
from inspect import currentframe
from types import NoneType, UnionType
from typing import get_args

from pydantic import TypeAdapter, ValidationError
from pytorch_lightning.utilities.parsing import collect_init_args

from syntaxre.errors import InputError
from syntaxre.introspection import arguments_of, is_built_in
from syntaxre.nn.pair_features import PairFeatures
from syntaxre.plain import plain
from syntaxre.processing.markings import Marking
from syntaxre.text.annotations import Json

NEVER_SAVED = ("encoder", "auxiliaries")
_OBJECT = "an object of "
_SCALARS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def built_in_base(cls: type) -> type:
    return next(base for base in cls.__mro__ if is_built_in(base))


def received_arguments(task: object) -> tuple[dict[str, Json], dict[str, Json]]:
    """While a task is built: the arguments of our own constructors, and those of a subclass's."""
    frame = currentframe()
    assert frame is not None
    calls = collect_init_args(frame, [], classes=(type(task),))  # the innermost comes first
    depth = sum(is_built_in(cls) and "__init__" in vars(cls) for cls in type(task).__mro__)
    ours = {name: value for call in calls[:depth] for name, value in call.items()}
    own = {name: value for call in calls[depth:] for name, value in call.items()}
    for name, value in (ours | own).items():
        if isinstance(value, str) and value.startswith(_OBJECT):
            raise InputError(f"the model was built with {value}; pass one again as {name}=")
    return saveable(ours), saveable(own)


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


def taken_by(cls: type, encoder: object, offered: Mapping[str, Json]) -> dict[str, Json]:
    """Those of the ``offered`` arguments that ``cls`` takes from its caller.

    A subclass may set one itself, as in ``super().__init__(graph="full", **options)``. Only a call
    shows that, so its constructor is tried on a base that builds nothing.
    """
    known, base = arguments_of(cls), built_in_base(cls)
    named = {name: value for name, value in offered.items() if name in known}
    if cls.__init__ is base.__init__:  # type: ignore[misc]
        return named

    def stop(*_: object, **__: object) -> None:
        raise StopIteration

    trial = type(cls.__name__, (cls, type("Hollow", (base,), {"__init__": stop})), {})
    required = {name: named[name] for name in named if known[name].default is known[name].empty}

    def takes(names: Iterable[str]) -> bool:
        try:
            trial(encoder, **required | {name: offered[name] for name in names})
        except (StopIteration, TypeError) as outcome:
            return isinstance(outcome, StopIteration)
        return True

    # Its own **options may hold names that no signature shows.
    unseen = offered.keys() - known.keys() - arguments_of(base).keys()
    if not takes(()):  # it fails for another reason, which the real call will name
        return named
    return {name: offered[name] for name in offered if name in {*named, *unseen} and takes([name])}
