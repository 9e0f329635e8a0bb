"""The part of a tree that a pair of entities gets to see."""

import re

from syntaxre.errors import InputError
from syntaxre.text.annotations import SoftHead, Span
from syntaxre.text.document import Document
from syntaxre.text.trees import Heads, ancestors, shortest_path, span_head

_JOINED = "(joined)"  # in no treebank, so layers take it for unlabelled
_GRAPHS = re.compile(r"full|local|global|local\+global|path\+\d+")


def check_graph(graph: str) -> None:
    """Raise unless ``graph`` names a pruning."""
    if not _GRAPHS.fullmatch(graph):
        raise InputError(
            f"unknown graph {graph!r}; choose full, local, global, local+global, or path+K with a "
            "number of arcs for K, such as path+1"
        )


def prune(heads: Heads, first: Span, second: Span, graph: str = "local+global") -> list[int | None]:
    """``heads`` with None in place of every arc that ``graph`` drops.

    If the entities lie in different trees, the later root first becomes a dependent of the
    earlier one, unless there are no arcs at all.

    Args:
        heads: The forest.
        first: One entity.
        second: The other entity.
        graph: ``full`` keeps every arc. ``local`` keeps those that touch an entity's head word,
            ``global`` those on the path between the head words, and ``local+global`` both (Tian
            et al. 2021). ``path+K`` keeps all within K arcs of the path (Zhang et al. 2018).

    Examples:
        >>> heads = [1, None, 1, 1]  # Mia runs Zorbo today
        >>> prune(heads, Span(0, 1), Span(2, 3), "global")
        [1, None, 1, None]
    """
    check_graph(graph)
    ends = span_head(heads, first), span_head(heads, second)
    joined = list(heads)
    earlier, later = sorted(ancestors(heads, word)[-1] for word in ends)
    if earlier != later and any(head is not None for head in heads):
        joined[later] = earlier
    if graph == "full":
        return joined

    arcs = [(word, head) for word, head in enumerate(joined) if head is not None]
    near = set() if graph == "local" else set(shortest_path(joined, *ends))
    if graph.startswith("path"):
        for _ in range(min(int(graph.removeprefix("path+")), len(heads))):
            near.update([word for arc in arcs if not near.isdisjoint(arc) for word in arc])
    touching = set(ends) if graph.startswith("local") else set()
    kept = dict(arc for arc in arcs if near.issuperset(arc) or not touching.isdisjoint(arc))
    return [kept.get(word) for word in range(len(heads))]


def pruned(document: Document, first: Span, second: Span, graph: str) -> Document:
    """The document with its tree pruned. A word keeps its soft heads if it keeps its arc."""
    if document.heads is None:
        return document
    heads = prune(document.heads, first, second, graph)
    deprels = document.deprels and [
        label if new in (old, None) else _JOINED
        for new, old, label in zip(heads, document.heads, document.deprels, strict=True)
    ]
    if document.soft_heads is None:
        return document.replace(heads=heads, deprels=deprels)
    soft = [
        arcs if new == old else [] if new is None else [SoftHead(new, _JOINED, 1.0)]
        for new, old, arcs in zip(heads, document.heads, document.soft_heads, strict=True)
    ]
    return document.replace(heads=heads, deprels=deprels, soft_heads=soft)
