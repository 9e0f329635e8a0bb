"""Algorithms on dependency forests, each given as one head a word with None at a root."""

from collections.abc import Iterator, Sequence

from syntaxre.text.annotations import SoftHead, Span

Heads = Sequence[int | None]


def ancestors(heads: Heads, word: int) -> list[int]:
    """``word`` and every word above it, the root last."""
    chain = [word]
    while (head := heads[chain[-1]]) is not None:
        chain.append(head)
    return chain


def span_head(heads: Heads, span: Span) -> int:
    """The word of ``span`` that is nearest to the root; of several, the last."""
    inside = range(span.start, span.end)
    exits = [word for word in reversed(inside) if (h := heads[word]) is None or h not in inside]
    return min(exits, key=lambda word: len(ancestors(heads, word)))


def shortest_path(heads: Heads, first: int, last: int) -> list[int]:
    """The words from ``first`` to ``last``. Between two trees it steps from root to root."""
    up, down = ancestors(heads, first), ancestors(heads, last)
    meeting = []
    while up and down and up[-1] == down[-1]:
        meeting = [up.pop()]
        down.pop()
    return up + meeting + down[::-1]


def tree_starts(heads: Heads) -> Iterator[int]:
    """The words before which the forest can be cut without crossing an arc."""
    reach = list(range(len(heads)))
    for word, head in enumerate(heads):
        if head is not None:
            left, right = sorted((word, head))
            reach[left] = max(reach[left], right)
    furthest = -1
    for word, right in enumerate(reach):
        if word > furthest:
            yield word
        furthest = max(furthest, right)


def restrict(heads: Heads, words: Sequence[int]) -> list[int | None]:
    """The heads of ``words`` alone, renumbered; a word whose head is left out becomes a root."""
    position: dict[int | None, int] = {word: i for i, word in enumerate(words)}
    return [position.get(heads[word]) for word in words]


def restrict_soft(
    soft_heads: Sequence[Sequence[SoftHead]] | None, words: Sequence[int]
) -> list[list[SoftHead]] | None:
    """`restrict` for soft heads."""
    if soft_heads is None:
        return None
    position: dict[int | None, int] = {word: i for i, word in enumerate(words)}
    return [[arc._replace(head=position.get(arc.head)) for arc in soft_heads[w]] for w in words]


def spliced_arcs(
    heads: Heads, deprels: Sequence[str], old: Span, count: int, head: int | None, deprel: str
) -> list[tuple[int | None, str]]:
    """Each word's head and label, once ``count`` words stand for ``old``; see `Document.splice`."""
    gone, last = range(old.start, old.end), old.start + count - 1
    arcs = [*zip(heads, deprels, strict=True)]

    def place(word: int | None) -> int | None:
        if word is None or word < old.start:
            return word
        return last if word in gone else word + count - len(gone)

    new: list[tuple[int | None, str]] = []
    if count:
        if head is None and heads:
            head = min(old.start, len(heads) - 1)
        head, label = arcs[span_head(heads, old)] if gone else (head, deprel)
        new = [(last, deprel)] * (count - 1) + [(place(head), label)]
    else:
        heirs: dict[int, int] = {}  # the first orphan of a root becomes the root
        for word in (
            word for word, above in enumerate(heads) if above in gone and word not in gone
        ):
            chain = ancestors(heads, word)[1:]
            kept = [above for above in chain if above not in gone]
            heir = kept[0] if kept else heirs.setdefault(chain[-1], word)
            arcs[word] = arcs[chain[-1]] if heir == word else (heir, deprels[word])
    moved = [(place(above), label) for above, label in arcs]
    return [*moved[: old.start], *new, *moved[old.end :]]
