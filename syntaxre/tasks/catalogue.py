"""Tasks by name."""

from pathlib import Path

from syntaxre.errors import InputError
from syntaxre.introspection import arguments_of, import_named
from syntaxre.tasks.base import Task
from syntaxre.tasks.extraction import ExtractionTask
from syntaxre.tasks.facts import FactTask
from syntaxre.tasks.ner import NERTask
from syntaxre.tasks.parsing import ParsingTask
from syntaxre.tasks.relation import RelationTask
from syntaxre.tasks.span_ner import SpanNERTask
from syntaxre.tasks.srl import SRLTask
from syntaxre.text.annotations import Json

TASKS: dict[str, type[Task]] = {
    cls.name: cls
    for cls in (RelationTask, SRLTask, NERTask, SpanNERTask, ParsingTask, ExtractionTask, FactTask)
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


def variant_of(task: type[Task], spans: object) -> type[Task]:
    """The class that ``train ner`` takes, given its option ``spans``."""
    if spans is not None and not isinstance(spans, bool):
        raise InputError(f"spans must be true or false, got {spans!r}")
    if spans and task not in (NERTask, SpanNERTask) and "spans" not in arguments_of(task):
        raise InputError(f"spans is an option of ner, not {task.__name__}; see SpanNERTask")
    return SpanNERTask if spans and task is NERTask else task


def saved_class(config: dict[str, Json], folder: Path) -> type[Task]:
    """The built-in class that a model folder names."""
    if config["subclass"] or config["task"] not in TASKS:
        name = config["subclass"] or config["task"]
        raise InputError(
            f"was saved by {name}, which predicts in its own way; pass that class as "
            f"task={name} or --task MODULE:{name}, or use {name}.from_pretrained",
            str(folder),
        )
    return TASKS[config["task"]]
