"""The nodes and edges of a knowledge graph."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from syntaxre.text.annotations import HEDGED, NEGATED

ASSERTED, DISPUTED = "asserted", "disputed"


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

    def joined(self, other: "Node") -> "Node":
        return Node(self.id, self.names + other.names, self.types + other.types)


class Evidence(NamedTuple):
    """A sentence for a fact, or against it. Offsets count the characters of its document.

    Attributes:
        document: Its id, or else its line in its file.
        sentence: Its number there, from 0.
        text: What it says.
        start: The offset of that.
        head: The offsets of the head's mention, if it has one in this sentence.
        tail: Likewise.
        score: That of the fact in this document.
        status: Its status there.
        cue: The words that give it that.
    """

    document: str
    sentence: int
    text: str
    start: int
    head: tuple[int, int] | None
    tail: tuple[int, int] | None
    score: float
    status: str | None = None
    cue: str | None = None


@dataclass(slots=True)
class Edge:
    """A fact: the documents that speak of it and their best score by status, and some sentences."""

    documents: dict[str, set[int]] = field(default_factory=dict, repr=False)
    scores: dict[str, float] = field(default_factory=dict)
    evidence: list[Evidence] = field(default_factory=list)
    against: list[Evidence] = field(default_factory=list)
    symmetric: bool = False

    @property
    def count(self) -> int:
        """The documents that assert it."""
        return len(self.documents.get(ASSERTED, ()))

    @property
    def hedged(self) -> int:
        """Those that only hedge it."""
        return len(self.documents.get(HEDGED, set()) - self.documents.get(ASSERTED, set()))

    @property
    def negated(self) -> int:
        """Those that deny it."""
        return len(self.documents.get(NEGATED, ()))

    @property
    def status(self) -> str:
        """``asserted``; ``disputed`` if it is denied too; or else ``negated`` or ``hedged``."""
        if self.count:
            return DISPUTED if self.negated else ASSERTED
        return NEGATED if self.negated else HEDGED

    @property
    def confidence(self) -> float:
        """The best score of the documents that assert it, or else of those that give its status."""
        return self.scores[ASSERTED if self.count else self.status]

    def absorb(self, other: "Edge", max_evidence: int) -> bool:
        """Add what ``other`` knows, and say whether that had a new document."""
        is_new = False
        for status, documents in other.documents.items():
            is_new |= not documents <= self.documents.setdefault(status, set())
            self.documents[status] |= documents
            self.scores[status] = max(self.scores.get(status, 0.0), other.scores[status])
        if is_new:
            self.evidence = _best([*self.evidence, *other.evidence], max_evidence)
            self.against = _best([*self.against, *other.against], max_evidence)
        self.symmetric |= other.symmetric
        return is_new

    def turned(self) -> "Edge":
        """With its head and its tail exchanged."""
        evidence, against = (
            [shown._replace(head=shown.tail, tail=shown.head) for shown in side]
            for side in (self.evidence, self.against)
        )
        return replace(self, evidence=evidence, against=against)


def _best(evidence: list[Evidence], most: int) -> list[Evidence]:
    """A sentence of each document before any repeats; plain ones and high scores first."""
    ranked = sorted(dict.fromkeys(evidence), key=lambda shown: (bool(shown.status), -shown.score))
    seen, repeats = Counter[str](), {}
    for shown in ranked:
        repeats[shown] = seen[shown.document]
        seen[shown.document] += 1
    return sorted(ranked, key=repeats.__getitem__)[:most]


Nodes = dict[str, Node]
Edges = dict[tuple[str, str, str], Edge]
