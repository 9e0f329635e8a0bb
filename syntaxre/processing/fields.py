"""The fields of a document that tasks fill: their items, and how one is drawn.

An item has a label and a place: a relation's two entities by index, the start and end of a span,
or an argument's predicate and then the start and end of each of its parts.
"""

import zlib
from collections import Counter
from collections.abc import Collection, Iterator

from syntaxre.errors import InputError
from syntaxre.scoring.spans import role_units
from syntaxre.scoring.triples import Facts, Mention, ends_of
from syntaxre.text.annotations import Frame, Relation, Span
from syntaxre.text.concepts import claim_of, concepts_in, nearest_mentions
from syntaxre.text.document import Document
from syntaxre.text.labels import labels_of
from syntaxre.text.pairs import Pair, context_of, sentence_index

Place = tuple[int, ...]
Labelled = Collection[tuple[Place, str | None]]


class Field:
    """What a task fills. This base is that of labelled spans.

    Attributes:
        fills: The attributes of a `Document` that prediction replaces.
        ends: What an item's first two spans are, if it has two.
    """

    fills: tuple[str, ...] = ("entities",)
    ends: str | None = None

    def counted(
        self, document: Document, negative: str | None, symmetric: Collection[str]
    ) -> Counter[tuple[Place, str]]:
        """The items that a score counts."""
        items = self.items(document, symmetric)
        return Counter((at, str(label)) for at, label in items if label not in (None, negative))

    def items(self, document: Document, symmetric: Collection[str] = ()) -> Labelled:
        return {((span.start, span.end), span.label) for span in document.entities}

    def spans(self, document: Document, place: Place) -> list[Span]:
        return [*map(Span, place[::2], place[1::2])]

    def context(self, document: Document, place: Place) -> Span:
        """The words that an item is read in."""
        return document.sentences[sentence_index(document, place[0])]

    def alone(self, document: Document, place: Place, label: str) -> Document:
        """The document with nothing on it but this item."""
        spans = [Span(span.start, span.end, label) for span in self.spans(document, place)]
        return document.replace(entities=spans, relations=(), frames=())

    def views(self, document: Document) -> Iterator[Document]:
        """An annotated document, once for each picture of it. None, if nothing was found."""
        yield document.replace(frames=())


class Relations(Field):
    fills, ends = ("relations",), "the entities"

    def items(self, document: Document, symmetric: Collection[str] = ()) -> Labelled:
        return {((r.head, r.tail), r.label) for r in document.relations}

    def spans(self, document: Document, place: Place) -> list[Span]:
        return [document.entities[i] for i in place]

    def context(self, document: Document, place: Place) -> Span:
        return context_of(document, Pair(place[0], place[1]))

    def alone(self, document: Document, place: Place, label: str) -> Document:
        named = zip(self.spans(document, place), ("e1", "e2"), strict=True)
        spans = [Span(span.start, span.end, span.label or role) for span, role in named]
        return document.replace(entities=spans, relations=(), frames=())

    def views(self, document: Document) -> Iterator[Document]:
        pairs: dict[Place, list[Relation]] = {}
        for r in document.relations:
            pairs.setdefault((r.head, r.tail), []).append(Relation(0, 1, r.label, r.score))
        for place, found in pairs.items():
            yield document.replace(entities=self.spans(document, place), relations=found, frames=())


class Triples(Field):
    """Relations between entities that the model finds too; see `typed_place`."""

    fills: tuple[str, ...] = ("entities", "relations")
    ends = "the entities"

    def items(self, document: Document, symmetric: Collection[str] = ()) -> Labelled:
        triples = Facts.of(document).triples
        return {(typed_place(*ends_of(triple, symmetric)), triple[1]) for triple in triples}

    def spans(self, document: Document, place: Place) -> list[Span]:
        return super().spans(document, place[:4])

    def context(self, document: Document, place: Place) -> Span:
        first, last = (sentence_index(document, word) for word in sorted(place[:4:2]))
        return Span(document.sentences[first].start, document.sentences[last].end)

    def alone(self, document: Document, place: Place, label: str) -> Document:
        spans = Span(place[0], place[1], "e1"), Span(place[2], place[3], "e2")
        return document.replace(entities=spans, relations=(), frames=())


def typed_place(head: Mention, tail: Mention) -> Place:
    """The start and the end of both, and a number for their types, which must be right too."""
    return *head[:2], *tail[:2], zlib.crc32(ascii((head[2], tail[2])).encode())


class ConceptFacts(Triples):
    """Facts. A place is the two nearest mentions, and then the numbers of the two concepts."""

    fills, ends = ("facts",), "the nearest mentions"

    def items(self, document: Document, symmetric: Collection[str] = ()) -> Labelled:
        concepts, items = concepts_in(document), list[tuple[Place, str]]()
        numbers = {concept: number for number, concept in enumerate(concepts)}
        for head, tail, label in {claim_of(fact, symmetric) for fact in document.facts}:
            place: Place = ()
            if head in concepts and tail in concepts:
                a, b = nearest_mentions(concepts[head], concepts[tail])
                place = a.start, a.end, b.start, b.end, numbers[head], numbers[tail]
            items.append((place, label))
        return items


class Frames(Field):
    fills, ends = ("frames",), "predicate and argument"

    def items(self, document: Document, symmetric: Collection[str] = ()) -> Labelled:
        return [
            ((frame.predicate, *(edge for part in parts for edge in part)), role)
            for frame in document.frames
            for role, parts in role_units(frame.arguments)
        ]

    def spans(self, document: Document, place: Place) -> list[Span]:
        return [Span(place[0], place[0] + 1), *super().spans(document, place[1:])]

    def alone(self, document: Document, place: Place, label: str) -> Document:
        parts = [Span(span.start, span.end, label) for span in self.spans(document, place)[1:]]
        return document.replace(entities=(), relations=(), frames=[Frame(place[0], parts)])

    def views(self, document: Document) -> Iterator[Document]:
        return (document.replace(entities=(), relations=(), frames=[f]) for f in document.frames)


class Label(Field):
    """``meta["label"]``. Its place is the document's one entity, or else all its words."""

    fills = ("meta",)

    def items(self, document: Document, symmetric: Collection[str] = ()) -> Labelled:
        [span] = (
            document.entities if len(document.entities) == 1 else [Span(0, len(document.words))]
        )
        return [((span.start, span.end), label) for label in labels_of(document, "label")]

    def context(self, document: Document, place: Place) -> Span:
        return Span(0, len(document.words))

    def views(self, document: Document) -> Iterator[Document]:
        return (self.alone(document, place, str(label)) for place, label in self.items(document))


class Trees(Field):
    fills = ("heads", "deprels")

    def items(self, document: Document, symmetric: Collection[str] = ()) -> Labelled:
        arcs = enumerate(zip(document.heads or (), document.deprels or (), strict=False))
        return [((word, word if head is None else head), label) for word, (head, label) in arcs]


_FIELDS = {
    "entities": Field(),
    "relations": Relations(),
    "facts": ConceptFacts(),
    "frames": Frames(),
    "label": Label(),
    "triples": Triples(),
    "heads": Trees(),
}


def field_named(name: str) -> Field:
    """What a task's ``field`` stands for."""
    if name not in _FIELDS:
        raise InputError(f"a task's field must be one of {', '.join(_FIELDS)}, not {name!r}")
    return _FIELDS[name]
