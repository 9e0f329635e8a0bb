"""Where readers send the faults that they find and the changes that they make."""

import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from syntaxre.errors import InputError, InputWarning, OnFault

_Where = TypeVar("_Where", bound=str | None)
_KEYS_SHOWN = 20


class Report:
    """The faults and changes of one file, folder or iterable."""

    def __init__(self, on_fault: OnFault | None = None, as_gold: bool = False) -> None:
        self.as_gold = as_gold
        self._on_fault = on_fault
        self._raised: InputError | None = None
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str | None] = {}
        self._keys: dict[str, str | None] = {}
        self._seen: set[int] = set()

    @contextmanager
    def guard(self, where: _Where, loss: str = "") -> Iterator[_Where]:
        """Give a fault in this block its place, then raise it, or hand it over and go on.

        ``loss`` tells what going on leaves out, if that is more than a record.
        """
        try:
            yield where
        except InputError as error:
            if error is self._raised:  # the handler itself gave up, in an inner block
                raise
            self._raised = InputError(
                error.problem + loss * bool(self._on_fault), error.where or where
            )
            if self._on_fault is None:
                raise self._raised from None
            self._on_fault(self._raised)

    def note(self, change: str, where: str | None) -> None:
        """Count something that was changed or left out."""
        self._counts[change] += 1
        self._first.setdefault(change, where)

    def note_repeat(self, key: Hashable, change: str, where: str | None) -> None:
        """Count ``change`` if ``key`` came before. Only its hash is kept."""
        if (seen := hash((change, key))) in self._seen:
            self.note(change, where)
        self._seen.add(seen)

    def note_keys(self, keys: Iterable[str], where: str | None) -> None:
        """Remember the keys of a record that were not read."""
        for key in keys:
            if len(self._keys) < _KEYS_SHOWN:
                self._keys.setdefault(f"{key!r:.40}", where)

    def warn(self) -> None:
        """Issue one warning for each kind of change."""
        if self._keys:
            first = next(iter(self._keys.values()))
            self.note(f"unknown keys were left out: {', '.join(self._keys)}", first)
        for change, count in self._counts.items():
            place = f"{where}: " if (where := self._first[change]) else ""
            more = f" (and {count - 1:,} more like it)" if count > 1 else ""
            warnings.warn(f"{place}{change}{more}", InputWarning, stacklevel=3)
