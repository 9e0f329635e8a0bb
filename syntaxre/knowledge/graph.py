"""What many documents say, as one graph."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from syntaxre.errors import InputError
from syntaxre.knowledge import saving
from syntaxre.knowledge.grouping import Aliases, Grouping
from syntaxre.knowledge.names import normalised
from syntaxre.knowledge.parts import Edge, Evidence, Node
from syntaxre.text.annotations import Fact, Span
from syntaxre.text.concepts import (
    Concept,
    claim_of,
    concepts_in,
    evidence_for,
    is_undirected,
    related_mentions,
)
from syntaxre.text.document import Document
from syntaxre.text.labels import find_negative
from syntaxre.text.records import numbered, spelled

if TYPE_CHECKING:
    import networkx

_AROUND = 60  # words of an endless sentence, on each side of a mention


class _Statement(NamedTuple):
    """A document's fact, with the mentions that it may be shown by."""

    fact: Fact
    heads: Sequence[Span]
    tails: Sequence[Span]


class KnowledgeGraph:
    """A node for each thing and an edge for each fact, from the predictions of any relation model.

    Mentions without a concept are merged by a `Grouping`. Documents are not kept, so memory
    follows the graph.

    Args:
        documents: Predictions or gold; see `add`.
        aliases: As for `Grouping`.
        min_score: Leave out what scores less. Gold counts as 1.
        symmetric: Labels that hold both ways, whose two directions make one edge. BioRED's are
            known to.
        negative: The label for "no relation". By default it is recognised by its name.
        max_evidence: The sentences to keep for each edge, those with the best scores.

    Attributes:
        nodes: By id, each with its ``name``, the counts of its ``names``, and its ``type``.
        edges: By ``(head id, tail id, label)``. Each has the ``count`` of documents that state it,
            their best score as its ``confidence``, and its ``evidence``.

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
    ) -> None:
        if not 0 <= min_score <= 1 or max_evidence < 0:
            raise InputError("min_score must be from 0 to 1, and max_evidence 0 or more")
        self.grouping, self.min_score, self.max_evidence = (
            Grouping(aliases),
            min_score,
            max_evidence,
        )
        self.symmetric, self.negative = (
            {symmetric} if isinstance(symmetric, str) else symmetric,
            negative,
        )
        self.nodes: dict[str, Node] = {}
        self.edges: dict[tuple[str, str, str], Edge] = {}
        self._added, self._first_file = 0, ""
        self._by_name: dict[str, str] = {}  # the node of each id that is a name, and of its form
        self.add(documents)

    def add(self, documents: Iterable[Document]) -> None:
        """Merge in the facts of more documents, as they come."""
        for id, document in numbered(
            [documents] if isinstance(documents, Document) else documents, self._added
        ):
            self._added += 1
            file = (document.source or "").rpartition(":")[0]
            self._first_file = self._first_file or file
            if id.isdecimal() and file not in ("", self._first_file):  # each file counts anew
                id = f"{PurePath(file).name}:{id}"
            if document.facts or document.relations:
                self._add(self._grouped(spelled(document)), id)

    def to_networkx(self) -> networkx.MultiDiGraph:
        """The graph, with each edge's label as its key. It needs the extra ``kg``."""
        return saving.as_networkx(self.nodes, self.edges)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write ``.graphml``, ``.ttl`` or ``.html``; or, with no suffix, a folder for Neo4j."""
        saving.save(self.nodes, self.edges, path)

    def _grouped(self, document: Document) -> Document:
        merged = self._merged_ids(document) if document.facts else ()
        names = {old: new for old, new in merged if old != new}
        if names:
            spans = [
                replace(s, concepts=[*map(names.get, s.concepts, s.concepts)])
                for s in document.entities
            ]
            facts = [
                replace(f, head=names.get(f.head, f.head), tail=names.get(f.tail, f.tail))
                for f in document.facts
            ]
            document = document.replace(entities=spans, facts=facts)
        return self.grouping(document) if document.relations else document

    def _merged_ids(self, document: Document) -> Iterator[tuple[str, str]]:
        """Only ids that a grouping has made, or that are just names, as in DocRED, may change."""
        concepts, by_name = concepts_in(document), self._by_name
        are_names = all(_is_name(document, *own) for own in concepts.items())
        for id in dict.fromkeys(end for f in document.facts for end in (f.head, f.tail)):
            if not (concept := concepts.get(id)):
                continue
            function, names = self.grouping.function, [*map(document.span_text, concept.mentions)]
            known = function and function(document, concept.mentions[0])
            known = known or self.grouping.known_id(concept.type, *names)
            if known and (are_names or id.startswith(f"{concept.type}:")):
                yield id, str(known)
            elif are_names and id not in self.nodes:
                yield id, by_name.setdefault(id, by_name.setdefault(_form(id, concept), id))
            else:
                by_name |= {_form(id, concept): id} if are_names else {}
                yield id, by_name.get(id, id)

    def _add(self, document: Document, id: str) -> None:
        stated, labels = set(), {fact.label for fact in document.facts}
        symmetric = {*self.symmetric, *(labels if is_undirected(labels) else ())}
        for fact, heads, tails in self._statements(document):
            score = 1.0 if fact.score is None else fact.score
            if not score >= self.min_score or fact.label == (
                self.negative or find_negative([fact.label])
            ):
                continue
            claim = claim_of(fact, symmetric)
            heads, tails = (heads, tails) if claim[0] == fact.head else (tails, heads)
            edge = self.edges.setdefault(claim, Edge())
            edge.count += claim not in stated
            edge.confidence = max(edge.confidence, score)
            stated.add(claim)
            if len(edge.evidence) < self.max_evidence or any(
                score > e.score for e in edge.evidence
            ):
                shown = (_evidence(document, id, n, heads, tails, score) for n in fact.evidence)
                found = dict.fromkeys([*edge.evidence, *shown])
                edge.evidence = sorted(found, key=lambda own: -own.score)[: self.max_evidence]
        related = dict.fromkeys(concept for claim in sorted(stated) for concept in claim[:2])
        for concept in related:
            self.nodes.setdefault(concept, Node(concept))
        for span in document.entities:
            for node in (self.nodes[own] for own in span.concepts if own in related):
                node.names[" ".join(document.span_text(span).split())] += 1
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


def _form(name: str, concept: Concept) -> str:
    return f"{concept.type}\n{normalised(name, concept.type)}"


def _is_name(document: Document, id: str, concept: Concept) -> bool:
    """DocRED's reader adds a number where two concepts have one name."""
    names = ("".join(document.span_text(span).split()) for span in concept.mentions)
    return "".join(re.sub(r" #\d+$", "", id).split()) in names


def _evidence(
    document: Document,
    id: str,
    number: int,
    heads: Sequence[Span],
    tails: Sequence[Span],
    score: float,
) -> Evidence:
    sentence = document.sentences[number]
    head, tail = (
        next((span for span in side if sentence.start <= span.start < sentence.end), None)
        for side in (heads, tails)
    )
    spans = [span for span in (head, tail) if span] or [Span(sentence.start, sentence.start + 1)]
    first, last = min(span.start for span in spans), max(span.end for span in spans)
    words = Span(max(sentence.start, first - _AROUND), max(min(sentence.end, last + _AROUND), last))
    at_head, at_tail = (document.char_span(span) if span else None for span in (head, tail))
    start = document.char_span(words)[0]
    return Evidence(id, number, document.span_text(words), start, at_head, at_tail, score)
