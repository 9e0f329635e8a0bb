"""Words to wordpiece ids, with markers spliced in."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from syntaxre.errors import InputWarning

NO_WORD = -1
_REMEMBERED_WORDS = 200_000


class Alignment(NamedTuple):
    """A backbone's input ``ids``, and the word of each; -1 for special tokens and markers.

    Examples:
        >>> from transformers import AutoTokenizer
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> WordAligner(AutoTokenizer.from_pretrained(backbone)).align(["Mia", "runs"])
        Alignment(ids=[101, 8764, 3216, 102], word_ids=[-1, 0, 1, -1])
    """

    ids: list[int]
    word_ids: list[int]


class Aligner:
    """`WordAligner` over the ``tokenizers`` library alone."""

    def __init__(
        self,
        backend: Tokenizer,
        special_ids: Iterable[int],
        pad_id: int,
        unknown_id: int,
        max_word_pieces: int,
    ) -> None:
        self.backend, self.pad_id, self.unknown_id = backend, pad_id, unknown_id
        self.max_word_pieces = max_word_pieces
        self.special_ids = set(special_ids) - {unknown_id}
        self._remembered: dict[str, list[int]] = {}
        self._warned = False

        probe = self.backend.encode("a")
        inside = [i for i, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self.prefix: list[int] = probe.ids[: inside[0]]
        self.suffix: list[int] = probe.ids[inside[-1] + 1 :]

    def pieces(self, word: str) -> list[int]:
        """The ids of one word; the unknown id if the tokenizer gives none."""
        if (pieces := self._remembered.get(word)) is None:
            if len(self._remembered) >= _REMEMBERED_WORDS:
                self._remembered.clear()
            pieces = self._remembered[word] = self._split(word)
        return pieces

    def sizes(self, words: Sequence[str]) -> list[int]:
        """Each word's number of pieces."""
        return [len(self.pieces(word)) for word in words]

    def align(
        self,
        words: Sequence[str | int],
        *,
        before: Mapping[int, Sequence[int]] | None = None,
        after: Mapping[int, Sequence[int]] | None = None,
    ) -> Alignment:
        """The ids of ``words`` between the tokenizer's special tokens.

        Args:
            words: The words. An id in a word's place masks it.
            before: Marker ids to put before the word at each index.
            after: Marker ids to put after it.
        """
        before, after = before or {}, after or {}
        ids, word_ids = [*self.prefix], [NO_WORD] * len(self.prefix)
        for i, word in enumerate(words):
            opening, closing = before.get(i, ()), after.get(i, ())
            pieces = self.pieces(word) if isinstance(word, str) else [word]
            ids += [*opening, *pieces, *closing]
            word_ids += [NO_WORD] * len(opening) + [i] * len(pieces) + [NO_WORD] * len(closing)
        return Alignment(ids + self.suffix, word_ids + [NO_WORD] * len(self.suffix))

    def padded(self, alignments: Sequence[Alignment]) -> tuple[np.ndarray, ...]:
        """The ids, the attention mask and the word ids as ``[batch, pieces]`` arrays."""
        return (
            pad_rows([row.ids for row in alignments], self.pad_id),
            pad_rows([[1] * len(row.ids) for row in alignments], 0),
            pad_rows([row.word_ids for row in alignments], NO_WORD),
        )

    def _split(self, word: str) -> list[int]:
        # Byte-level tokenizers mark the start of a word by the space before it.
        ids = self._encode(" " + word)
        if not self.special_ids.isdisjoint(ids):
            spelled = [" " + word[0], *word[1:]]
            ids = [i for part in spelled for i in self._encode(part) if i not in self.special_ids]
        if len(ids) > self.max_word_pieces and not self._warned:
            self._warned = True
            message = (
                f"the backbone sees only the first {self.max_word_pieces} pieces of long words"
            )
            warnings.warn(f"{message}, such as {word:.30}...", InputWarning, stacklevel=2)
        return ids[: self.max_word_pieces] or [self.unknown_id]

    def _encode(self, text: str) -> list[int]:
        text = text.encode(errors="replace").decode()  # the tokenizer refuses lone surrogates
        return self.backend.encode(text, add_special_tokens=False).ids


def pad_rows(rows: Sequence[Sequence[int]], fill: int) -> np.ndarray:
    """Lists of any lengths as one ``[rows, longest]`` array."""
    padded = np.full((len(rows), max(map(len, rows), default=0)), fill, np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded
