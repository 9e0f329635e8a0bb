"""Batches in which many pairs share a pass, through appended markers."""

from collections.abc import Sequence

import numpy as np

from syntaxre.alignment.aligner import NO_WORD, Alignment, pad_rows
from syntaxre.processing.batch import ArrayBatch
from syntaxre.processing.collator import Collator, span_masks
from syntaxre.processing.examples import Example, excerpt
from syntaxre.processing.markings.packed import Packed
from syntaxre.text.annotations import Span

TEXT, PADDING = 0, -1


def packed_batch(
    collator: Collator,
    examples: Sequence[Example],
    spans: Sequence[Sequence[Span]],
    marking: Packed,
) -> ArrayBatch:
    """Like `Collator.spans`, with one row and one view for each example, on its whole tree."""
    views, alignments, remaining = [], [], iter(spans)
    added, positions, groups, rows, places, bounds = [], [], [], [], [], []
    for row, (document, words, size, targets) in enumerate(examples):
        view, start = excerpt(document, range(words.start, words.end)), words.start
        own = [
            Span(s.start - start, s.end - start, s.label) for _ in targets for s in next(remaining)
        ]
        if size > collator.budget:  # then it has just one pair of entities
            view, own = collator.windowed(view, own, marking.size(own))
        ids, word_ids = collator.aligner.align(view.words)
        first_piece = {word: piece for piece, word in reversed([*enumerate(word_ids)])}
        added.append([0] * len(ids))
        positions.append([*range(len(ids))])
        groups.append([TEXT] * len(ids))
        starts: dict[tuple[Span, ...], int] = {}
        for head, tail in zip(own[::2], own[1::2], strict=True):
            pair = tuple(sorted((head, tail), key=lambda s: (s.start, s.end, s.label or "")))
            if pair not in starts:
                starts[pair] = len(ids)
                pieces = [first_piece[word] for s in pair for word in (s.start, s.end - 1)]
                ids += [ids[piece] for piece in pieces]
                added[-1] += marking.appended(*pair)
                positions[-1] += pieces
                groups[-1] += [len(starts)] * len(pieces)
            order = (0, 1, 2, 3) if pair[0] is head else (2, 3, 0, 1)
            places.append([starts[pair] + i for i in order])
            bounds.append([[head.start, head.end], [tail.start, tail.end]])
            rows.append(row)
        views.append(view)
        alignments.append(Alignment(ids, word_ids + [NO_WORD] * (len(ids) - len(word_ids))))

    batch = collator.collate(views, alignments)
    batch["added_ids"], batch["positions"] = pad_rows(added, 0), pad_rows(positions, 0)
    batch["groups"], batch["pair_rows"] = pad_rows(groups, PADDING), np.array(rows, np.int64)
    batch["marker_pieces"] = np.array(places, np.int64)
    batch["marker_words"] = (np.array(bounds, np.int64) - [0, 1]).reshape(-1, 4)
    batch["span_masks"] = span_masks(bounds, batch["word_mask"].shape[1])
    return batch
