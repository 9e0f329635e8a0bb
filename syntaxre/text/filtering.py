"""Leaving out the annotations that score too little."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from syntaxre.errors import InputError
from syntaxre.text.annotations import Fact, Frame, Relation, Span
from syntaxre.text.document import Document


def with_min_score(documents: Iterable[Document], min_score: float) -> Iterator[Document]:
    """The documents, without what scores less. An entity stays if a kept link needs it."""
    if not 0 <= min_score <= 1:
        raise InputError(f"min_score must be from 0 to 1, got {min_score}")
    return (_filtered(document, min_score) for document in documents)


def _filtered(document: Document, min_score: float) -> Document:
    def passes(item: Span | Relation | Fact | Frame) -> bool:
        return item.score is None or item.score >= min_score

    relations, facts = [*filter(passes, document.relations)], [*filter(passes, document.facts)]
    linked = {end for link in relations for end in (link.head, link.tail)}
    concepts = {end for fact in facts for end in (fact.head, fact.tail)}
    kept = [
        i
        for i, span in enumerate(document.entities)
        if passes(span) or i in linked or concepts.intersection(span.concepts)
    ]
    numbers = {old: new for new, old in enumerate(kept)}
    return document.replace(
        entities=[document.entities[i] for i in kept],
        relations=[replace(r, head=numbers[r.head], tail=numbers[r.tail]) for r in relations],
        facts=facts,
        frames=[
            replace(frame, arguments=[*filter(passes, frame.arguments)])
            for frame in filter(passes, document.frames)
        ],
    )
