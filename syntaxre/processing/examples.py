"""The unit that tasks batch, and the part of a document that it shows the encoder."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from syntaxre.errors import InputError, InputWarning
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document
from syntaxre.text.trees import restrict, restrict_soft

_ALIKE, _FEWEST_PIECES = 0.85, 256

Purpose = Literal["train", "evaluate", "predict"]
# What is asked about some words, and a prediction or its gold: each task has its own.
Target = Any
Answer = Any
Answers = Sequence[tuple[Target, Answer]]


class Example(NamedTuple):
    """Something to predict in a document.

    Attributes:
        document: The whole document.
        context: The words that the prediction is made from.
        size: Their number of pieces, by which examples are batched.
        targets: What is asked about them, in the task's own terms. Each gets one prediction.

    Examples:
        >>> document = Document(["Mia", "runs"])
        >>> Example(document, Span(0, 2), size=2, targets=["topic"]).targets
        ['topic']
    """

    document: Document
    context: Span
    size: int
    targets: Sequence[Target]


class Stage(NamedTuple):
    """What `Processor.decode` gives for a target that needs the model once more.

    The `Predictor` has these examples collated, run and decoded like any others. Which
    they are must not depend on the threshold.

    Attributes:
        examples: What else to ask.
        merge: Makes the target's prediction from each example's ``(target, prediction)`` pairs.

    Examples:
        >>> example = Example(Document(["Mia", "runs"]), Span(0, 2), size=2, targets=["topic"])
        >>> Stage([example], lambda answers: dict(answers[0])).merge([[("topic", "sport")]])
        {'topic': 'sport'}
    """

    examples: Sequence[Example]
    merge: Callable[[list[Answers]], Answer]


def by_example(examples: Sequence[Example], predictions: Sequence[Answer]) -> list[Answers]:
    """A batch's predictions as each example's ``(target, prediction)`` pairs."""
    if len(predictions) != (wanted := sum(len(example.targets) for example in examples)):
        raise InputError(f"decode gave {len(predictions)} predictions for {wanted} targets")
    remaining = iter(predictions)
    return [[(target, next(remaining)) for target in example.targets] for example in examples]


def by_length(
    examples: Sequence[Example],
    pieces: int,
    least: int = 1,
    *,
    tight: bool = False,
    count_rows: Callable[[Example], int] = lambda _: 1,
) -> Iterator[list[int]]:
    """The indices of batches of up to ``pieces``, where a row counts as ``least`` or more.

    The longest come first, so that memory runs out at once or never. If ``tight``, a batch
    that is large enough to run well also ends where much of the rest would be padding.
    """
    batch: list[int] = []
    rows = 0
    for i in sorted(range(len(examples)), key=lambda i: -examples[i].size):
        longest, more = examples[batch[0] if batch else i].size, count_rows(examples[i])
        is_full = (rows + more) * max(longest, least) > pieces
        is_short = examples[i].size < _ALIKE * longest and (rows + more) * longest > _FEWEST_PIECES
        if batch and (is_full or (tight and is_short)):
            yield batch
            batch, rows = [], 0
        batch.append(i)
        rows += more
    if batch:
        yield batch


@dataclass(frozen=True, eq=False)
class _Excerpt(Document):
    origin: tuple[Document, Sequence[int]] = field(kw_only=True, repr=False)


def excerpt(document: Document, words: Sequence[int]) -> Document:
    """Just these words and the arcs among them."""
    whole, places = origin_of(document)
    return _Excerpt(
        [document.words[i] for i in words],
        None if document.heads is None else restrict(document.heads, words),
        None if document.deprels is None else [document.deprels[i] for i in words],
        soft_heads=restrict_soft(document.soft_heads, words),
        id=document.id,
        source=document.source,
        origin=(whole, [places[i] for i in words]),
    )


def origin_of(view: Document) -> tuple[Document, Sequence[int]]:
    """The document that an `excerpt` was first cut from, and the place of each word there."""
    return view.origin if isinstance(view, _Excerpt) else (view, range(len(view.words)))


def warn_of(places: Sequence[Document], what: str) -> None:
    """One warning that counts the cases of ``what``, and names the document of the first."""
    if places:
        message = f"{len(places):,} {what}. The first is in {places[0].where}"
        warnings.warn(message, InputWarning, stacklevel=3)
