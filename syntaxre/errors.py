"""What the library raises and warns with when the fault is in its input."""


class InputError(ValueError):
    """A file, document or option that cannot be used. The message says what to do about it.

    Args:
        problem: What is wrong, and the remedy.
        where: The place of the fault, such as ``"train.jsonl:12"``.
    """

    def __init__(self, problem: str, where: str | None = None) -> None:
        super().__init__(problem, where)
        self.problem = problem
        self.where = where

    def __str__(self) -> str:
        return f"{self.where}: {self.problem}" if self.where else self.problem


class InputWarning(UserWarning):
    """Part of the input was changed, left out or is suspect, and the work went on."""
