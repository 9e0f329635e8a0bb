"""The splits that all arms share, and each arm's trees on them."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from syntaxre.data.base import DataModule, Source
from syntaxre.data.splitting import leaks, wording
from syntaxre.errors import InputError
from syntaxre.formats import attach_trees
from syntaxre.introspection import is_built_in
from syntaxre.parsing.parsers import Parser, load_parser, parse_where
from syntaxre.parsing.tree_source import TreeSource
from syntaxre.tasks.base import Task
from syntaxre.text.annotations import Json
from syntaxre.text.controls import TreeControl
from syntaxre.text.document import Document, with_fixed_sentences
from syntaxre.training.recipe import data_of

DATA_SETTINGS = (
    "val",
    "test",
    "format",
    "parser",
    "soft_heads",
    "reparse",
    "trees",
    "skip_faults",
    "stratify",
    "by_id",
    "annotated_words",
)
_TEST_SHARE = 0.2
_TEST_SET = "test_set"  # in the meta of each document of a named one

Splits = dict[str, list[Document]]


def shared_splits(
    task: type[Task], train: Source, options: Mapping[str, Json]
) -> tuple[Splits, DataModule]:
    """The splits with the study's own trees, and the DataModule that read and parsed them."""
    arguments = {
        name: options[name] for name in (*DATA_SETTINGS, "check_labels") if name in options
    }
    share = arguments.setdefault("test", _TEST_SHARE)
    if isinstance(share, int | float):
        if not 0 < share < 1:
            raise InputError(f"a study needs test data, or a share above 0 and below 1: {share}")
        del arguments["test"]
    skipped = 0
    if isinstance(share, Mapping):
        arguments["test"], skipped = _joined(task, share, arguments)
    soft_heads = arguments.pop("soft_heads", None)
    data = data_of(task, {"train": train, **arguments}, soft_heads)
    data.tree_source.default_for(d for split in data.corpus.values() for d in split)
    splits = {name: [*map(with_fixed_sentences, split)] for name, split in data.documents.items()}
    if isinstance(share, float):
        splits["train"], splits["test"] = data.hold_out(splits["train"], share)
    data.skipped["test sets"] = skipped
    return splits, data


def fingerprinted(task: type[Task]) -> list[str]:
    """The fields of documents by which a study knows its data."""
    fields = ["words", "entities", "relations", "frames"]
    return fields + ["meta"] * (not is_built_in(task)) + ["facts"] * (task.field == "facts")


def sizes_of_test_sets(splits: Splits) -> dict[str, int]:
    """The number of documents of each named test set, in their order."""
    return dict(Counter(document.meta[_TEST_SET] for document in splits["test"]))


def leaks_by_test_set(splits: Splits) -> Iterator[str]:
    """The `leaks` of each named test set, which larger ones could hide."""
    for name in sizes_of_test_sets(splits):
        test = [document for document in splits["test"] if document.meta[_TEST_SET] == name]
        yield from (f"In {name}, {leak}" for leak in leaks(splits | {"val": [], "test": test}))


def with_training_data(
    task: type[Task], splits: Splits, train: Source, options: Mapping[str, Json]
) -> Splits:
    """The splits with an arm's training data, less any copies of held-out validation data."""
    if isinstance(options.get("test", _TEST_SHARE), int | float):
        raise InputError(
            "an arm's training data may be made from the documents that the study holds out for "
            "its test; give test files with --test (in Python, test=)"
        )
    alone = {**options, "val": None, "test": None}
    documents = shared_splits(task, train, alone)[0]["train"]
    if isinstance(options.get("val", 0), int | float):
        held_out = {*map(wording, splits["val"])}
        documents = [document for document in documents if wording(document) not in held_out]
    return splits | {"train": documents}


def _joined(
    task: type[Task], test_sets: Mapping[str, Source], options: Mapping[str, Json]
) -> tuple[list[Document], int]:
    """The documents of all test sets, each with its set's name, and the number of bad records."""
    names = "format", "skip_faults", "check_labels", "annotated_words"
    reading = {name: options[name] for name in names if name in options}
    documents, skipped = [], 0
    for name, source in test_sets.items():
        if not (name and isinstance(name, str)) or source is None:
            raise InputError(f"a test set needs a name and data; got {name!r} and {source!r:.60}")
        data = task.data_module(val=None, test=source, **reading)
        documents += [d.replace(meta={**d.meta, _TEST_SET: name}) for d in data.corpus["test"]]
        skipped += data.skipped["test"]
    return documents, skipped


def with_source(splits: Splits, source: Mapping[str, Json], seed: int) -> Splits:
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


def parser_of(source: Mapping[str, Json], seed: int) -> Parser | None:
    """The parser of an arm's tree source."""
    parser = source.get("parser")
    if isinstance(parser, TreeControl):
        return TreeControl(parser.name, seed=parser.seed + seed)
    if isinstance(parser, str | os.PathLike):
        return load_parser(parser, source.get("soft_heads"), seed)
    return TreeSource(parser).parser


def attached(documents: Sequence[Document], reference: Sequence[Document]) -> list[int]:
    """For each sentence, how many words have the head that they have in ``reference``."""
    counts = []
    for document, own in zip(documents, reference, strict=True):
        same = [a == b for a, b in zip(document.heads or (), own.heads or (), strict=True)]
        counts += [sum(same[sentence.start : sentence.end]) for sentence in own.sentences]
    return counts


def _same_text(old: Document, new: Document) -> Document:
    if new.words != old.words or new.heads is None:
        raise InputError("an arm's parser must keep the words, and give them heads", old.where)
    if new.sentence_starts == old.sentence_starts:
        return new
    return new.replace(sentence_starts=old.sentence_starts)
