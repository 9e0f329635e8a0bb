"""Running a task without dropout or gradients, from any number of threads."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock, RLock
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import torch
from pytorch_lightning.utilities import move_data_to_device
from torch import nn

from syntaxre.encoders.tensors import TensorBatch, as_tensors
from syntaxre.errors import InputError
from syntaxre.metrics.reports import on_this_process, parts_of, report_of
from syntaxre.processing.base import Processor
from syntaxre.processing.batch import ArrayBatch
from syntaxre.processing.collator import check_documents
from syntaxre.processing.examples import Example
from syntaxre.scoring.tally import Report
from syntaxre.tasks.precision import autocast_for
from syntaxre.text.document import Document

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task


class _Use:
    def __init__(self) -> None:
        self.callers, self.scoring = 0, RLock()
        self.modes: list[tuple[nn.Module, bool]] = []


# Apart from the modules, as locks can be neither pickled nor copied.
_uses: WeakKeyDictionary[nn.Module, _Use] = WeakKeyDictionary()
_guard = Lock()


@contextmanager
def evaluating(task: nn.Module) -> Iterator[None]:
    """In evaluation mode until the last caller is done, and then as before."""
    with _guard:
        use = _uses.setdefault(task, _Use())
        if not use.callers:
            use.modes = [(module, module.training) for module in task.modules()]
            task.eval()
        use.callers += 1
    try:
        with torch.no_grad():
            yield
    finally:
        with _guard:
            use.callers -= 1
            if not use.callers:
                for module, training in use.modes:
                    module.training = training
                use.modes = []


@contextmanager
def on_device(task: "Task", batch: ArrayBatch) -> Iterator[TensorBatch]:
    """The batch where the task is, which meanwhile evaluates in its precision for prediction."""
    with evaluating(task), autocast_for(task.predict_precision, task.device):
        yield move_data_to_device(as_tensors(batch), task.device)


@contextmanager
def scoring(task: "Task") -> Iterator[Callable[[], Report | None]]:
    """An empty metric for this caller alone, and a function that reports what it has counted."""

    def report() -> Report | None:
        counted = any(part.update_called for part in parts_of(task.metric))
        counted = counted or getattr(task.metric, "has_gold", False)
        return report_of(task.metric, task.monitor) if counted else None

    with _guard:
        use = _uses.setdefault(task, _Use())
    # Each process scores the whole input, so there is nothing to add up.
    with use.scoring, on_this_process(task.metric):
        yield report


def collated(processor: Processor, items: Sequence[Example | Document]) -> TensorBatch:
    check_documents(items := [*items], Example)
    examples: list[Example] = []
    for item in items:
        examples += processor.examples([item], "evaluate") if isinstance(item, Document) else [item]
    if not examples:
        raise InputError("these documents hold no examples; batch task.examples(documents)")
    return as_tensors(processor.collate(examples))
