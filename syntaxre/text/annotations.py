"""What a document is annotated with."""

from collections.abc import Sequence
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
