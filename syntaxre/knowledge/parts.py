"""The nodes and edges of a knowledge graph."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(slots=True)
class Node:
    """A thing, with how often it was mentioned by each of its ``names`` and ``types``."""

    id: str
    names: Counter[str] = field(default_factory=Counter)
    types: Counter[str | None] = field(default_factory=Counter)

    @property
    def name(self) -> str:
        """The commonest."""
        return max(self.names, key=self.names.__getitem__, default=self.id)

    @property
    def type(self) -> str | None:
        """The commonest."""
        return max(self.types, key=self.types.__getitem__, default=None)


class Evidence(NamedTuple):
    """A sentence that supports a fact. Offsets count the characters of its document.

    Attributes:
        document: Its id, or else its line in its file.
        sentence: Its number there, from 0.
        text: What it says.
        start: The offset of that.
        head: The offsets of the head's mention, if it has one in this sentence.
        tail: Likewise.
        score: That of the fact in this document.
    """

    document: str
    sentence: int
    text: str
    start: int
    head: tuple[int, int] | None
    tail: tuple[int, int] | None
    score: float


@dataclass(slots=True)
class Edge:
    """A fact: how many documents state it, their best score, and their best sentences."""

    count: int = 0
    confidence: float = 0.0
    evidence: list[Evidence] = field(default_factory=list)


Nodes = dict[str, Node]
Edges = dict[tuple[str, str, str], Edge]
