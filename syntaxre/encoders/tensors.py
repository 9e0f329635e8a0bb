"""Where numpy ends and torch begins."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from syntaxre.alignment.aligner import Aligner, Alignment
from syntaxre.errors import InputError
from syntaxre.nn.graph import Graph, graph_of
from syntaxre.nn.lifting import piece_counts
from syntaxre.processing.batch import ArrayBatch, Batch
from syntaxre.processing.edges import Edges

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

TensorBatch = Batch[Tensor, Graph]
_PADDED = ("input_ids", "attention_mask", "word_ids")
_STATES = ("states", "pair_states", "text_states", "attention_states")  # large, and never decoded


def as_tensors(batch: ArrayBatch) -> TensorBatch:
    def converted(name: str, value: object) -> object:
        if isinstance(value, np.ndarray):
            return torch.from_numpy(value)
        if name == "pairs" and isinstance(value, dict):
            return as_tensors(cast(ArrayBatch, value))
        return graph_of(value) if isinstance(value, Edges) else value

    # A loader's workers would have to send whole documents along with every batch.
    kept = {name: value for name, value in batch.items() if name != "documents"}
    tensors: dict[str, Any] = {name: converted(name, value) for name, value in kept.items()}
    if tensors.keys() >= {"graph", "word_ids", "attention_mask"}:
        tensors["piece_counts"] = piece_counts(tensors["word_ids"], tensors["attention_mask"])
    return cast(TensorBatch, tensors)


def as_arrays(value: Any) -> Any:
    """A tensor, or those in a tuple or a batch, on the host and with half precision widened."""
    if isinstance(value, Tensor):
        return (value.float() if value.is_floating_point() else value).numpy(force=True)
    if isinstance(value, dict):
        return {name: as_arrays(own) for name, own in value.items() if name not in _STATES}
    return tuple(map(as_arrays, value)) if isinstance(value, tuple) else value


class WordAligner(Aligner):
    """Turns words into wordpieces so that every word has at least one.

    A word that spells a special token, such as ``[SEP]``, stays ordinary text. The tokenizer is
    copied, and its own padding and truncation are ignored.

    Args:
        tokenizer: A Hugging Face tokenizer that is backed by the ``tokenizers`` library.
        max_word_pieces: A longer word is cut to this many pieces, with a warning.

    Examples:
        >>> from transformers import AutoTokenizer
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> aligner = WordAligner(AutoTokenizer.from_pretrained(backbone))
        >>> aligner.pad([aligner.align(["Mia", "runs", "Zorbo"])])["word_ids"].tolist()
        [[-1, 0, 1, 2, 2, 2, -1]]
    """

    def __init__(self, tokenizer: "PreTrainedTokenizerBase", *, max_word_pieces: int = 64) -> None:
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise InputError(
                f"{type(tokenizer).__name__} is not backed by the tokenizers library; pass one "
                "that is, as AutoTokenizer gives for a model with a tokenizer.json"
            )
        backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        backend.no_padding()
        backend.no_truncation()
        pad, unknown = tokenizer.pad_token_id or 0, tokenizer.unk_token_id or 0
        super().__init__(backend, tokenizer.all_special_ids, pad, unknown, max_word_pieces)

    def pad(self, alignments: Sequence[Alignment]) -> dict[str, Tensor]:
        """``input_ids``, ``attention_mask`` and ``word_ids``, each ``[batch, pieces]``."""
        return dict(zip(_PADDED, map(torch.from_numpy, self.padded(alignments)), strict=True))


def without_torch(aligner: Aligner) -> Aligner:
    """A twin that unpickles where torch is not, unless a subclass aligns in its own way."""
    if type(aligner) is not WordAligner:
        return aligner
    twin = Aligner.__new__(Aligner)
    twin.__dict__ = vars(aligner)
    return twin
