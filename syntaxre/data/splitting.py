"""Holding documents out, and finding those that were not."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from scipy.cluster.hierarchy import DisjointSet

from syntaxre.errors import InputError
from syntaxre.storage.known_texts import ORDINARY_OVERLAP, text_checksum
from syntaxre.text.document import Document

Labels = Callable[[Document], Collection[str]]


def hold_out(
    documents: Sequence[Document],
    fraction: float,
    seed: int,
    labels: Labels | None = None,
    *,
    by_id: bool = True,
) -> tuple[list[Document], list[Document]]:
    """The rest, and a random ``fraction``. Documents with the same words, or id, stay together.

    Corpora that repeat a sentence for each of its pairs, or vary it, would otherwise leak.
    Given each document's ``labels``, every label is held out in about that share.
    """
    keys = _groups(documents) if by_id else _keys(documents)
    groups = list(dict.fromkeys(keys))
    if len(groups) < 2:
        raise InputError(
            "one document cannot be split for validation; give more documents, a validation "
            "file, or a validation share of 0"
        )
    count = min(max(round(fraction * len(groups)), 1), len(groups) - 1)
    if labels is None:
        held = set(random.Random(seed).sample(groups, count))
    else:
        by_group: dict[str, set[str]] = {key: set() for key in groups}
        for document, key in zip(documents, keys, strict=True):
            by_group[key].update(labels(document))
        held = _by_label(by_group, count, random.Random(seed))
    return (
        [document for document, key in zip(documents, keys, strict=True) if key not in held],
        [document for document, key in zip(documents, keys, strict=True) if key in held],
    )


def _by_label(groups: Mapping[str, set[str]], count: int, rng: random.Random) -> set[str]:
    """Evenly spaced groups, once those are sorted by their rarest label."""
    sizes = Counter(label for own in groups.values() for label in own)
    rarest = {
        key: min(((sizes[k], k) for k in own), default=(0, "")) for key, own in groups.items()
    }
    shuffled = rng.sample([*groups], len(groups))
    # A label's only example is worth more in training.
    pool = [key for key in shuffled if rarest[key][0] != 1]
    if len(pool) < count or not any(groups[key] for key in pool):
        pool = shuffled
    pool.sort(key=rarest.__getitem__)
    held = [pool[(2 * i + 1) * len(pool) // (2 * count)] for i in range(count)]
    if not any(groups[key] for key in held):
        held[-1] = pool[-1]  # those with labels come last
    return {*held}


def fold_numbers(documents: Sequence[Document], folds: int) -> list[int]:
    """A random fold for each document. Documents with the same words, or id, share one."""
    keys = _groups(documents)
    groups = list(dict.fromkeys(keys))
    if not 2 <= folds <= len(groups):
        raise InputError(f"folds must be from 2 to the {len(groups)} documents, got {folds}")
    random.Random(0).shuffle(groups)
    fold_of = {key: i % folds for i, key in enumerate(groups)}
    return [fold_of[key] for key in keys]


def leaks(splits: Mapping[str, Sequence[Document]], earlier: Collection[int] = ()) -> Iterator[str]:
    """A warning for each of ``val`` and ``test`` that largely repeats ``train``, or ``earlier``."""
    seen = {*_keys(splits["train"])}
    for split in ("val", "test"):
        keys = _keys(splits[split])
        count = sum(key in seen or text_checksum([key]) in earlier for key in keys)
        if count > ORDINARY_OVERLAP * len(keys):
            yield (
                f"{count:,} of the {len(keys):,} {split} documents have the words of a training "
                "document, so their scores are too high"
            )


def wording(document: Document) -> str:
    """What two copies of a text share, however their words are split."""
    return "".join(document.words)


def _groups(documents: Sequence[Document]) -> list[str]:
    """A key that documents share if words or ids link them. An id that all have links none."""
    keys = _keys(documents)
    linked, by_id = DisjointSet(keys), dict[str, str]()
    for document, key in zip(documents, keys, strict=True):
        if document.id is not None:
            linked.merge(by_id.setdefault(document.id, key), key)
    return [linked[key] for key in keys] if linked.n_subsets > 1 else keys


def _keys(documents: Sequence[Document]) -> list[str]:
    return [*map(wording, documents)]
