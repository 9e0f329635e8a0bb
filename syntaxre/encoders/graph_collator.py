"""Parsed texts as a batch for any Hugging Face model."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate, compress, pairwise
from typing import TYPE_CHECKING, Any

import torch

from syntaxre.alignment.aligner import NO_WORD, pad_rows
from syntaxre.encoders.tensors import WordAligner
from syntaxre.errors import InputError
from syntaxre.nn.graph import graph_of
from syntaxre.nn.lifting import piece_counts
from syntaxre.processing.batch import IGNORED
from syntaxre.processing.edges import arcs_of, edges_from, warn_if_unlabelled
from syntaxre.text.document import Document, on_enhanced_arcs

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

Row = Mapping[str, Any]
_FILLS = {"word_ids": NO_WORD, "token_type_ids": 0}
_ARC = "dependents", "heads", "deprels", "weights"
_OURS = "input_ids", "attention_mask", "graph", *_FILLS
_LONGEST_STATED = 10**6  # a tokenizer that knows no limit states a far larger one


class GraphCollator:
    """Pieces, word ids and the graph of parsed texts, single or in pairs, truncated together.

    Call it on a list of documents, of pairs of documents, or of rows that `encode` has made. The
    numbers in a row's other keys are stacked, and ``label`` becomes ``labels``. Lists with a number
    for each piece, or for each word, are padded with -100.

    The batch has ``input_ids``, ``attention_mask`` and ``word_ids``, each ``[batch, pieces]``;
    ``word_mask``, ``[batch, words]``; and the words' ``graph``. The words of a pair's second text
    follow those of the first. It also has ``token_type_ids`` if the model takes them, and
    the empty tensor ``piece_counts``, whose shape spares a GPU a wait. With choices, the tensors
    are ``[batch, choices, ...]``, and the graph has a row for each choice.

    Args:
        tokenizer: The model's own.
        deprels: The dependency labels that get ids, as in ``layer.deprels``.
        max_length: The most pieces in a row; by default the tokenizer's limit. Whole words are
            cut from the end of the longer text, and their arcs with them.
        enhanced: Take the arcs of Enhanced UD.
        keep_mask: Take a word that spells the tokenizer's mask token for that token.

    Examples:
        >>> from transformers import AutoTokenizer
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> document = Document(["Mia", "runs", "Zorbo"], [1, None, 1], ["nsubj", "root", "obj"])
        >>> collator = GraphCollator(AutoTokenizer.from_pretrained(backbone), ["nsubj", "obj"])
        >>> batch = collator([document])
        >>> batch["input_ids"].shape, batch["graph"].mask.shape
        (torch.Size([1, 7]), torch.Size([1, 3]))
    """

    def __init__(
        self,
        tokenizer: "PreTrainedTokenizerBase",
        deprels: Sequence[str],
        *,
        max_length: int | None = None,
        enhanced: bool = False,
        keep_mask: bool = False,
    ) -> None:
        if deprels is None or isinstance(deprels, str | int):
            raise InputError(f"deprels must be the labels' names, or () for none; got {deprels!r}")
        self.max_length = max_length or min(tokenizer.model_max_length, _LONGEST_STATED)
        self.aligner = WordAligner(tokenizer, max_word_pieces=min(64, self.max_length // 8) or 1)
        self.deprels, self.enhanced = [*deprels], enhanced
        if keep_mask and tokenizer.mask_token is None:
            raise InputError("the tokenizer has no mask token; leave keep_mask out")
        self._whole = {tokenizer.mask_token: [tokenizer.mask_token_id]} if keep_mask else {}
        # For one text and for two: each special token's id or each text's number, and its type.
        self._templates = [self._template(None), self._template("a")]
        is_typed = any(kind for _, _, kind in self._templates[1])
        self._has_types = is_typed and "token_type_ids" in tokenizer.model_input_names

    def encode(
        self,
        first: Document,
        second: Document | Sequence[Document] | None = None,
        *,
        word_labels: Sequence[int] | None = None,
    ) -> dict[str, Any]:
        """One row as plain lists, which ``datasets.map`` can store.

        Args:
            first: A parsed text.
            second: The other text of a pair, or a list of choices that each pair with the first.
            word_labels: A number for each word. The row's ``labels`` then have it at the word's
                first piece and -100 elsewhere, as heads for tokens and for masked words take them.
        """
        if isinstance(second, list | tuple):
            choices = [self.encode(first, choice, word_labels=word_labels) for choice in second]
            return {name: [choice[name] for choice in choices] for name in choices[0]}
        texts: list[Any] = [first] if second is None else [first, second]
        if not all(isinstance(text, Document) for text in texts):
            raise InputError(
                "expected a parsed document or a pair of them; parse strings first, as with "
                "SpacyParser(), and give a label in a row: collator.encode(document) | {'label': 1}"
            )
        texts = [*map(on_enhanced_arcs, texts)] if self.enhanced else texts
        template = self._templates[len(texts) - 1]
        counts = self._fitting(texts, self.max_length - len(template) + len(texts))
        ids, word_ids, types, arcs, start = [], [], [], [], 0
        for special, number, kind in template:
            pieces = [(special, NO_WORD)]
            if number is not None:
                text, count = texts[number], counts[number]
                words = enumerate(text.words[:count], start)
                pieces = [(piece, i) for i, word in words for piece in self._pieces(word)]
                arcs += [
                    (start + word, start + head, label, float(weight))
                    for word, head, label, weight in arcs_of(text)
                    if head is not None and max(word, head) < count
                ]
                start += count
            ids += [piece for piece, _ in pieces]
            word_ids += [word for _, word in pieces]
            types += [kind] * len(pieces)
        graph = {name: [arc[i] for arc in arcs] for i, name in enumerate(_ARC)}
        row = {"input_ids": ids, "word_ids": word_ids, "graph": graph}
        if word_labels is not None:
            row["labels"] = _on_first_pieces(_kept(word_labels, texts, counts), word_ids)
        return row | ({"token_type_ids": types} if self._has_types else {})

    def __call__(self, items: Sequence[Document | Sequence[Document] | Row]) -> dict[str, Any]:
        rows = [*map(self._row, items)]
        if not _has_choices(rows[0]):
            return self._padded(rows) | _stacked(rows)
        if len(sizes := {len(row["graph"]) for row in rows}) > 1:
            raise InputError(f"the rows have {sorted(sizes)} choices; give each the same number")
        columns = [name for name in _OURS if name in rows[0]]
        choices = [{k: row[k][i] for k in columns} for row in rows for i in range(*sizes)]
        batch = self._padded(choices)
        for name in batch.keys() - {"graph", "piece_counts"}:
            batch[name] = batch[name].unflatten(0, (len(rows), -1))
        return batch | _stacked(rows)

    def _padded(self, rows: Sequence[Row]) -> dict[str, Any]:
        fills = {"input_ids": self.aligner.pad_id} | _FILLS
        arrays = {k: pad_rows([r[k] for r in rows], v) for k, v in fills.items() if k in rows[0]}
        arrays["attention_mask"] = pad_rows([[1] * len(row["input_ids"]) for row in rows], 0)
        graphs = [[*zip(*(_listed(row["graph"][k]) for k in _ARC), strict=True)] for row in rows]
        is_soft = any(arc[-1] != 1 for arcs in graphs for arc in arcs)
        lengths = (arrays["word_ids"].max(1, initial=NO_WORD) + 1).tolist()
        edges = edges_from(graphs, lengths, self.deprels, is_soft)
        warn_if_unlabelled(edges.types, self.deprels)
        batch = {name: torch.from_numpy(array) for name, array in arrays.items()}
        graph, counts = graph_of(edges), piece_counts(batch["word_ids"], batch["attention_mask"])
        return batch | {"word_mask": graph.mask, "graph": graph, "piece_counts": counts}

    def _pieces(self, word: str) -> list[int]:
        return self._whole.get(word) or self.aligner.pieces(word)

    def _row(self, item: Document | Sequence[Document] | Row) -> Row:
        if not isinstance(item, Mapping):
            return self.encode(*item) if isinstance(item, list | tuple) else self.encode(item)  # type: ignore[arg-type]
        if missing := [name for name in ("input_ids", "word_ids", "graph") if name not in item]:
            raise InputError(
                f"a row has no {missing[0]}; make rows with the collator's encode, and under "
                "Hugging Face's Trainer set remove_unused_columns=False"
            )
        return item

    def _template(self, second: str | None) -> list[tuple[int, int | None, int]]:
        probe = self.aligner.backend.encode("a", second)
        parts = [*zip(probe.ids, probe.sequence_ids, probe.type_ids, strict=True)]
        numbers = probe.sequence_ids
        return [p for i, p in enumerate(parts) if p[1] is None or numbers.index(p[1]) == i]

    def _fitting(self, texts: Sequence[Document], room: int) -> list[int]:
        """How many words of each text to keep. The shorter text has first claim on its half."""
        if room < len(texts):
            raise InputError(f"max_length={self.max_length} leaves no room for words; raise it")
        ends = [[0, *accumulate(len(self._pieces(w)) for w in text.words)] for text in texts]
        counts = [0] * len(texts)
        for done, number in enumerate(sorted(range(len(texts)), key=lambda i: ends[i][-1])):
            counts[number] = bisect_right(ends[number], room // (len(texts) - done)) - 1
            room -= ends[number][counts[number]]
        return counts


def _has_choices(row: Row) -> bool:
    return not isinstance(row["graph"], Mapping)


def _kept(labels: Sequence[int], texts: Sequence[Document], counts: Sequence[int]) -> list[int]:
    """The labels of the words that were not cut."""
    flags = [i < n for text, n in zip(texts, counts, strict=True) for i in range(len(text.words))]
    if len(labels) != len(flags):
        problem = f"{len(flags)} words have {len(labels)} word_labels; give one for each word"
        raise InputError(problem, texts[0].where)
    return [*compress(_listed(labels), flags)]


def _on_first_pieces(labels: Sequence[int], word_ids: Sequence[int]) -> list[int]:
    steps = pairwise([NO_WORD, *word_ids])
    return [IGNORED if word in (NO_WORD, before) else labels[word] for before, word in steps]


def _listed(column: Any) -> list[Any]:
    return column.tolist() if hasattr(column, "tolist") else column  # a dataset may give tensors


def _stacked(rows: Sequence[Row]) -> dict[str, torch.Tensor]:
    """The rows' other numbers. Their text stays behind, as no model takes it."""
    found: dict[str, torch.Tensor] = {}
    for name in (name for name in rows[0] if name not in _OURS):
        column = [_listed(row[name]) for row in rows]
        inner = column[0]
        while isinstance(inner, list | tuple) and inner:
            inner = inner[0]
        if isinstance(inner, int | float):
            if _follows_the_text(column, rows):
                width = max(map(len, column))
                column = [[*values, *[IGNORED] * (width - len(values))] for values in column]
            try:
                found["labels" if name == "label" else name] = torch.tensor(column)
            except (TypeError, ValueError):
                problem = f"the rows' {name} differ in shape; give one number a piece or a word"
                raise InputError(f"{problem}, or pass them to encode as word_labels") from None
    return found


def _follows_the_text(column: Sequence[Any], rows: Sequence[Row]) -> bool:
    """Whether the column has a number for each piece of every row, or for each word."""
    if _has_choices(rows[0]) or not isinstance(column[0], list | tuple):
        return False
    word_ids = [_listed(row["word_ids"]) for row in rows]
    return [*map(len, column)] in ([*map(len, word_ids)], [max(ids) + 1 for ids in word_ids])
