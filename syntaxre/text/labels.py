"""Label names: which one means "no relation", and which look like slips of the pen."""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence

from syntaxre.errors import InputError, InputWarning
from syntaxre.text.document import Document

NO_RELATION = "no_relation"
# In order of precedence: a corpus with both `no_relation` and `Other` means the first.
_NEGATIVES = ("norelation", "norel", "na", "n/a", "none", "nil", "null", "other")
DIRECTION = re.compile(r"\(e1,e2\)$|\(e2,e1\)$")
KINDS = ("relations", "entities", "roles", "facts")


def spelling_key(label: str) -> str:
    """``label`` without case, width, spaces, a last period, and ``-`` or ``_`` between letters."""
    narrow = unicodedata.normalize("NFKC", label)
    return re.sub(r"\s|(?<=\w)([-_](?=[^\W\d])|\.$)", "", narrow).casefold()


def find_negative(labels: Iterable[str]) -> str | None:
    """The label that by convention means "no relation", if there is one."""
    by_key = {spelling_key(label): label for label in labels}
    return next((by_key[key] for key in _NEGATIVES if key in by_key), None)


def settle_negative(
    labels: Sequence[str], named: str | None, pairs: str | None, needed: bool
) -> tuple[str | None, str]:
    """The negative label, and whether ``listed`` or ``all`` pairs are used, where not given."""
    usual = find_negative(labels)
    if named and named not in labels:
        if spelling_key(named) in map(spelling_key, labels):
            raise InputError(f"spell the negative label {named!r} as in {[*labels]}")
        if usual:
            message = f"the negative label {named!r} is not in the data, so {usual!r} is a relation"
            warnings.warn(message, InputWarning, stacklevel=3)
    negative = named or usual
    pairs = pairs or ("listed" if negative in labels else "all")
    return negative or (NO_RELATION if needed or pairs == "all" else None), pairs


def is_directed(labels: Iterable[str]) -> bool:
    """Whether all ``labels`` end in one of SemEval's directions, such as ``(e1,e2)``."""
    return {bool(DIRECTION.search(label)) for label in labels} == {True}


def flipped(label: str) -> str:
    """The label of the same fact when the two entities change places."""
    return DIRECTION.sub(lambda end: "(e2,e1)" if end[0] == "(e1,e2)" else "(e1,e2)", label)


def labels_of(document: Document, kind: str) -> list[str | None]:
    """A document's ``label``, or its ``relations``', ``entities``', ``roles``' or ``deprels``."""
    if kind == "label":
        return [] if document.meta.get("label") is None else [str(document.meta["label"])]
    if kind == "deprels":
        arcs = (
            (arc for row in document.soft_heads or () for arc in row) if document.enhanced else ()
        )
        return [*(document.deprels or ()), *(arc.deprel for arc in arcs)]
    unplaced = unplaced_labels([document], kind)
    if kind == "roles":
        return [span.label for frame in document.frames for span in frame.arguments] + unplaced
    return [annotation.label for annotation in getattr(document, kind)] + unplaced


def unplaced_labels(documents: Iterable[Document], kind: str) -> list[str | None]:
    """The labels of the gold of one kind that can only be missed."""
    return [own.label for d in documents for own in d.unplaced if own.kind == kind and own.label]


def label_set(documents: Iterable[Document], kind: str) -> list[str]:
    """The distinct labels of one kind, sorted."""
    return sorted({label for d in documents for label in labels_of(d, kind) if label is not None})


def near_duplicates(documents: Iterable[Document], kind: str) -> Iterator[InputError]:
    """A fault for each label that differs from an earlier one only in case or separators."""
    first_use: dict[str, tuple[str, Document]] = {}
    seen: set[str | None] = {None}
    for document in documents:
        for label in labels_of(document, kind):
            if label is None or label in seen:
                continue
            seen.add(label)
            earlier, place = first_use.setdefault(spelling_key(label), (label, document))
            if earlier != label:
                yield InputError(
                    f"the label {label!r} looks like {earlier!r} of {place.where}; "
                    "spell them alike",
                    document.where,
                )
