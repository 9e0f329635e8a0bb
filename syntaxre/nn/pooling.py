"""Wordpiece states to word states."""

import torch
from torch import Tensor

from syntaxre.errors import InputError
from syntaxre.nn.tracing import is_exporting

POOLINGS = ("first", "last", "mean", "sum", "max")


def check_pooling(pooling: str) -> None:
    if pooling not in POOLINGS:
        raise InputError(f"unknown pooling {pooling!r}; choose one of {', '.join(POOLINGS)}")


def leading_pieces(word_ids: Tensor, last: bool = False) -> Tensor:
    """True at the first piece of each word, or at its ``last``: ``[batch, pieces]`` in and out."""
    others, padding = (word_ids[:, 1:], (0, 1)) if last else (word_ids[:, :-1], (1, 0))
    return (word_ids >= 0) & (word_ids != torch.nn.functional.pad(others, padding, value=-1))


def counted_on(word_ids: Tensor) -> Tensor:
    """Word ids in which a pair's second text goes on counting, where a tokenizer starts again."""
    if is_exporting():  # ONNX has no cummax, and an export reads no pairs
        return word_ids
    highest = torch.nn.functional.pad(word_ids[:, :-1], (1, 0), value=-1).cummax(1).values
    restarts = leading_pieces(word_ids) & (word_ids <= highest)
    first_restart = restarts & (restarts.cumsum(1) == 1)
    return word_ids + ((highest + 1) * first_restart).cumsum(1) * (word_ids >= 0)


def pool_words(
    states: Tensor, word_ids: Tensor, pooling: str = "first", *, num_words: int | None = None
) -> Tensor:
    """One state a word, ``[batch, words, dim]``, with zeros in the padding.

    Args:
        states: ``[batch, pieces, dim]``.
        word_ids: ``[batch, pieces]``, each piece's word or -1, as `GraphCollator` gives. In a
            pair of texts, the second's words follow the first's.
        pooling: The ``first``, ``last``, ``mean``, ``sum`` or ``max`` of a word's pieces. In a
            decoder, only the last has seen the whole word.
        num_words: The padded number of words. Giving it saves a wait for the device.

    Examples:
        >>> pieces = torch.tensor([[[9.0], [1.0], [3.0], [5.0]]])
        >>> word_ids = torch.tensor([[-1, 0, 0, 1]])
        >>> pool_words(pieces, word_ids, "mean").tolist()
        [[[2.0], [5.0]]]
    """
    check_pooling(pooling)
    (batch, _, dim), word_ids = states.shape, counted_on(word_ids)
    words = int(word_ids.max()) + 1 if num_words is None else num_words
    picks = pooling in ("first", "last")
    used = leading_pieces(word_ids, pooling == "last") if picks else word_ids >= 0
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
