"""What a class takes, whose class it is, and how a user names one."""

import inspect
import pkgutil
import sys
from pathlib import Path
from typing import Any

from syntaxre.errors import InputError


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("syntaxre.")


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
