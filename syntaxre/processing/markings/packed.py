from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from syntaxre.alignment.aligner import NO_WORD, Alignment, pad_rows
from syntaxre.processing.batch import PADDING, TEXT, ArrayBatch
from syntaxre.processing.collator import Collator, span_masks
from syntaxre.processing.examples import Example, Target, excerpt
from syntaxre.processing.markings.base import Marking
from syntaxre.text.annotations import Span

_PLACES = ("first-start", "first-end", "second-start", "second-end")
_PAIRS_A_PASS = 48  # attention grows with the square of a row


@dataclass
class _Row:
    """A pass's pieces, and ``marker_pieces`` for each of its pairs."""

    ids: list[int]
    word_ids: list[int]
    added_ids: list[int]
    positions: list[int]
    groups: list[int]
    marker_pieces: list[list[int]] = field(default_factory=list)


class Packed(Marking):
    """Four markers a pair, after the text, at the positions of its entities' boundaries (Zhong and
    Chen 2021). The text sees no marker, and a marker sees the text and its three partners.

    A marker is the boundary word's first piece plus an embedding of its place and the entity's
    type. The places follow the order of the text, so the same four serve both directions.
    """

    prunes = False
    appends_markers = shows_types = has_type_tokens = reads_text_unmarked = True

    def tokens(self) -> list[str]:
        return [f"<{place}:{name}>" for place in _PLACES for name in ("", *self.entity_types)]

    def size(self, spans: Sequence[Span]) -> int:
        return len(_PLACES)

    def passes(
        self, collator: Collator, whole: Example, spans: Sequence[Sequence[Span]]
    ) -> Iterator[Example]:
        """Even shares of the pairs. Both directions stay together, as they share their markers."""
        by_entities: dict[frozenset[Span], list[Target]] = {}
        for target, pair in zip(whole.targets, spans, strict=True):
            by_entities.setdefault(frozenset(pair), []).append(target)
        groups, each = [*by_entities.values()], len(_PLACES)
        most = min(max((collator.budget - whole.size) // each, 1), _PAIRS_A_PASS)
        passes = -(-len(groups) // most)
        for share in (groups[i::passes] for i in range(passes)):
            targets = [target for group in share for target in group]
            yield whole._replace(size=whole.size + each * len(share), targets=targets)

    def rows(
        self,
        collator: Collator,
        examples: Sequence[Example],
        spans: Sequence[Sequence[Span]],
        graph: str = "full",
    ) -> ArrayBatch:
        """One row and one view for each example, on its whole tree."""
        views, rows, bounds, remaining = [], [], [], iter(spans)
        for document, words, size, targets in examples:
            view, shift = excerpt(document, range(words.start, words.end)), words.start
            own = [span for _ in targets for span in next(remaining)]
            own = [Span(span.start - shift, span.end - shift, span.label) for span in own]
            if size > collator.budget:  # then it has just one pair of entities
                view, own = collator.windowed(view, own, self.size(own))
            pairs = [*zip(own[::2], own[1::2], strict=True)]
            views.append(view)
            rows.append(self._row(collator.aligner.align(view.words), pairs))
            bounds += [[[span.start, span.end] for span in pair] for pair in pairs]

        batch = collator.collate(views, [Alignment(row.ids, row.word_ids) for row in rows])
        batch["added_ids"] = pad_rows([row.added_ids for row in rows], 0)
        batch["positions"] = pad_rows([row.positions for row in rows], 0)
        batch["groups"] = pad_rows([row.groups for row in rows], PADDING)
        counts = [len(row.marker_pieces) for row in rows]
        batch["pair_rows"] = np.repeat(np.arange(len(rows), dtype=np.int64), counts)
        batch["marker_pieces"] = pad_rows([own for row in rows for own in row.marker_pieces], 0)
        batch["marker_words"] = (np.array(bounds, np.int64) - [0, 1]).reshape(-1, 4)
        batch["span_masks"] = span_masks(bounds, batch["word_mask"].shape[1])
        return batch

    def idle_pairs(self, batch: ArrayBatch) -> ArrayBatch:
        real, places = batch["attention_mask"], np.zeros((1, len(_PLACES)), np.int64)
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

    def _row(self, text: Alignment, pairs: Sequence[tuple[Span, Span]]) -> _Row:
        size = len(text.ids)
        row = _Row(*text, [0] * size, [*range(size)], [TEXT] * size)
        first_piece = {word: piece for piece, word in reversed([*enumerate(text.word_ids)])}
        starts: dict[tuple[Span, ...], int] = {}
        for head, tail in pairs:
            pair = tuple(sorted((head, tail), key=lambda s: (s.start, s.end, s.label or "")))
            if pair not in starts:
                starts[pair] = len(row.ids)
                pieces = [first_piece[word] for s in pair for word in (s.start, s.end - 1)]
                row.ids += [row.ids[piece] for piece in pieces]
                row.word_ids += [NO_WORD] * len(pieces)
                row.added_ids += self._markers(*pair)
                row.positions += pieces
                row.groups += [len(starts)] * len(pieces)
            order = (0, 1, 2, 3) if pair[0] is head else (2, 3, 0, 1)
            row.marker_pieces.append([starts[pair] + i for i in order])
        return row

    def _markers(self, first: Span, second: Span) -> list[int]:
        """The ids for the two ends of each span. An unknown type counts as none."""
        types = first.label, first.label, second.label, second.label
        return [
            self.ids.get(f"<{place}:{name}>", self.ids[f"<{place}:>"])
            for place, name in zip(_PLACES, types, strict=True)
        ]
