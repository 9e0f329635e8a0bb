"""A task as plain data, as model folders and checkpoints hold it, and the task built from that."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeVar

from syntaxre import __version__
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import describe_encoder
from syntaxre.errors import InputError
from syntaxre.introspection import arguments_of, is_built_in
from syntaxre.storage.migrations import FORMAT
from syntaxre.tasks.storing.arguments import built_in_base, is_object, saveable, taken_by
from syntaxre.tasks.storing.subclasses import IN_PYTHON, IN_THE_GRAPH, own_code
from syntaxre.text.annotations import Json

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task

T = TypeVar("T", bound="Task")


def describe_task(task: "Task") -> dict[str, Json]:
    """Everything about a task but its weights.

    ``arguments`` are those of the built-in class, and ``own_arguments`` those of a subclass.
    ``subclass`` names a class whose model the built-in one would answer differently with.
    """
    cls, now = type(task), saveable(task.hparams)
    own = {k: v for k, v in now.items() if k not in task._ours or k in task._shadowed}
    differs = own_code(task, IN_PYTHON + IN_THE_GRAPH) or not is_built_in(type(task.processor))
    return {
        "format": FORMAT,
        "syntaxre": __version__,
        "task": task.name,
        "class": None if is_built_in(cls) else cls.__qualname__,
        "subclass": cls.__qualname__ if differs else None,
        "arguments": task._ours | {k: v for k, v in now.items() if k not in own},
        "own_arguments": own,
        "processor": processor_settings(task),
        "encoder": describe_encoder(task.encoder),
        "provenance": task.provenance,
        "scores": task.reports,
    }


def processor_settings(task: "Task") -> dict[str, Json]:
    """Those that JSON holds. An object among them is an argument of the task too."""
    return saveable({k: v for k, v in task.processor.settings().items() if not is_object(v)})


def check_kind(cls: type, config: Mapping[str, Json], where: str | None = None) -> None:
    if config["task"] not in [vars(own).get("name") for own in cls.__mro__]:
        raise InputError(f"holds a {config['task']} model; open it with syntaxre.load", where)


def rebuild_task(
    cls: type[T], config: Mapping[str, Json], encoder: Encoder, given: dict[str, Json]
) -> T:
    """The described task with untrained weights. ``given`` arguments replace saved ones."""
    base = built_in_base(cls)
    check_kind(cls, config)
    if unknown := sorted(config["arguments"].keys() - arguments_of(base).keys()):
        problem = f"has the argument {unknown[0]!r}, which {cls.__name__} does not take"
        raise InputError(f"{problem}; upgrade syntaxre, or mend the file")
    # The processor's settings are the later ones: they are settled, and may have been changed.
    settings = {k: v for k, v in config["processor"].items() if k not in given}
    saved = config["arguments"] | {k: v for k, v in settings.items() if k in config["arguments"]}
    saved |= {} if cls is base else config["own_arguments"]
    taken = taken_by(cls, encoder, saved | given)
    task = cls(encoder, **taken | given)
    is_same = cls is base or cls.__qualname__ == config["class"]
    for name in settings.keys() & task.processor.settings().keys():
        if is_same or name not in config["arguments"]:
            unchanged = processor_settings(task).get(name) == settings[name]
            if not (unchanged or (given and name in taken)):
                setattr(task.processor, name, settings[name])
    return task
