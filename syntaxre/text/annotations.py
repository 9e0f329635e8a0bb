"""What a document is annotated with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

Json = Any  # a value as `json.loads` gives it, whose shape only its reader knows


@dataclass(frozen=True, slots=True)
class Span:
    """The words ``start`` to ``end``, half-open: an entity or an argument.

    A prediction has a ``score`` between 0 and 1.
    """

    start: int
    end: int
    label: str | None = None
    score: float | None = None


@dataclass(frozen=True, slots=True)
class Relation:
    """A link from ``entities[head]`` to ``entities[tail]``; without a label, a pair to classify."""

    head: int
    tail: int
    label: str | None = None
    score: float | None = None


class SoftHead(NamedTuple):
    """One of a word's likely heads, None for being the root, with that arc's label."""

    head: int | None
    deprel: str
    probability: float


@dataclass(frozen=True, slots=True)
class Frame:
    """The word at index ``predicate`` and its arguments."""

    predicate: int
    arguments: Sequence[Span] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "arguments", tuple(self.arguments))


@dataclass(frozen=True, slots=True)
class Unplaced:
    """Gold that cannot be put on a document's words. It counts as missed, and is no negative.

    Attributes:
        kind: ``entities``, ``relations`` or ``roles``.
        label: Its label.
        heads: The words where it may be: those of an entity, of a relation's head, or of the
            predicate of a role.
        tails: Those of a relation's tail, or the parts of the role.
    """

    kind: str
    label: str | None
    heads: Sequence[Span] = ()
    tails: Sequence[Span] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "heads", tuple(self.heads))
        object.__setattr__(self, "tails", tuple(self.tails))

    def moved(self, move: Callable[[Span], Span]) -> "Unplaced":
        return Unplaced(self.kind, self.label, [*map(move, self.heads)], [*map(move, self.tails)])
