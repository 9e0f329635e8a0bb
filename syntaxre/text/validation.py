"""The rules that every document obeys."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from syntaxre import limits
from syntaxre.errors import InputError
from syntaxre.text.annotations import Frame, Relation, SoftHead, Span

if TYPE_CHECKING:
    from syntaxre.text.document import Document

_HEAD_CONVENTION = "heads count from 0, and a root's head is None (null in JSON)"


def validate(document: Document) -> None:
    """Raise an `InputError` for the first rule that ``document`` breaks."""
    _check_words(document)
    count = len(document.words)
    if document.heads is not None:
        check_heads(document.heads)
    elif document.deprels is not None or document.soft_heads is not None:
        raise InputError("deprels or soft_heads are given without heads; add the heads")
    for word, arcs in enumerate(document.soft_heads or ()):
        for arc in arcs:
            _check_soft_head(arc, word, count)
    for entity in document.entities:
        check_span(entity, count, "words")
    for relation in document.relations:
        _check_relation(relation, len(document.entities))
    for frame in document.frames:
        if not isinstance(frame, Frame) or not _is_index(frame.predicate, count):
            raise InputError(f"{frame!r} must be a Frame whose predicate indexes the {count} words")
        for argument in frame.arguments:
            check_span(argument, count, "words")
    if document.sentence_starts is not None:
        _check_sentences(document.sentence_starts, count)
    _check_offsets(document)


def check_heads(heads: Sequence[int | None]) -> None:
    """Raise unless ``heads`` is a forest."""
    hint = ""
    if None not in heads and 0 in heads:
        hint = "; these look 1-based: subtract 1, and replace 0 by None"
    for word, head in enumerate(heads):
        if head is not None and not _is_index(head, len(heads)):
            raise InputError(f"head {head!r} of word {word} is no word; {_HEAD_CONVENTION}{hint}")
        if head == word:
            raise InputError(f"word {word} is its own head; {_HEAD_CONVENTION}{hint}")
    reached_from: dict[int, int] = {}
    for start in range(len(heads)):
        node: int | None = start
        while node is not None and node not in reached_from:
            reached_from[node] = start
            node = heads[node]
        if node is not None and reached_from[node] == start:
            raise InputError(f"the heads form a cycle at word {node}; {_HEAD_CONVENTION}{hint}")


def check_span(span: Span, size: int, unit: str) -> None:
    """Raise unless ``span`` covers some of ``size`` words or characters."""
    if not isinstance(span, Span):
        raise InputError(f"expected a Span, got {span!r}")
    if not (_is_index(span.start, size) and _is_index(span.end, size + 1)) or (
        span.start >= span.end
    ):
        raise InputError(
            f"the span {span.start!r}-{span.end!r} does not fit the {size} {unit}; offsets count "
            f"{unit} from 0, and the end is exclusive"
        )
    _check_label(span)


def _check_words(document: Document) -> None:
    count = len(document.words)
    if count > limits.DOCUMENT_WORDS:
        raise InputError(
            f"{count:,} words are over the limit of {limits.DOCUMENT_WORDS:,}; split the document"
        )
    for name in ("heads", "deprels", "pos", "soft_heads", "offsets"):
        column = getattr(document, name)
        if column is not None and len(column) != count:
            raise InputError(f"{count} words have {len(column)} {name}; give one for each word")
    for name in ("words", "deprels", "pos"):
        for i, value in enumerate(getattr(document, name) or ()):
            if not isinstance(value, str) or not value:
                raise InputError(f"{name}[{i}] is {value!r}; it must be a non-empty string")
    for name in ("text", "id"):
        if not isinstance(getattr(document, name), str | None):
            raise InputError(f"{name} must be a string, got {getattr(document, name)!r}")


def _check_soft_head(arc: SoftHead, word: int, count: int) -> None:
    head, deprel, probability = arc
    if head == word or not (head is None or _is_index(head, count)):
        raise InputError(f"soft head {head!r} of word {word} is no other word; {_HEAD_CONVENTION}")
    if not (
        isinstance(deprel, str) and isinstance(probability, int | float) and 0 <= probability <= 1
    ):
        raise InputError(f"{[*arc]} of word {word} needs a label, and a probability from 0 to 1")


def _check_relation(relation: Relation, entities: int) -> None:
    if not isinstance(relation, Relation):
        raise InputError(f"expected a Relation, got {relation!r}")
    if not (_is_index(relation.head, entities) and _is_index(relation.tail, entities)):
        raise InputError(
            f"a relation joins {relation.head!r} and {relation.tail!r}, but there are {entities} "
            "entities; head and tail index the entities, from 0"
        )
    _check_label(relation)


def _check_label(annotation: Span | Relation) -> None:
    if annotation.label == "" or not isinstance(annotation.label, str | None):
        raise InputError(f"the label {annotation.label!r} must be a non-empty string, or left out")
    if not isinstance(annotation.score, int | float | None):
        raise InputError(f"the score {annotation.score!r} must be a number, or left out")


def _check_sentences(starts: Sequence[int], count: int) -> None:
    in_range = all(_is_index(start, count) for start in starts)
    if not in_range or (count and 0 not in starts) or any(a >= b for a, b in pairwise(starts)):
        raise InputError(f"sentence_starts must rise from 0 and index the {count} words")


def _check_offsets(document: Document) -> None:
    if document.offsets is None:
        if document.provisional:
            raise InputError("provisional words need the text that they spell")
        return
    if document.text is None:
        raise InputError("offsets are given without text; add the text")
    cursor, size = 0, len(document.text) + 1
    for pair in document.offsets:
        if len(pair) != 2 or not all(_is_index(i, size) for i in pair):
            raise InputError(f"the offsets {pair!r} must be a start and an end inside the text")
        if not cursor <= pair[0] < pair[1]:
            raise InputError(f"the offsets {pair!r} are empty or overlap the word before")
        cursor = pair[1]


def _is_index(value: object, size: int) -> bool:
    return type(value) is int and 0 <= value < size
