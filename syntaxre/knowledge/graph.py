"""What many documents say, as one graph."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from syntaxre.errors import InputError
from syntaxre.knowledge import saving
from syntaxre.knowledge.grouping import Aliases, Grouping, with_ids
from syntaxre.knowledge.identities import Identities
from syntaxre.knowledge.names import unbroken
from syntaxre.knowledge.parts import ASSERTED, Edge, Edges, Evidence, Node, Nodes
from syntaxre.knowledge.status import StatusMarker
from syntaxre.knowledge.usage import Usage
from syntaxre.text.annotations import NEGATED, Fact, Span
from syntaxre.text.concepts import (
    Concept,
    concepts_in,
    evidence_for,
    is_no_relation,
    related_mentions,
    semeval_negative,
)
from syntaxre.text.document import Document
from syntaxre.text.records import numbered

if TYPE_CHECKING:
    import networkx

_AROUND = 60  # words of an endless sentence, on each side of a mention
_NUMBER = re.compile(r" #\d+$")  # from DocRED's reader, where two concepts have one name


class _Statement(NamedTuple):
    """A document's fact, with the mentions that it may be shown by."""

    fact: Fact
    heads: Sequence[Span]
    tails: Sequence[Span]


class KnowledgeGraph:
    """A node for each thing and an edge for each fact, from the predictions of any relation model.

    Mentions without a concept are merged by a `Grouping`. A document counts once, however often it
    is added. Only a digest of it is kept.

    Args:
        documents: Predictions or gold; see `add`.
        aliases: As for `Grouping`.
        min_score: Leave out what scores less. Gold counts as 1.
        symmetric: Labels that hold both ways, whose two directions make one edge.
        negative: The label for "no relation". By default it is recognised by its name.
        max_evidence: The sentences to keep for each edge, and as many against it.
        status: Mark what the texts deny or hedge, or the `StatusMarker` to do it with. A status
            that the documents have counts in any case.

    Examples:
        >>> text = "Lidocaine caused seizures."
        >>> spans = [Span(0, 9, "Drug"), Span(17, 25, "Disease")]
        >>> graph = KnowledgeGraph([Document.from_text(text, spans, [Relation(0, 1, "causes")])])
        >>> [*graph.edges]
        [('Drug:lidocaine', 'Disease:seizure', 'causes')]
    """

    def __init__(
        self,
        documents: Iterable[Document] = (),
        *,
        aliases: Aliases | None = None,
        min_score: float = 0.0,
        symmetric: Collection[str] = (),
        negative: str | None = None,
        max_evidence: int = 5,
        status: bool | StatusMarker = True,
    ) -> None:
        if not 0 <= min_score <= 1 or max_evidence < 0:
            raise InputError("min_score must be from 0 to 1, and max_evidence 0 or more")
        self.grouping, self.min_score, self.negative = Grouping(aliases), min_score, negative
        self.symmetric = {symmetric} if isinstance(symmetric, str) else symmetric
        self.max_evidence, self._marker = max_evidence, StatusMarker() if status is True else status
        # Under the ids of single documents. What the whole corpus joins is known only at its end.
        self._nodes: Nodes = {}
        self._edges: Edges = {}
        self._identities, self._labels = Identities(), set[str]()
        self._added, self._first_file = 0, ""
        self.add(documents)

    @property
    def nodes(self) -> Nodes:
        """By id, each with its ``name``, the counts of its ``names``, and its ``type``."""
        return self._joined[0]

    @property
    def edges(self) -> Edges:
        """By ``(head id, tail id, label)``.

        Each has its ``status``, its ``confidence``, its ``evidence`` and that ``against`` it. Its
        ``count`` is of the documents that assert it, beside those that ``hedged`` and ``negated``.
        """
        return self._joined[1]

    @property
    def denied(self) -> Edges:
        """Likewise, the facts that some document denies and none asserts. They are no `edges`."""
        return self._joined[2]

    def add(self, documents: Iterable[Document]) -> None:
        """Merge in the facts of more documents, as they come."""
        documents = [documents] if isinstance(documents, Document) else documents
        marked = self._marker(documents) if self._marker else documents
        for id, document in numbered(marked, self._added):
            vars(self).pop("_joined", None)
            self._added += 1
            self._labels |= {link.label for link in document.relations if link.label}
            file = (document.source or "").rpartition(":")[0]
            self._first_file = self._first_file or file
            if id.isdecimal() and file not in ("", self._first_file):  # each file counts anew
                id = f"{PurePath(file).name}:{id}"
            if document.entities or document.facts:
                usage = Usage(document)
                self._add(self._grouped(usage), id, usage.digest)

    def to_networkx(self) -> networkx.MultiDiGraph:
        """The graph, with each edge's label as its key. It needs the extra ``kg``."""
        return saving.as_networkx(self.nodes, self.edges | self.denied)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write ``.graphml``, ``.ttl`` or ``.html``; or, with no suffix, a folder for Neo4j."""
        saving.save(self.nodes, self.edges | self.denied, path)

    @cached_property
    def _joined(self) -> tuple[Nodes, Edges, Edges]:
        negative = self.negative or semeval_negative(self._labels)
        claims = [claim for claim in self._edges if claim[2] != negative]
        ids = self._identities.of(dict.fromkeys(end for claim in claims for end in claim[:2]))
        nodes, edges = Nodes(), Edges()
        for old, new in ids.items():
            nodes[new] = nodes.get(new, Node(new)).joined(self._nodes[old])
        for claim in claims:
            edge, head, tail = self._edges[claim], ids[claim[0]], ids[claim[1]]
            if edge.symmetric and tail < head:
                edge, head, tail = edge.turned(), tail, head
            edges.setdefault((head, tail, claim[2]), Edge()).absorb(edge, self.max_evidence)
        denied = {claim: edges.pop(claim) for claim in [*edges] if edges[claim].status == NEGATED}
        return nodes, edges, denied

    def _grouped(self, usage: Usage) -> Document:
        document, ids = usage.document, self.grouping.ids(usage)
        self._identities.note(usage, ids)
        grouped = with_ids(document, ids) if document.relations else document
        if not (document.facts and (new := dict(self._replaced_ids(usage)))):
            return grouped
        spans = [
            replace(s, concepts=[*map(new.get, s.concepts, s.concepts)]) for s in grouped.entities
        ]
        facts = [
            replace(fact, head=new.get(fact.head, fact.head), tail=new.get(fact.tail, fact.tail))
            for fact in document.facts
        ]
        return document.replace(entities=spans, facts=facts)

    def _replaced_ids(self, usage: Usage) -> Iterator[tuple[str, str]]:
        """Only ids that a grouping has made, or that are just names, as in DocRED, may change."""
        concepts = concepts_in(usage.document)
        spelling = {id: _spelling(usage.document, id, found) for id, found in concepts.items()}
        are_names = all(spelling.values())
        for id, concept in concepts.items():
            known = (self.grouping.known_id(usage, span) for span in concept.mentions)
            if (are_names or id.startswith(f"{concept.type}:")) and (
                new := next(filter(None, known), None)
            ):
                yield id, new
            elif are_names and (span := spelling[id]):
                yield id, self._identities.named(usage, span, "".join(_NUMBER.findall(id)))

    def _add(self, document: Document, id: str, digest: int) -> None:
        stated = Edges()
        for fact, heads, tails in self._statements(document):
            score = 1.0 if fact.score is None else fact.score
            is_negative = (
                fact.label == self.negative if self.negative else is_no_relation(fact.label)
            )
            if is_negative or not score >= self.min_score:
                continue
            symmetric, status = (
                fact.symmetric or fact.label in self.symmetric,
                fact.status or ASSERTED,
            )
            edge = stated.setdefault((fact.head, fact.tail, fact.label), Edge(symmetric=symmetric))
            edge.documents[status] = {digest}
            edge.scores[status] = max(edge.scores.get(status, 0.0), score)
            (edge.against if status == NEGATED else edge.evidence).extend(
                Evidence(id, n, *_quoted(document, n, heads, tails), score, fact.status, fact.cue)
                for n in fact.evidence
            )
        related = {
            end: self._nodes.setdefault(end, Node(end))
            for claim, edge in stated.items()
            if self._edges.setdefault(claim, Edge()).absorb(edge, self.max_evidence)
            for end in claim[:2]
        }
        for span in document.entities:
            for node in (related[concept] for concept in span.concepts if concept in related):
                node.names[" ".join(unbroken(document.span_text(span)).split())] += 1
                node.types[span.label] += span.label is not None

    def _statements(self, document: Document) -> Iterator[_Statement]:
        concepts = concepts_in(document) if document.facts else {}
        for fact in document.facts:
            head, tail = concepts.get(fact.head), concepts.get(fact.tail)
            if any(number >= len(document.sentences) for number in fact.evidence):
                problem = f"a fact's evidence is past the {len(document.sentences)} sentences"
                raise InputError(f"{problem}; count them from 0", document.where)
            if head and tail and not fact.evidence:
                fact = replace(fact, evidence=evidence_for(document, head, tail))
            yield _Statement(fact, head.mentions if head else (), tail.mentions if tail else ())
        for fact, first, second in related_mentions(document):
            yield _Statement(fact, [first], [second])


def _spelling(document: Document, id: str, concept: Concept) -> Span | None:
    """The mention whose words are the id, if there is one."""
    name = "".join(_NUMBER.sub("", id).split())
    return next(
        (s for s in concept.mentions if "".join(document.span_text(s).split()) == name), None
    )


def _quoted(
    document: Document, number: int, heads: Sequence[Span], tails: Sequence[Span]
) -> tuple[str, int, tuple[int, int] | None, tuple[int, int] | None]:
    """A sentence's text, its offset, and those of its first mention of each side."""
    sentence = document.sentences[number]
    head, tail = (
        next((span for span in side if sentence.start <= span.start < sentence.end), None)
        for side in (heads, tails)
    )
    spans = [span for span in (head, tail) if span] or [Span(sentence.start, sentence.start + 1)]
    first, last = min(span.start for span in spans), max(span.end for span in spans)
    words = Span(max(sentence.start, first - _AROUND), max(min(sentence.end, last + _AROUND), last))
    at_head, at_tail = (document.char_span(span) if span else None for span in (head, tail))
    return document.span_text(words), document.char_span(words)[0], at_head, at_tail
