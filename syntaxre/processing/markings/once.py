from collections.abc import Iterator, Sequence

import numpy as np

from syntaxre.processing.batch import ArrayBatch
from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Example
from syntaxre.processing.markings.base import Marking, pair_places, shared_text
from syntaxre.processing.markings.shared import shared_passes
from syntaxre.text.annotations import Span

_PAIRS_A_PASS = 4096


class Once(Marking):
    """The bare text, read once for all its pairs. The head alone learns which pair is meant."""

    prunes = False
    reads_text_unmarked = reads_once = shows_types = has_type_tokens = True

    def passes(
        self, collator: Collator, whole: Example, spans: Sequence[Sequence[Span]]
    ) -> Iterator[Example]:
        return shared_passes(collator, whole, _PAIRS_A_PASS)

    def rows(
        self,
        collator: Collator,
        examples: Sequence[Example],
        spans: Sequence[Sequence[Span]],
        graph: str = "full",
    ) -> ArrayBatch:
        """One row and one view for each example, on its whole tree."""
        remaining = iter(spans)
        texts = [shared_text(collator, e, [next(remaining) for _ in e.targets]) for e in examples]
        batch = collator.collate([text for text, _ in texts])
        pairs, counts = [pair for _, own in texts for pair in own], [len(own) for _, own in texts]
        ids: dict[str | None, int] = {name: i for i, name in enumerate(self.entity_types, 1)}
        types = [[ids.get(span.label, 0) for span in pair] for pair in pairs]
        batch["pair_rows"] = np.repeat(np.arange(len(texts), dtype=np.int64), counts)
        batch["pair_types"] = np.array(types, np.int64)
        return batch | pair_places(pairs, batch["word_mask"].shape[1])
