"""The rules that every document obeys."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise

from syntaxre import limits
from syntaxre.errors import InputError
from syntaxre.text.annotations import (
    STATUSES,
    Fact,
    Frame,
    Json,
    Relation,
    SoftHead,
    Span,
    Unplaced,
)

_HEAD_CONVENTION = "heads count from 0, and a root's head is None (null in JSON)"


def check_tree(
    heads: Sequence[int | None] | None,
    deprels: Sequence[str] | None,
    soft_heads: Sequence[Sequence[SoftHead]] | None,
) -> None:
    if heads is not None:
        check_heads(heads)
    elif deprels is not None or soft_heads is not None:
        raise InputError("deprels or soft_heads are given without heads; add the heads")
    for word, arcs in enumerate(soft_heads or ()):
        for arc in arcs:
            _check_soft_head(arc, word, len(heads or ()))


def check_annotations(
    count: int, entities: Sequence[Span], relations: Sequence[Relation], frames: Sequence[Frame]
) -> None:
    for entity in entities:
        check_span(entity, count, "words")
    for relation in relations:
        _check_relation(relation, len(entities))
    for frame in frames:
        if not isinstance(frame, Frame) or not _is_index(frame.predicate, count):
            raise InputError(f"{frame!r} must be a Frame whose predicate indexes the {count} words")
        for argument in frame.arguments:
            check_span(argument, count, "words")
        if not (frame.sense is None or _is_name(frame.sense)):
            raise InputError(f"the sense {frame.sense!r:.40} must be text, such as run.01")
        _check_score(frame.score)


def check_facts(facts: Sequence[Fact]) -> None:
    for fact in facts:
        if not (isinstance(fact, Fact) and all(map(_is_name, (fact.head, fact.tail, fact.label)))):
            raise InputError(f"{fact!r:.100} must be a Fact whose head, tail and label are text")
        if not all(_is_index(number, limits.DOCUMENT_WORDS) for number in fact.evidence):
            raise InputError(f"the evidence {fact.evidence!r:.40} must number sentences, from 0")
        _check_score(fact.score)
        _check_status(fact)


def check_unplaced(unplaced: Sequence[Unplaced], size: int, unit: str) -> None:
    for own in unplaced:
        if not isinstance(own, Unplaced) or own.kind not in ("entities", "relations", "roles"):
            raise InputError(f"{own!r:.80} must be Unplaced entities, relations or roles")
        for span in (*own.heads, *own.tails):
            check_span(span, size, unit)


def checked_meta(meta: Mapping[str, Json]) -> dict[str, Json]:
    """A copy of ``meta`` as JSON holds it."""
    if not isinstance(meta, Mapping):
        raise InputError(f"meta must map names to values, got {meta!r:.40}")
    try:
        return json.loads(json.dumps(dict(meta), allow_nan=False)) if meta else {}
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"meta must hold only what JSON can ({error}); convert it") from None


def check_heads(heads: Sequence[int | None]) -> None:
    """Raise unless ``heads`` is a forest."""
    hint = ""
    if None not in heads and 0 in heads:
        hint = "; these look 1-based: subtract 1, and replace 0 by None"
    for word, head in enumerate(heads):
        if head is not None and not _is_index(head, len(heads)):
            raise InputError(
                f"head {head!r} of word {word} is not a word of the document; "
                f"{_HEAD_CONVENTION}{hint}"
            )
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
    if not (isinstance(span.concepts, tuple) and all(map(_is_name, span.concepts))):
        raise InputError(f"concepts must be a list of ids as text, got {span.concepts!r:.40}")


def check_columns(fields: Mapping[str, Json]) -> None:
    """Raise unless a document's ``fields`` have a value for each word, and strings for text."""
    count = len(fields["words"])
    if count > limits.DOCUMENT_WORDS:
        raise InputError(
            f"{count:,} words are over the limit of {limits.DOCUMENT_WORDS:,}; split the document"
        )
    for name in ("heads", "deprels", "pos", "soft_heads", "enhanced", "offsets"):
        column = fields[name]
        if column is not None and len(column) != count:
            raise InputError(f"{count} words have {len(column)} {name}; give one for each word")
    for name in ("words", "deprels", "pos"):
        for i, value in enumerate(fields[name] or ()):
            if not isinstance(value, str) or not value:
                found = "empty" if value == "" else f"{value!r:.40}, which is no string"
                raise InputError(f"{name}[{i}] is {found}; write it out, or remove the word")
    for name in ("text", "id"):
        if not isinstance(fields[name], str | None):
            raise InputError(f"{name} must be a string, got {fields[name]!r}")


def _check_soft_head(arc: SoftHead, word: int, count: int) -> None:
    head, deprel, probability = arc
    if head == word or not (head is None or _is_index(head, count)):
        raise InputError(
            f"soft head {head!r} of word {word} is not another word of the document; "
            f"{_HEAD_CONVENTION}"
        )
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
    _check_status(relation)


def _check_status(link: Relation | Fact) -> None:
    if link.status not in (None, *STATUSES) or not isinstance(link.cue, str | None):
        raise InputError(f"{link!r:.120} needs the status negated or hedged, and text as its cue")


def _check_label(annotation: Span | Relation) -> None:
    if annotation.label == "" or not isinstance(annotation.label, str | None):
        raise InputError(f"the label {annotation.label!r} must be a non-empty string, or left out")
    _check_score(annotation.score)


def _check_score(score: float | None) -> None:
    if not isinstance(score, int | float | None):
        raise InputError(f"the score {score!r} must be a number, or left out")


def _is_name(value: object) -> bool:
    return isinstance(value, str) and bool(value)


def check_sentences(starts: Sequence[int], count: int) -> None:
    in_range = all(_is_index(start, count) for start in starts)
    if not in_range or (count and 0 not in starts) or any(a >= b for a, b in pairwise(starts)):
        raise InputError(f"sentence_starts must rise from 0 and index the {count} words")


def check_offsets(
    offsets: Sequence[tuple[int, int]] | None, text: str | None, provisional: bool
) -> None:
    if offsets is None:
        if provisional:
            raise InputError("provisional words need the text that they spell")
        return
    if text is None:
        raise InputError("offsets are given without text; add the text")
    cursor, size = 0, len(text) + 1
    for pair in offsets:
        if len(pair) != 2 or not all(_is_index(i, size) for i in pair):
            raise InputError(f"the offsets {pair!r} must be a start and an end inside the text")
        if not cursor <= pair[0] < pair[1]:
            raise InputError(f"the offsets {pair!r} are empty or overlap the word before")
        cursor = pair[1]


def _is_index(value: object, size: int) -> bool:
    return type(value) is int and 0 <= value < size
