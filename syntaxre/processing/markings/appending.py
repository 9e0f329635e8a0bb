"""What the markings share that append markers to the text, at the positions of its words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from syntaxre.alignment.aligner import NO_WORD, Alignment, pad_rows
from syntaxre.processing.batch import PADDING, TEXT, ArrayBatch
from syntaxre.processing.markings.base import Marking, pair_places
from syntaxre.text.annotations import Span


@dataclass
class Row:
    """A pass's pieces, each word's first among them, and the ``marker_pieces`` of each pair."""

    ids: list[int]
    word_ids: list[int]
    added_ids: list[int]
    positions: list[int]
    groups: list[int]
    first_pieces: dict[int, int]
    marker_pieces: list[list[int]] = field(default_factory=list)

    @classmethod
    def of(cls, text: Alignment) -> Self:
        size = len(text.ids)
        firsts = {word: piece for piece, word in reversed([*enumerate(text.word_ids)])}
        return cls(*text, [0] * size, [*range(size)], [TEXT] * size, firsts)

    def append(self, spans: Sequence[Span], markers: Sequence[int]) -> range:
        """Add a group of markers, one for each end of each span. Returns their places.

        A marker is its embedding plus that of the boundary word's first piece.
        """
        pieces = [self.first_pieces[word] for s in spans for word in (s.start, s.end - 1)]
        self.ids += [self.ids[piece] for piece in pieces]
        self.word_ids += [NO_WORD] * len(pieces)
        self.added_ids += markers
        self.positions += pieces
        self.groups += [self.groups[-1] + 1] * len(pieces)
        return range(len(self.ids) - len(pieces), len(self.ids))


class AppendingMarking(Marking):
    """Its pairs share a pass, in which none sees another's markers."""

    appends_markers = shows_types = has_type_tokens = True

    def typed(self, place: str, span: Span) -> int:
        """The marker's id for this place and the span's type. An unknown type counts as none."""
        return self.ids.get(f"<{place}:{span.label}>", self.ids[f"<{place}:>"])

    def idle_pairs(self, batch: ArrayBatch) -> ArrayBatch:
        real, places = batch["attention_mask"], np.zeros((1, 4), np.int64)
        return ArrayBatch(
            added_ids=np.zeros_like(real),
            groups=np.where(real, TEXT, PADDING),
            positions=(real.cumsum(1) - 1) * real,
            pair_rows=places[:, 0],
            marker_pieces=places,
            marker_words=places,
            head_mask=batch["word_mask"][:1],
            tail_mask=batch["word_mask"][:1],
        )


def with_markers(
    batch: ArrayBatch, rows: Sequence[Row], pairs: Sequence[tuple[Span, Span]]
) -> ArrayBatch:
    """The batch with its rows' markers, and with where each pair's markers and words are."""
    batch = batch | pair_places(pairs, batch["word_mask"].shape[1])
    return batch | ArrayBatch(
        added_ids=pad_rows([row.added_ids for row in rows], 0),
        positions=pad_rows([row.positions for row in rows], 0),
        groups=pad_rows([row.groups for row in rows], PADDING),
        marker_pieces=pad_rows([own for row in rows for own in row.marker_pieces], 0),
    )
