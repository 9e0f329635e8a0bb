"""Telling dependency schemes apart by their labels."""

from collections.abc import Collection, Iterable

from syntaxre.text.document import Document

_TELLTALES = {
    "Universal Dependencies": frozenset(
        {"obj", "obl", "cop", "flat", "fixed", "nmod:poss", "acl:relcl", "nsubj:pass", "aux:pass"}
    ),
    "ClearNLP or Stanford (as in spaCy's English models)": frozenset(
        {"prep", "pobj", "pcomp", "dobj", "attr", "acomp", "poss", "relcl", "npadvmod", "agent"}
    ),
}


def scheme_of(deprels: Collection[str]) -> str | None:
    """The scheme that most of these labels point to, if any does."""
    votes = {name: len(labels.intersection(deprels)) for name, labels in _TELLTALES.items()}
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] else None


def scheme_mismatch(trained: Collection[str], documents: Iterable[Document]) -> str | None:
    """A warning if the documents' trees follow another scheme than the ``trained`` labels."""
    known = {label.lower() for label in trained}
    arcs = [label.lower() for document in documents for label in document.deprels or ()]
    foreign = [label for label in arcs if label not in known]
    expected, found = scheme_of(known), scheme_of(foreign)
    differs = expected and found and expected != found
    if not known or not (differs or len(foreign) > max(len(arcs) / 3, 10)):
        return None
    names = f"{expected} trees, but some here are {found}" if differs else "trees with other labels"
    return (
        f"the model is trained on {names}; expect worse results, and use the parser or the "
        "scheme of training"
    )
