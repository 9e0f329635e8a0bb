"""Sentences of any length through an encoder: in windows, whose word states are joined again."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional

from syntaxre.alignment.aligner import pad_rows
from syntaxre.alignment.windows import covering_windows
from syntaxre.encoders.base import Batch, Encoder
from syntaxre.tasks.examples import Example, excerpt
from syntaxre.text.document import Document


def sentence_batch(
    encoder: Encoder, examples: Sequence[Example], anchors: Sequence[int] = (), marker: int = 0
) -> Batch:
    """The encoder's batch of windows, and ``sentence_mask``, ``[examples, words]``.

    If each example has an anchor, that word of its document is in all its windows, and gets
    ``marker`` added.
    """
    views: list[Document] = []
    marked, places = [], []
    for number, (document, sentence, _, _) in enumerate(examples):
        anchor = anchors[number] - sentence.start if anchors else None
        sizes = encoder.aligner.sizes(document.words[sentence.start : sentence.end])
        own: list[tuple[int, int]] = []
        for words, answered in covering_windows(sizes, encoder.budget, anchor):
            first = words.index(answered.start)
            own += [(len(views), first + i) for i in range(len(answered))]
            views.append(excerpt(document, [sentence.start + word for word in words]))
            marked += [] if anchor is None else [[words.index(anchor)]]
        places.append(own)

    batch = encoder.collate(views)
    if marked:
        batch["added_ids"] = (batch["word_ids"] == pad_rows(marked, 0)) * marker
    width = batch["word_mask"].shape[1]
    batch["stitch"] = pad_rows([[row * width + i for row, i in own] for own in places], 0)
    batch["sentence_mask"] = pad_rows([[1] * len(own) for own in places], 0).bool()
    return batch


def sentence_states(encoder: Encoder, batch: Batch) -> Tensor:
    """``[examples, words, dim]``, each word's state from the window that answers for it."""
    return functional.embedding(batch["stitch"], encoder(batch).words.flatten(0, 1))
