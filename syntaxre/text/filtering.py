"""Leaving out the annotations that score too little."""

from dataclasses import replace

from syntaxre.text.annotations import Fact, Frame, Relation, Span
from syntaxre.text.document import Document


def with_min_score(document: Document, min_score: float) -> Document:
    """The document, without what scores less. An entity stays if a kept link needs it."""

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
