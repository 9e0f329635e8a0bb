"""The best single-rooted tree under arc scores."""

from itertools import count

import numpy as np
from numpy.typing import NDArray

from syntaxre.errors import InputError
from syntaxre.text.validation import check_heads

_Arc = tuple[int, int | None]  # a word and its head


def best_tree(scores: np.ndarray) -> list[int | None]:
    """The heads of the tree with the highest total score, by Chu-Liu-Edmonds in quadratic time.

    ``scores[i, j]`` is that of ``j`` heading ``i``, and the diagonal that of being the root.
    """
    matrix = np.nan_to_num(np.asarray(scores, float), nan=-1e4, posinf=1e4, neginf=-1e4)
    heads = [None if i == j else j for i, j in enumerate(matrix.argmax(1).tolist())]
    if _is_tree(heads):
        return heads
    arcs, merged_into = _contract(matrix)
    entered: set[int] = set()
    for group in sorted(arcs, reverse=True):  # from the whole sentence down to its words
        if group not in entered:
            inner, head = arcs[group]
            heads[inner] = head
            while inner != group:  # the arc breaks each cycle that it enters
                entered.add(inner)
                inner = merged_into[inner]
    return heads


def _contract(scores: NDArray[np.float64]) -> tuple[dict[int, _Arc], dict[int, int]]:
    """Each group's best arc from outside, and the group that its cycle became.

    Words are the first groups. The root's arcs wait until one group is left, so one is taken.
    Of all arcs from a head into a group only the best is kept, so a step takes linear time.
    """
    size = len(scores)
    # For each head, and last for the root: the arc's gain, and the word at which it ends.
    gains = {word: np.append(row, row[word]) for word, row in enumerate(scores)}
    ends = {word: np.broadcast_to(word, size + 1) for word in range(size)}
    group_of, path, new_groups = np.arange(size), [0], count(size)
    arcs: dict[int, _Arc] = {}
    merged_into: dict[int, int] = {}
    while len(gains) > 1:
        group = path[-1]
        head = int(np.where(group_of == group, -np.inf, gains[group][:size]).argmax())
        arcs[group] = int(ends[group][head]), head
        gains[group] -= gains[group][head]
        if (above := int(group_of[head])) not in path:
            path.append(above)
            continue
        start, merged = path.index(above), next(new_groups)
        cycle, path[start:] = path[start:], [merged]
        rivals = np.stack([gains.pop(member) for member in cycle])
        gains[merged] = rivals.max(0)
        ends[merged] = np.stack([ends.pop(m) for m in cycle])[rivals.argmax(0), np.arange(size + 1)]
        for member in cycle:
            merged_into[member] = group_of[group_of == member] = merged
    arcs[path[0]] = int(ends[path[0]][size]), None
    return arcs, merged_into


def _is_tree(heads: list[int | None]) -> bool:
    try:
        check_heads(heads)
    except InputError:
        return False
    return heads.count(None) == 1
