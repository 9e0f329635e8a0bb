"""Holding documents out for validation."""

import random
from collections.abc import Sequence

from syntaxre.errors import InputError
from syntaxre.text.document import Document


def hold_out(
    documents: Sequence[Document], fraction: float, seed: int
) -> tuple[list[Document], list[Document]]:
    """The rest, and a random ``fraction``. Documents with the same words stay together.

    Corpora that repeat a sentence for each of its pairs would otherwise leak into validation.
    """
    keys = ["".join(document.words) for document in documents]
    groups = list(dict.fromkeys(keys))
    if len(groups) < 2:
        raise InputError(
            "one document cannot be split for validation; give more documents, a validation "
            "file, or a validation share of 0"
        )
    count = min(max(round(fraction * len(groups)), 1), len(groups) - 1)
    held = set(random.Random(seed).sample(groups, count))
    return (
        [document for document, key in zip(documents, keys, strict=True) if key not in held],
        [document for document, key in zip(documents, keys, strict=True) if key in held],
    )
