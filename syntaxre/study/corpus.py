"""The splits that all arms share, and each arm's trees on them."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from syntaxre.data.base import DataModule
from syntaxre.data.splitting import hold_out
from syntaxre.data.trees import check_parser, parse_where
from syntaxre.errors import InputError
from syntaxre.formats import attach_trees
from syntaxre.tasks.parsers import DEFAULT_PARSER, load_parser
from syntaxre.tasks.recipe import DATA_MODULES
from syntaxre.text.controls import TreeControl
from syntaxre.text.document import Document

DATA_SETTINGS = ("val", "test", "format", "parser", "soft_heads", "reparse", "trees")
_TEST_SHARE = 0.2

Splits = dict[str, list[Document]]


def shared_splits(task: str, train: Any, options: Mapping[str, Any]) -> tuple[Splits, DataModule]:
    """The splits with the study's own trees, and the DataModule that read and parsed them."""
    arguments = {
        name: options[name] for name in (*DATA_SETTINGS, "check_labels") if name in options
    }
    share = arguments.setdefault("test", _TEST_SHARE)
    if isinstance(share, int | float):
        if not 0 < share < 1:
            raise InputError(f"a study needs test data, or a share above 0 and below 1: {share}")
        del arguments["test"]
    arguments["parser"] = _parser(arguments.get("parser"), arguments.pop("soft_heads", None), 0)
    data = DATA_MODULES[task](train, **arguments)
    if data.parser is None and any(d.heads is None for s in data.corpus.values() for d in s):
        data.parser = load_parser(DEFAULT_PARSER)
    splits = {name: [*map(_with_fixed_sentences, split)] for name, split in data.documents.items()}
    if isinstance(share, float):
        splits["train"], splits["test"] = hold_out(splits["train"], share, data.seed)
    return splits, data


def with_source(splits: Splits, source: Mapping[str, Any], seed: int) -> Splits:
    """The splits with an arm's trees: those of its files, and for the rest its parser's.

    Control trees are drawn anew for each ``seed``.
    """
    documents = [document for split in splits.values() for document in split]
    wanted, parser = source.get("soft_heads"), parser_of(source, seed)
    unmatched = documents
    if "trees" in source:
        documents, unmatched = attach_trees(documents, source["trees"])
        if unmatched and parser is None:
            raise InputError(
                f"this and {len(unmatched) - 1:,} more documents match none of the arm's trees; "
                "add their trees, or give the arm a parser for the rest",
                unmatched[0].where,
            )
    if parser is not None:
        left = set(map(id, unmatched))
        documents = parse_where(documents, parser, lambda document: id(document) in left)
    if wanted == 0:
        documents = [d.replace(soft_heads=None) if d.soft_heads else d for d in documents]
    elif wanted and (hard := next((d for d in documents if d.words and not d.soft_heads), None)):
        raise InputError("has no soft heads; give the arm a parser, or trees with them", hard.where)
    remaining = iter(documents)
    return {name: [_same_text(old, next(remaining)) for old in s] for name, s in splits.items()}


def parser_of(source: Mapping[str, Any], seed: int) -> Any:
    """The parser of an arm's tree source, or None."""
    return _parser(source.get("parser"), source.get("soft_heads"), seed)


def digest(splits: Splits, fields: Iterable[str]) -> str:
    """A fingerprint of these fields of all documents."""
    fields, total = [*fields], hashlib.sha256()
    for name, documents in splits.items():
        total.update(name.encode())
        for document in documents:
            total.update(ascii([getattr(document, field) for field in fields]).encode())
    return total.hexdigest()[:16]


def attached(documents: Sequence[Document], reference: Sequence[Document]) -> list[int]:
    """For each sentence, how many words have the head that they have in ``reference``."""
    counts = []
    for document, own in zip(documents, reference, strict=True):
        same = [a == b for a, b in zip(document.heads or (), own.heads or (), strict=True)]
        counts += [sum(same[sentence.start : sentence.end]) for sentence in own.sentences]
    return counts


def _parser(parser: Any, soft_heads: int | None, seed: int) -> Any:
    if isinstance(parser, TreeControl):
        return TreeControl(parser.name, seed=parser.seed + seed)
    if isinstance(parser, str | os.PathLike):
        return load_parser(os.fspath(parser), soft_heads, seed)
    check_parser(parser)
    return parser


def _with_fixed_sentences(document: Document) -> Document:
    """So that other trees change neither the examples nor the gold."""
    starts = [sentence.start for sentence in document.sentences]
    return document.replace(sentence_starts=starts, provisional=False)


def _same_text(old: Document, new: Document) -> Document:
    if new.words != old.words or new.heads is None:
        raise InputError("an arm's parser must keep the words, and give them heads", old.where)
    if new.sentence_starts == old.sentence_starts:
        return new
    return new.replace(sentence_starts=old.sentence_starts)
