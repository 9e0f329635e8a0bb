from collections.abc import Iterator, Sequence

import numpy as np

from syntaxre.alignment.aligner import Alignment
from syntaxre.processing.batch import IGNORED, ArrayBatch
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Example, Target
from syntaxre.processing.markings.appending import AppendingMarking, Row, with_markers
from syntaxre.processing.markings.base import shared_text
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document
from syntaxre.text.pruning import pruned

_OBJECT_MARKERS = ("<object-start>", "<object-end>")
_ENTITIES_AN_EXAMPLE, _PIECES_AN_EXAMPLE = 32, 2048

Side = tuple[Span, Span]  # a subject and one of its objects


class Subject(AppendingMarking):
    """A pass for each entity, which is marked in the text as the subject (Ye et al. 2022)::

        @ Mia @ runs Zorbo in Oslo   <start> <end>   <start> <end>

    Each of its objects appends two markers, at the positions of that object's boundaries. The text
    sees none of those, and such a marker sees the text and its partner.

    A pair thus has two *sides*: the head's pass with the tail as object, and the reverse. The
    subject's markers show its type. The object's do not, so that the head can learn to tell it.
    """

    has_sides = True

    def tokens(self) -> list[str]:
        names = "", *self.entity_types
        return [
            *_OBJECT_MARKERS,
            *(f"<subject-{end}:{k}>" for end in ("start", "end") for k in names),
        ]

    def size(self, spans: Sequence[Span]) -> int:
        return 2 * len(spans)

    def passes(
        self, collator: Collator, whole: Example, spans: Sequence[Sequence[Span]]
    ) -> Iterator[Example]:
        """An example holds both sides of its pairs. Of many entities, it takes two groups."""
        entities = sorted({span for pair in spans for span in pair}, key=lambda s: (s.start, s.end))
        room = (collator.budget - whole.size) // 2 - 1  # for a subject's objects
        most = min(_ENTITIES_AN_EXAMPLE, _PIECES_AN_EXAMPLE // whole.size)
        fits = len(entities) <= min(room + 1, most)
        step = len(entities) if fits else max(min(room, most // 2), 1)
        group = {span: number // step for number, span in enumerate(entities)}
        shares: dict[frozenset[int], list[tuple[Target, Sequence[Span]]]] = {}
        for target, pair in zip(whole.targets, spans, strict=True):
            shares.setdefault(frozenset(group[span] for span in pair), []).append((target, pair))
        for share in shares.values():
            objects = _objects_of([(head, tail) for _, (head, tail) in share])
            size = whole.size + 2 + 2 * max(map(len, objects.values()))
            yield whole._replace(size=size, targets=[target for target, _ in share])

    def count_rows(self, example: Example) -> int:
        return len({end for pair in example.targets for end in pair[:2]})

    def rows(
        self,
        collator: Collator,
        examples: Sequence[Example],
        spans: Sequence[Sequence[Span]],
        graph: str = "full",
    ) -> ArrayBatch:
        """A row for each subject. The keys that are of pairs elsewhere are of sides here."""
        prunes, remaining = collator.needs_trees and graph != "full", iter(spans)
        views: list[Document] = []
        rows: list[Row] = []
        view_rows, side_views, sides, numbers = [], [], list[Side](), []
        for example in examples:
            asked = [next(remaining) for _ in example.targets]
            text, pairs = shared_text(collator, example, asked, self.size(asked[0]))
            known: dict[Side, int] = {}
            for subject, objects in _objects_of(pairs).items():
                for number, other in enumerate(objects):
                    if prunes or number == 0:
                        views.append(pruned(text, subject, other, graph) if prunes else text)
                        view_rows.append(len(rows))
                    known[subject, other] = len(sides)
                    sides.append((subject, other))
                    side_views.append(len(views) - 1)
                rows.append(self._row(text.words, subject, objects))
            numbers += [[known[head, tail], known[tail, head]] for head, tail in pairs]

        batch = collator.collate(views, [Alignment(r.ids, r.word_ids) for r in rows], view_rows)
        batch = with_markers(batch, rows, sides)
        types = {name: i for i, name in enumerate(self.entity_types)}
        object_types = [types.get(other.label or "", IGNORED) for _, other in sides]
        batch["rows"], batch["pair_rows"], batch["sides"], batch["object_types"] = (
            np.array(own, np.int64) for own in (view_rows, side_views, numbers, object_types)
        )
        return batch

    def idle_pairs(self, batch: ArrayBatch) -> ArrayBatch:
        rows = np.arange(len(batch["input_ids"]), dtype=np.int64)
        return super().idle_pairs(batch) | {"rows": rows, "sides": np.zeros((1, 2), np.int64)}

    def _row(self, words: Sequence[str], subject: Span, objects: Sequence[Span]) -> Row:
        mark = self.aligner.pieces("@")[-1:]
        row = Row.of(
            self.aligner.align(words, before={subject.start: mark}, after={subject.end - 1: mark})
        )
        last = len(row.word_ids) - 1 - row.word_ids[::-1].index(subject.end - 1)
        around = [row.first_pieces[subject.start] - 1, last + 1]
        for piece, end in zip(around, ("start", "end"), strict=True):
            row.added_ids[piece] = self.typed(f"subject-{end}", subject)
        markers = [self.ids[name] for name in _OBJECT_MARKERS]
        for other in objects:
            row.marker_pieces.append([*around, *row.append([other], markers)])
        return row


def _objects_of(pairs: Sequence[Side]) -> dict[Span, list[Span]]:
    """Each entity with the others that it is paired with, either way round."""
    objects: dict[Span, list[Span]] = {}
    for subject, other in dict.fromkeys(side for pair in pairs for side in (pair, pair[::-1])):
        objects.setdefault(subject, []).append(other)
    return objects
