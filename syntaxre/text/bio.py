"""Spans as one tag a word, and back."""

import re
from collections.abc import Iterable, Sequence

from syntaxre.errors import InputError
from syntaxre.text.annotations import Span

OUTSIDE = "O"
# No tag of a misspelt scheme, such as b-per, B_PER or PER-B, may pass for a label.
BARE_TAG = re.compile(r"(?i)(?![bieslum][-_]|.*[-_][bieslum]$)[^\W\d][\w\u0300-\u036f.$-]+")


def tag_set(labels: Iterable[str]) -> list[str]:
    """``O``, then ``B-`` and ``I-`` of each label."""
    return [OUTSIDE, *(f"{prefix}-{label}" for label in labels for prefix in "BI")]


def may_follow(previous: str, tag: str) -> bool:
    """Whether BIO allows ``tag`` after ``previous``. A sentence starts as if after ``O``."""
    return not tag.startswith("I-") or previous in (tag, f"B-{tag[2:]}")


def spans_to_tags(spans: Iterable[Span], length: int) -> list[str]:
    """BIO tags for labelled spans that do not overlap."""
    tags = [OUTSIDE] * length
    for span in spans:
        if any(tag != OUTSIDE for tag in tags[span.start : span.end]):
            raise InputError(f"{span} overlaps another span, which BIO tags cannot express")
        tags[span.start : span.end] = [f"I-{span.label}"] * (span.end - span.start)
        tags[span.start] = f"B-{span.label}"
    return tags


def tags_to_spans(tags: Sequence[str]) -> list[Span]:
    """The spans of BIO, IOB1, BIOES, BMES or BILOU tags. A tag splits at its first hyphen only."""
    spans: list[Span] = []
    open_label = None
    for i, tag in enumerate(tags):
        if tag == OUTSIDE:
            open_label = None
            continue
        prefix, _, label = tag.partition("-")
        if prefix not in ("B", "I", "E", "S", "L", "U", "M") or not label:
            raise InputError(f"{tag!r} is not a tag; expected O, or B-, I-, E- or S- and a label")
        start = spans.pop().start if prefix in "IELM" and label == open_label else i
        spans.append(Span(start, i + 1, label))
        open_label = label if prefix in "BIM" else None
    return spans


def outermost(spans: Iterable[Span]) -> list[Span]:
    """Spans that tags can hold, in text order: of two that overlap, the longer, then the first."""
    kept: list[Span] = []
    taken: set[int] = set()
    for span in sorted(spans, key=lambda span: (span.start - span.end, span.start)):
        if taken.isdisjoint(words := range(span.start, span.end)):
            taken.update(words)
            kept.append(span)
    return sorted(kept, key=lambda span: span.start)


def role_arguments(spans: Iterable[Span]) -> list[tuple[str, list[Span]]]:
    """A predicate's arguments but ``V``, each with its ``C-`` parts, as CoNLL-2005 counts them."""
    arguments: list[tuple[str, list[Span]]] = []
    latest: dict[str, list[Span]] = {}
    for span in sorted(spans, key=lambda span: span.start):
        role = str(span.label).removeprefix("C-")
        if role == span.label or role not in latest:
            latest[role] = []
            arguments.append((role, latest[role]))
        latest[role].append(span)
    return [(role, parts) for role, parts in arguments if role != "V"]
