"""The public names, arguments and flags, a line for each thing that a program can rely on.

``python -m tests.release.surface`` adds new lines to ``api.txt``. It never removes one.
"""

import inspect
import re
from functools import cached_property
from pathlib import Path

import typer

import syntaxre
from syntaxre import limits
from syntaxre.cli.main import app
from syntaxre.encoders.models import MODELS
from syntaxre.formats import FORMATS, WRITERS
from syntaxre.tasks.catalogue import TASKS

SNAPSHOT = Path(__file__).with_name("api.txt")
PUBLIC = {name: getattr(syntaxre, name) for name in syntaxre.__all__}


def released():
    return set(SNAPSHOT.read_text().splitlines())


def current():
    lines = {f"limits.{name}" for name in vars(limits) if name.isupper()}
    for kind, names in {"task": TASKS, "model": MODELS, "read": FORMATS, "write": WRITERS}.items():
        lines |= {f"choice {kind} {name}" for name in names}
    for name, value in PUBLIC.items():
        lines.update(of_class(name, value) if inspect.isclass(value) else of_call(name, value))
    root = typer.main.get_command(app)
    for name, command in {"": root, **root.commands}.items():
        lines.update(of_command(f"syntaxre {name}".strip(), command))
    return lines


def inherited():
    """The lines of methods that a class has from its bases, where a method may move."""
    return {
        line
        for name, cls in PUBLIC.items()
        if inspect.isclass(cls)
        for member, method in inspect.getmembers(cls, inspect.isfunction)
        for line in of_call(f"{name}.{member}", method)
    }


def of_call(name, function):
    """One line with all that a call must give, and one for each thing that it may."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    required = []
    for place, p in enumerate(parameters):
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            yield f"{name}({'**' if p.kind is p.VAR_KEYWORD else '*'})"
        elif p.default is p.empty:
            required.append(p.name + "=" * (p.kind is p.KEYWORD_ONLY))
        else:
            position = "" if p.kind is p.KEYWORD_ONLY else f"#{place} "
            yield f"{name}({position}{p.name}={p.default!r})"
    yield f"{name}({', '.join(required)})"


def of_class(name, cls):
    if name != cls.__name__:
        yield f"{name} is {cls.__name__}"
        return
    ours = [base for base in cls.__mro__ if base.__module__.startswith("syntaxre.")]
    parents = [base for base in ours[1:] if base in PUBLIC.values()]
    foreign = [base for base in cls.__mro__ if base not in ours]
    yield f"{name} < {(parents or foreign)[0].__name__}"
    for base in (base for base in ours if not any(issubclass(p, base) for p in parents)):
        section = re.search(r"Attributes:\n(.*?)(\n\n|$)", inspect.getdoc(base), re.DOTALL)
        for attribute in re.findall(r"(?m)^    (\w+):", section[1] if section else ""):
            yield f"{name}.{attribute}"
        if issubclass(cls, tuple):
            yield from of_call(name, cls)
        for member, value in vars(base).items():
            if member == "__init__":
                yield from of_call(name, cls.__init__)
            elif member in ("__call__", "forward", "update") or not (
                member.startswith("_") or any(hasattr(other, member) for other in foreign)
            ):
                is_method = not isinstance(value, cached_property) and inspect.isroutine(value)
                path = f"{name}.{member}"
                yield from of_call(path, getattr(cls, member)) if is_method else [path]


def of_command(name, command):
    required = [p for p in command.params if p.required]
    yield " ".join([name, *(p.opts[0] for p in required)])
    for p in command.params:
        value = "" if getattr(p, "is_flag", False) else " VALUE"
        many = "..." * (p.multiple or p.nargs == -1)
        default = "" if p.default is None else f" = {p.default}"
        for spelling in (*p.opts, *p.secondary_opts):
            yield f"{name} [{spelling}{value}{many}{default}]"


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(released() | current())))
