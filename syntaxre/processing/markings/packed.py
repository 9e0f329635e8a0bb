from collections.abc import Iterator, Sequence

import numpy as np

from syntaxre.alignment.aligner import Alignment
from syntaxre.processing.batch import ArrayBatch
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Example, Target
from syntaxre.processing.markings.appending import AppendingMarking, Row, with_markers
from syntaxre.processing.markings.base import shared_text
from syntaxre.text.annotations import Span

_PLACES = ("first-start", "first-end", "second-start", "second-end")
_PAIRS_A_PASS = 48  # attention grows with the square of a row


class Packed(AppendingMarking):
    """Four markers a pair, after the text, at the positions of its entities' boundaries (Zhong and
    Chen 2021). The text sees no marker, and a marker sees the text and its three partners.

    A marker shows its place and the entity's type. The places follow the order of the text, so the
    same four serve both directions.
    """

    prunes = False
    reads_text_unmarked = True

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
        remaining = iter(spans)
        texts = [
            shared_text(collator, e, [next(remaining) for _ in e.targets], len(_PLACES))
            for e in examples
        ]
        rows = [self._row(collator.aligner.align(text.words), pairs) for text, pairs in texts]
        alignments = [Alignment(row.ids, row.word_ids) for row in rows]
        batch = collator.collate([text for text, _ in texts], alignments)
        counts = [len(pairs) for _, pairs in texts]
        batch["pair_rows"] = np.repeat(np.arange(len(rows), dtype=np.int64), counts)
        return with_markers(batch, rows, [pair for _, pairs in texts for pair in pairs])

    def _row(self, text: Alignment, pairs: Sequence[tuple[Span, Span]]) -> Row:
        row, places = Row.of(text), dict[tuple[Span, ...], range]()
        for head, tail in pairs:
            pair = tuple(sorted((head, tail), key=lambda s: (s.start, s.end, s.label or "")))
            if pair not in places:
                markers = [self.typed(place, pair[i // 2]) for i, place in enumerate(_PLACES)]
                places[pair] = row.append(pair, markers)
            order = (0, 1, 2, 3) if pair[0] is head else (2, 3, 0, 1)
            row.marker_pieces.append([places[pair][i] for i in order])
        return row
