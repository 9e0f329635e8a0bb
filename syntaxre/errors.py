"""What the library raises and warns with when the fault is in its input."""

import warnings
from collections.abc import Callable


class InputError(ValueError):
    """A file, document or option that cannot be used. The message says what to do about it.

    Args:
        problem: What is wrong, and the remedy.
        where: The place of the fault, such as ``"train.jsonl:12"``.

    Examples:
        >>> print(InputError("has no label; add one", "train.jsonl:12"))
        train.jsonl:12: has no label; add one
    """

    def __init__(self, problem: str, where: str | None = None) -> None:
        super().__init__(problem, where)
        self.problem = problem
        self.where = where

    def __str__(self) -> str:
        return f"{self.where}: {self.problem}" if self.where else self.problem


class InputWarning(UserWarning):
    """Part of the input was changed, left out or is suspect, and the work went on.

    Examples:
        >>> import warnings
        >>> with warnings.catch_warnings(action="error", category=InputWarning):  # raise it
        ...     documents = read("corpus/train")
    """


OnFault = Callable[[InputError], object]


class SkippedFaults:
    """Gives the ``on_fault`` for a ``skip_faults`` argument, and counts the bad records.

    True names each in a warning, and on leaving their number. A callable gets them instead.
    """

    def __init__(self, skip: bool | OnFault | None) -> None:
        self.skip, self.count = skip, 0
        self.on_fault = self._note if skip else None

    def __enter__(self) -> "SkippedFaults":
        return self

    def __exit__(self, *_: object) -> None:
        if self.count and not callable(self.skip):
            message = f"bad records left out: {self.count:,}"
            warnings.warn(message, InputWarning, stacklevel=2)

    def _note(self, fault: InputError) -> None:
        self.count += 1
        if callable(self.skip):
            self.skip(fault)
        else:
            warnings.warn(f"left out {fault}", InputWarning, stacklevel=2)
