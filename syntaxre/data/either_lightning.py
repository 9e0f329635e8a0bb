"""Base classes that the Trainers of both ``pytorch_lightning`` and ``lightning`` take as their own.

The two packages are copies. Each checks for its own classes, and finds out which hooks a module
overrides by comparing them with its own. So where both are installed, these classes inherit from
both, and a default hook is that of the Trainer in use.
"""

import inspect
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from pytorch_lightning import LightningDataModule, LightningModule

__all__ = ["LightningDataModule", "LightningModule"]


class _Hook:
    def __init__(self, old: Any, new: Any) -> None:
        self.old, self.new = old, new

    def __get__(self, instance: Any, owner: type) -> Any:
        state = getattr(instance, "__dict__", {})
        trainer = type(state.get("_trainer") or state.get("trainer"))
        is_new = any(cls.__module__.startswith("lightning.") for cls in trainer.__mro__)
        return (self.new if is_new else self.old).__get__(instance, owner)


def _joined(old: type) -> type:
    new = getattr(import_module("lightning.pytorch"), old.__name__)
    hooks = {
        name: _Hook(function, getattr(new, name))
        for name, function in inspect.getmembers(old, inspect.isfunction)
        if function.__module__.startswith("pytorch_lightning.")
        and inspect.getattr_static(old, name) is function
        and not name.startswith("__")
        and hasattr(new, name)
    }
    return type(old.__name__, (old, new), {**hooks, "__module__": old.__module__})


if not TYPE_CHECKING and find_spec("lightning") and find_spec("lightning.pytorch"):
    LightningModule, LightningDataModule = map(_joined, (LightningModule, LightningDataModule))
