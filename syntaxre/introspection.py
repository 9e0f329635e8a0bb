"""What a class takes, whose class it is, and how a user names one."""

import inspect
import pkgutil
import sys
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from syntaxre.errors import InputError


def is_built_in(definition: object) -> bool:
    """Whether a class or a function is ours."""
    return definition.__module__.startswith("syntaxre.")


def overridden(cls: type, methods: Sequence[str]) -> str | None:
    """The first of these methods that a class of the user's defines, as ``Class.method``."""
    for base in takewhile(lambda base: not is_built_in(base), cls.__mro__):
        if name := next((name for name in methods if callable(vars(base).get(name))), None):
            return f"{base.__name__}.{name}"
    return None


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


def import_named(name: str, kind: str) -> Any:
    """What the user named as ``module:object``. The working folder is searched last."""
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        problem = f"the {kind} {name} did not load ({error}); put its module on PYTHONPATH"
        raise InputError(problem) from error
