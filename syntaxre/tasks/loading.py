"""Opening a model folder, whatever its task."""

import os
from typing import Any

from syntaxre.errors import InputError
from syntaxre.tasks.base import Task
from syntaxre.tasks.dependency import ParsingTask
from syntaxre.tasks.folder import read_config
from syntaxre.tasks.hub import model_folder
from syntaxre.tasks.ner import NERTask
from syntaxre.tasks.relation import RelationTask
from syntaxre.tasks.srl import SRLTask

TASKS: dict[str, type[Task]] = {
    cls.name: cls for cls in (RelationTask, SRLTask, NERTask, ParsingTask)
}


def load(folder: str | os.PathLike[str], **arguments: Any) -> Task:
    """The task in a model folder, on the CPU and in evaluation mode.

    Args:
        folder: What `Task.save_pretrained` or ``syntaxre train`` wrote, which needs no network;
            or a Hub name, ``owner/model`` or ``owner/model@revision``.
        arguments: Replacements for saved arguments. A model with a layer or an encoder of your
            own needs ``encoder=``.
    """
    folder = model_folder(folder)
    config = read_config(folder)
    if name := config["subclass"]:
        raise InputError(
            f"was saved by {name}, which predicts in its own way; use {name}.from_pretrained",
            os.fspath(folder),
        )
    if config["task"] not in TASKS:
        raise InputError(f"holds the unknown task {config['task']!r}", os.fspath(folder))
    return TASKS[config["task"]].from_pretrained(folder, **arguments)
