"""Under ``ddp_spawn`` and in notebooks, Lightning fits a copy of the task in another process, and
hands back only its state dict. What fitting has settled travels in that, as one more entry.
"""

from typing import TYPE_CHECKING, Any

from syntaxre.tasks.storing.description import describe_task, processor_settings

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task

_ENTRY = "settled_by_fit"


def send_settled(task: "Task") -> None:
    """In a spawned process, which ends after ``fit``, add the entry to the task's state dict."""

    def add(task: "Task", state: dict[str, Any], *_: object) -> None:
        state[_ENTRY] = describe_task(task)

    if hasattr(task.trainer.strategy.launcher, "update_main_process_results"):
        task.register_state_dict_post_hook(add)


def receive_settled(task: "Task", state: dict[str, Any], *_: object) -> None:
    """A hook of ``load_state_dict`` that takes the entry, if there is one."""
    if (config := state.pop(_ENTRY, None)) is None:
        return
    task.provenance, task.reports = config["provenance"], config["scores"]
    task.parser = None  # the provenance names it
    task.hparams.update({name: config["arguments"][name] for name in task._open_rates})
    task._open_rates = []
    task.processor.adopt(config["processor"])
    now = processor_settings(task)
    for name, value in config["processor"].items():
        if value != now.get(name):
            setattr(task.processor, name, value)
