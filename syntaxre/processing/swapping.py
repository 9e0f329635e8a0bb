"""More training text from few labels: mentions change places with others of their kind."""

import random
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from syntaxre.processing.batch import ArrayBatch
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Example


class MentionSwapping:
    """Gives a ``share`` of the mentions in a `SpanProcessor`'s batch the words of another.

    That one has the same type and as many words, so labels and trees stay right. A mention that
    overlaps another keeps its words.
    """

    def __init__(
        self, collator: Collator, types: list[str], examples: Iterable[Example], share: float
    ) -> None:
        self.collator, self.types, self.share = collator, types, share
        self.mentions = defaultdict[tuple[str | None, int], list[list[str]]](list)
        for example in examples:
            for span in example.targets[0].spans:
                words = [*example.document.words[span.start : span.end]]
                self.mentions[span.label, len(words)].append(words)

    def __call__(self, batch: ArrayBatch, rng: random.Random) -> ArrayBatch:
        views = zip(batch["documents"], batch["word_places"].tolist(), strict=True)
        rows = [[document.words[i] for i in places if i >= 0] for document, places in views]
        labels, stitch, width = batch["labels"], batch["stitch"], batch["word_mask"].shape[1]
        spans = [
            (self.types[labels[sentence, first, more] - 1], stitch[sentence, first:][: more + 1])
            for sentence, first, more in np.argwhere(labels > 0)
        ]
        depths = np.zeros(batch["word_mask"].size, int)
        for _, places in spans:
            depths[places] += 1
        for label, places in spans:
            if depths[places].max() == 1 and rng.random() < self.share:
                other = rng.choice(self.mentions[label, len(places)])
                for place, word in zip(places, other, strict=True):
                    rows[place // width][place % width] = word
        aligner = self.collator.aligner
        ids, attention_mask, word_ids = aligner.padded([*map(aligner.align, rows)])
        if ids.shape[1] > self.collator.max_pieces:
            return batch
        return batch | {"input_ids": ids, "attention_mask": attention_mask, "word_ids": word_ids}
