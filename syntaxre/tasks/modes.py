"""Running a module without dropout or gradients, from any number of threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, RLock
from weakref import WeakKeyDictionary

import torch
from torch import nn


class _Use:
    def __init__(self) -> None:
        self.callers, self.turn = 0, RLock()
        self.modes: list[tuple[nn.Module, bool]] = []


# Apart from the modules, as locks can be neither pickled nor copied.
_uses: WeakKeyDictionary[nn.Module, _Use] = WeakKeyDictionary()
_guard = Lock()


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """In evaluation mode until the last caller is done, and then as before."""
    with _guard:
        use = _uses.setdefault(model, _Use())
        if not use.callers:
            use.modes = [(module, module.training) for module in model.modules()]
            model.eval()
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


def turn_at(model: nn.Module) -> RLock:
    """The lock of whoever uses the model's metric."""
    with _guard:
        return _uses.setdefault(model, _Use()).turn
