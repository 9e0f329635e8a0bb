"""Opening a model folder, with torch only if the model needs it."""

import os
from typing import TYPE_CHECKING, Any

from syntaxre.errors import InputError
from syntaxre.storage.hub import model_folder
from syntaxre.storage.model_folder import read_config

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task


def load(
    folder: str | os.PathLike[str], *, task: "str | type[Task] | None" = None, **arguments: Any
) -> "Task | Any":
    """The `Task` in a model folder, on the CPU and in evaluation mode; or the `ExportedModel`.

    Args:
        folder: What `Task.save_pretrained`, ``syntaxre train`` or `export` wrote, which needs no
            network; or a Hub name, ``owner/model`` or ``owner/model@revision``.
        task: Your own class, or ``module:Class``. A folder never has code imported by itself.
        arguments: Replacements for saved arguments. A model with a layer or an encoder of your
            own needs ``encoder=``. An export takes only ``threads`` and ``threshold``.

    Examples:
        >>> load("model").labels
        ['leads', 'no_relation', 'owns']
    """
    path = model_folder(folder)
    config = read_config(path)
    if "export" not in config:
        from syntaxre.tasks.catalogue import saved_class, task_class

        cls = saved_class(config, path) if task is None else task_class(task)
        return cls.from_pretrained(path, **arguments)

    from syntaxre.prediction.exported import ExportedModel

    if unknown := sorted(arguments.keys() - {"threads", "threshold"}):
        raise InputError(f"is an export, whose {unknown[0]} is fixed; leave that out", str(path))
    return ExportedModel(path, task=task, **arguments)
