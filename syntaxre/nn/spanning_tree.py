"""The best single-rooted tree under arc scores."""

import networkx
import torch
from torch import Tensor

from syntaxre.errors import InputError
from syntaxre.text.validation import check_heads


def best_tree(scores: Tensor) -> list[int | None]:
    """The heads of the tree with the highest total score, by Chu-Liu-Edmonds.

    ``scores[i, j]`` is that of ``j`` heading ``i``, and the diagonal that of being the root.
    """
    scores = scores.detach().cpu().double().nan_to_num(-1e4, 1e4, -1e4)
    regrets = scores.amax(1, keepdim=True) - scores
    heads = [None if i == j else j for i, j in enumerate(regrets.argmin(1).tolist())]
    if _is_tree(heads):
        return heads
    # An arc that alone costs more than a whole known tree is in no best tree, so few are searched.
    bound = 4.0
    while True:
        heads = _arborescence(regrets, bound)
        cost = sum(regrets[i, i if j is None else j].item() for i, j in enumerate(heads))
        if _is_tree(heads) and cost <= bound:
            return heads
        bound = cost if _is_tree(heads) else 2 * bound


def _arborescence(regrets: Tensor, bound: float) -> list[int | None]:
    size = len(regrets)
    searched = (regrets <= bound) | torch.eye(size, dtype=torch.bool)
    second_root = 1 + size * regrets[searched].max().item()  # dearer than any one-rooted tree
    graph = networkx.DiGraph()
    for (i, j), regret in zip(searched.nonzero().tolist(), regrets[searched].tolist(), strict=True):
        graph.add_edge(size if i == j else j, i, weight=regret + second_root * (i == j))
    head_of = {word: head for head, word in networkx.minimum_spanning_arborescence(graph).edges}
    return [None if head_of[word] == size else head_of[word] for word in range(size)]


def _is_tree(heads: list[int | None]) -> bool:
    try:
        check_heads(heads)
    except InputError:
        return False
    return heads.count(None) == 1
