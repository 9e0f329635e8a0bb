"""What many documents say, as one graph."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from syntaxre.errors import InputError
from syntaxre.knowledge import saving
from syntaxre.knowledge.grouping import Aliases, Grouping
from syntaxre.knowledge.parts import Edge, Evidence, Node
from syntaxre.text.annotations import Fact, Span
from syntaxre.text.concepts import Concept, claim_of, concepts_in, evidence_for
from syntaxre.text.document import Document
from syntaxre.text.labels import DIRECTION, find_negative
from syntaxre.text.pairs import sentence_index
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
    follows the graph. A document's facts stand for its relations, if it has both.

    Args:
        documents: Predictions or gold; see `add`.
        aliases: As for `Grouping`.
        min_score: Leave out what scores less. Gold counts as 1.
        symmetric: Labels that hold both ways, whose two directions make one edge.
        negative: The label for "no relation". By default it is recognised by its name.
        max_evidence: The sentences to keep for each edge, those with the best scores.

    Attributes:
        nodes: By id, each with its ``name``, the counts of its ``names``, and its ``type``.
        edges: By ``(head id, tail id, label)``. Each has the ``count`` of documents that state it,
            their best score as its ``confidence``, and its ``evidence``.

    Example:
        >>> from syntaxre import Relation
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
        self._added = 0
        self.add(documents)

    def add(self, documents: Iterable[Document]) -> None:
        """Merge in the facts of more documents, as they come."""
        for id, document in numbered(
            [documents] if isinstance(documents, Document) else documents, self._added
        ):
            self._added += 1
            if document.facts or document.relations:
                self._add(self._grouped(spelled(document)), id)

    def to_networkx(self) -> networkx.MultiDiGraph:
        """The graph, with each edge's label as its key. It needs the extra ``kg``."""
        return saving.as_networkx(self.nodes, self.edges)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write ``.graphml``, ``.ttl`` or ``.html``; or, with no suffix, a folder for Neo4j."""
        saving.save(self.nodes, self.edges, path)

    def _grouped(self, document: Document) -> Document:
        """Where all ids are just names, as in triples and DocRED, they are merged as names are."""
        concepts = concepts_in(document)
        if concepts and all(_is_name(document, *own) for own in concepts.items()):
            names = {id: self.grouping.concept_of(id, own.type) for id, own in concepts.items()}
            spans = [
                replace(s, concepts=[*map(names.get, s.concepts, s.concepts)])
                for s in document.entities
            ]
            facts = [
                replace(f, head=names.get(f.head, f.head), tail=names.get(f.tail, f.tail))
                for f in document.facts
            ]
            document = document.replace(entities=spans, facts=facts)
        return document if document.facts else self.grouping(document)

    def _add(self, document: Document, id: str) -> None:
        stated = set()
        for fact, heads, tails in self._statements(document):
            score = 1.0 if fact.score is None else fact.score
            if not score >= self.min_score or fact.label == (
                self.negative or find_negative([fact.label])
            ):
                continue
            claim = claim_of(fact, self.symmetric)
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
        for link in (own for own in document.relations if own.label and not document.facts):
            ends = [document.entities[link.head], document.entities[link.tail]]
            first, second = ends[::-1] if str(link.label).endswith("(e2,e1)") else ends
            label = DIRECTION.sub("", str(link.label))
            evidence = sorted({sentence_index(document, span.start) for span in ends})
            for head_id in first.concepts:
                for tail_id in second.concepts:
                    fact = Fact(head_id, tail_id, label, link.score, evidence)
                    yield _Statement(fact, [first], [second])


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
