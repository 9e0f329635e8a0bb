"""Holding documents out, and finding those that were not."""

import random
from collections.abc import Iterator, Mapping, Sequence

from syntaxre.errors import InputError
from syntaxre.text.document import Document

_ORDINARY_OVERLAP = 0.2  # public corpora repeat a few short sentences across their splits


def hold_out(
    documents: Sequence[Document], fraction: float, seed: int
) -> tuple[list[Document], list[Document]]:
    """The rest, and a random ``fraction``. Documents with the same words stay together.

    Corpora that repeat a sentence for each of its pairs would otherwise leak into validation.
    """
    keys = _keys(documents)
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


def fold_numbers(documents: Sequence[Document], folds: int) -> list[int]:
    """A random fold for each document. Documents with the same words share one."""
    keys = _keys(documents)
    groups = list(dict.fromkeys(keys))
    if not 2 <= folds <= len(groups):
        raise InputError(f"folds must be from 2 to the {len(groups)} documents, got {folds}")
    random.Random(0).shuffle(groups)
    fold_of = {key: i % folds for i, key in enumerate(groups)}
    return [fold_of[key] for key in keys]


def leaks(splits: Mapping[str, Sequence[Document]]) -> Iterator[str]:
    """A warning for each of ``val`` and ``test`` that largely repeats ``train``."""
    seen = {*_keys(splits["train"])}
    for split in ("val", "test"):
        keys = _keys(splits[split])
        if (count := sum(key in seen for key in keys)) > _ORDINARY_OVERLAP * len(keys):
            yield (
                f"{count:,} of the {len(keys):,} {split} documents have the words of a training "
                "document, so their scores are too high"
            )


def wording(document: Document) -> str:
    """What two copies of a text share, however their words are split."""
    return "".join(document.words)


def _keys(documents: Sequence[Document]) -> list[str]:
    return [*map(wording, documents)]
