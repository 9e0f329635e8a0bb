"""The batch of a relation task: each pair's window, markers and pruned graph."""

from bisect import bisect_left
from collections.abc import Sequence

import torch

from syntaxre.alignment.windows import window_around
from syntaxre.encoders.base import Batch, Encoder
from syntaxre.tasks.entity_markers import EntityMarkers
from syntaxre.tasks.examples import Example, excerpt
from syntaxre.text.annotations import Span
from syntaxre.text.pairs import is_backwards
from syntaxre.text.pruning import pruned


def pair_batch(
    examples: Sequence[Example],
    encoder: Encoder,
    markers: EntityMarkers,
    graph: str,
    in_text_order: bool,
) -> Batch:
    """The encoder's batch with a graph for each pair, and ``head_mask`` and ``tail_mask``.

    The pairs of one example share its row of pieces. With ``in_text_order``, the earlier entity
    stands as the head, and ``swapped`` tells for which pairs that is a change.
    """
    views, alignments, rows, bounds, swapped = [], [], [], [], []
    for document, context, size, pairs in examples:
        sentence = excerpt(document, range(context.start, context.end))
        for number, pair in enumerate(pairs):
            head, tail = (
                Span(entity.start - context.start, entity.end - context.start, entity.label)
                for entity in (document.entities[pair.head], document.entities[pair.tail])
            )
            swapped.append(in_text_order and is_backwards(pair, document))
            if swapped[-1]:
                head, tail = tail, head
            view = pruned(sentence, head, tail, graph) if encoder.needs_trees else sentence
            if size > encoder.budget:
                sizes = encoder.aligner.sizes(view.words)
                kept = window_around(sizes, encoder.budget - markers.size(head, tail), (head, tail))
                view = excerpt(view, kept)
                head, tail = (
                    Span(bisect_left(kept, span.start), bisect_left(kept, span.end), span.label)
                    for span in (head, tail)
                )
            if number == 0:
                alignments.append(markers.align(view.words, head, tail))
            views.append(view)
            rows.append(len(alignments) - 1)
            bounds.append([[head.start, head.end], [tail.start, tail.end]])

    batch = encoder.collate(views, alignments, rows)
    starts, ends = torch.tensor(bounds)[..., None].unbind(2)  # [pairs, 2, 1] each
    words = torch.arange(batch["word_mask"].shape[1])
    batch["head_mask"], batch["tail_mask"] = ((starts <= words) & (words < ends)).unbind(1)
    batch["swapped"] = torch.tensor(swapped)
    return batch
