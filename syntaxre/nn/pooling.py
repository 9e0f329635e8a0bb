"""Wordpiece states to word states."""

import torch
from torch import Tensor

from syntaxre.errors import InputError

POOLINGS = ("first", "mean", "sum", "max")


def check_pooling(pooling: str) -> None:
    if pooling not in POOLINGS:
        raise InputError(f"unknown pooling {pooling!r}; choose one of {', '.join(POOLINGS)}")


def first_pieces(word_ids: Tensor) -> Tensor:
    """True at the first piece of each word: ``[batch, pieces]`` in and out."""
    previous = torch.nn.functional.pad(word_ids[:, :-1], (1, 0), value=-1)
    return (word_ids >= 0) & (word_ids != previous)


def pool_words(
    states: Tensor, word_ids: Tensor, pooling: str = "first", *, num_words: int | None = None
) -> Tensor:
    """One state a word, ``[batch, words, dim]``, with zeros in the padding.

    Args:
        states: ``[batch, pieces, dim]``.
        word_ids: ``[batch, pieces]``, each piece's word or -1, as `WordAligner.pad` gives.
        pooling: ``first``, ``mean``, ``sum`` or ``max`` of a word's pieces.
        num_words: The padded number of words. Giving it saves a wait for the device.
    """
    check_pooling(pooling)
    batch, _, dim = states.shape
    words = int(word_ids.max()) + 1 if num_words is None else num_words
    used = first_pieces(word_ids) if pooling == "first" else word_ids >= 0
    row_starts = torch.arange(batch, device=states.device)[:, None] * words
    # Unused pieces go to one spare row, which is cut off.
    slots = torch.where(used, row_starts + word_ids, batch * words).flatten()
    pooled, flat = states.new_zeros(batch * words + 1, dim), states.flatten(0, 1)
    if pooling == "max":
        index = slots[:, None].expand_as(flat)
        pooled = pooled.scatter_reduce(0, index, flat, "amax", include_self=False)
    else:
        pooled = pooled.index_add(0, slots, flat)
    if pooling == "mean":
        counts = flat.new_zeros(pooled.shape[0]).index_add(0, slots, flat.new_ones(flat.shape[0]))
        pooled = pooled / counts.clamp_min(1)[:, None]
    return pooled[:-1].view(batch, words, dim)


def stitched(words: Tensor, stitch: Tensor) -> Tensor:
    """``[sentences, words, dim]``, each word's state from the window that answers for it."""
    return torch.nn.functional.embedding(stitch, words.flatten(0, 1))
