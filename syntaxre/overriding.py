"""For an object that hands work to a helper, yet keeps its attributes and its subclasses' hooks."""

from typing import Generic, TypeVar

T = TypeVar("T")


class Default(str):
    """A default value, told from the same value where a caller names it."""


class Forwarded(Generic[T]):
    """An attribute that lives on the owner's ``helper``, under its own name or ``name``."""

    def __init__(self, helper: str, name: str | None = None) -> None:
        self.helper, self.name = helper, name

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = self.name or name

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        return getattr(getattr(instance, self.helper), str(self.name))

    def __set__(self, instance: object, value: T) -> None:
        if hasattr(instance, self.helper):  # else the owner's constructor is yet to set it
            setattr(getattr(instance, self.helper), str(self.name), value)


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("syntaxre.")


def overrides(instance: object, name: str) -> bool:
    """Whether a user's subclass defines this member."""
    definer = next((cls for cls in type(instance).__mro__ if name in vars(cls)), None)
    return definer is not None and not is_built_in(definer)


def lend_overrides(owner: object, helper: object, *hooks: str) -> None:
    """Have ``helper`` call those of these methods that a user's ``owner`` overrides."""
    for name in hooks:
        if overrides(owner, name):
            setattr(helper, name, getattr(owner, name))
