"""Guards against a subclass's code being left out in silence. They only ever refuse."""

from syntaxre.errors import InputError
from syntaxre.introspection import is_built_in

# Loaders, prediction and exports call the processor and the collator, and never these.
_THE_PROCESSORS = (
    *("examples", "collate", "make_batch", "annotate", "prepare", "targets", "piece_counts"),
    "check_known",
)
IN_PYTHON = ("decode", "answer", "stream")
IN_THE_GRAPH = ("encoded", "forward", "readout")


def own_code(instance: object, hooks: tuple[str, ...]) -> str | None:
    """The first of these methods that a class of the user's defines, as ``Class.method``."""
    for cls in type(instance).__mro__:
        if is_built_in(cls):
            break
        if name := next((hook for hook in hooks if callable(vars(cls).get(hook))), None):
            return f"{cls.__name__}.{name}"
    return None


def refuse_idle_hooks(task: object, encoder: object) -> None:
    if hook := own_code(task, _THE_PROCESSORS):
        raise InputError(
            f"{hook} would never run; write it in a subclass of the task's processor (make_batch "
            "is its collate), and name that as the task's processor_class"
        )
    if hook := own_code(encoder, ("collate",)):
        raise InputError(f"{hook} would never run in a task; write it in the task's processor")
