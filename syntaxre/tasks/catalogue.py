"""Tasks by name."""

import os
from typing import Any

from syntaxre.encoders.models import import_named
from syntaxre.errors import InputError
from syntaxre.storage.hub import model_folder
from syntaxre.storage.model_folder import read_config
from syntaxre.tasks.base import Task
from syntaxre.tasks.ner import NERTask
from syntaxre.tasks.parsing import ParsingTask
from syntaxre.tasks.relation import RelationTask
from syntaxre.tasks.srl import SRLTask

TASKS: dict[str, type[Task]] = {
    cls.name: cls for cls in (RelationTask, SRLTask, NERTask, ParsingTask)
}


def task_class(task: str | type[Task]) -> type[Task]:
    """The class itself, or the one that a built-in name or ``module:Class`` stands for."""
    found: object = task
    if isinstance(task, str):
        found = import_named(task, "task") if ":" in task else TASKS.get(task)
    if not (isinstance(found, type) and issubclass(found, Task)):
        raise InputError(
            f"unknown task {task!r:.80}; choose one of {', '.join(TASKS)}, or give a subclass of "
            "Task as MODULE:CLASS"
        )
    return found


def load(
    folder: str | os.PathLike[str], *, task: str | type[Task] | None = None, **arguments: Any
) -> Task:
    """The task in a model folder, on the CPU and in evaluation mode.

    Args:
        folder: What `Task.save_pretrained` or ``syntaxre train`` wrote, which needs no network;
            or a Hub name, ``owner/model`` or ``owner/model@revision``.
        task: Your own class, or ``module:Class``. A folder never has code imported by itself.
        arguments: Replacements for saved arguments. A model with a layer or an encoder of your
            own needs ``encoder=``.
    """
    folder = model_folder(folder)
    if task is None:
        config = read_config(folder)
        if config["subclass"] or config["task"] not in TASKS:
            name = config["subclass"] or config["task"]
            raise InputError(
                f"was saved by {name}, which predicts in its own way; pass that class as "
                f"task={name} or --task MODULE:{name}, or use {name}.from_pretrained",
                os.fspath(folder),
            )
        task = TASKS[config["task"]]
    return task_class(task).from_pretrained(folder, **arguments)
