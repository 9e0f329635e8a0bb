"""Trees with less syntax in them, or none, to test whether a model uses the real ones."""

import random
import warnings
from collections.abc import Iterable
from itertools import pairwise

from syntaxre.errors import InputError, InputWarning
from syntaxre.text.document import Document
from syntaxre.text.pairs import sentence_index
from syntaxre.text.trees import ancestors

CONTROLS = ("random", "chain", "self-loops", "damaged")


class TreeControl:
    """A parser that makes control trees, within each sentence.

    Args:
        name: ``random`` hangs the words, in random order, each on a random earlier one. ``chain``
            hangs each on its left neighbour. ``self-loops`` makes no arcs. These three have no
            informative labels. ``damaged:80`` moves arcs of the given trees, with their labels,
            until 80% of the words in a call keep their heads.
        seed: The same seed and documents give the same trees.

    Examples:
        >>> TreeControl("chain")([Document(["Mia", "runs", "Zorbo"])])[0].heads
        (None, 0, 1)
    """

    def __init__(self, name: str, *, seed: int = 0) -> None:
        self.name, self.seed = name, seed
        self.kind, _, score = name.partition(":")
        self.score = float(score) if score.replace(".", "", 1).isdecimal() else -1.0
        if self.kind not in CONTROLS or (0 <= self.score <= 100) != (self.kind == "damaged"):
            raise InputError(
                f"unknown control {name!r}; choose random, chain, self-loops, or damaged: and an "
                "attachment score from 0 to 100, such as damaged:80"
            )

    def __call__(self, documents: Iterable[Document]) -> list[Document]:
        if self.kind == "damaged":
            return self._damaged(list(documents))
        return [self._invented(document) for document in documents]

    def _invented(self, document: Document) -> Document:
        rng = random.Random(ascii((self.seed, document.words)))
        heads: list[int | None] = [None] * len(document.words)
        for sentence in document.sentences:
            words = [*range(sentence.start, sentence.end)]
            if self.kind == "chain":
                for head, word in pairwise(words):
                    heads[word] = head
            elif self.kind == "random":
                rng.shuffle(words)
                for i in range(1, len(words)):
                    heads[words[i]] = words[rng.randrange(i)]
        deprels = ["root" if head is None else "dep" for head in heads]
        return _with_heads(document, heads).replace(deprels=deprels, provisional=False)

    def _damaged(self, documents: list[Document]) -> list[Document]:
        if bare := next((d for d in documents if d.heads is None), None):
            raise InputError("has no tree to damage; parse it first", bare.where)
        rng = random.Random(self.seed)
        trees = [list(document.heads or ()) for document in documents]
        intact = [(i, word) for i, heads in enumerate(trees) for word in range(len(heads))]
        total = len(intact)
        due = round(total * (1 - self.score / 100))
        rng.shuffle(intact)
        # A word with nowhere to go may find a place once others have moved.
        while due:
            stuck = []
            for i, word in intact:
                if due and _move(trees[i], word, documents[i], rng):
                    due -= 1
                else:
                    stuck.append((i, word))
            if len(stuck) == len(intact):
                score = 100 * len(stuck) / total
                message = f"roots stay in place, so the trees are damaged only to {score:.1f}"
                warnings.warn(message, InputWarning, stacklevel=3)
                break
            intact = stuck
        return [*map(_with_heads, documents, trees)]


def _move(heads: list[int | None], word: int, document: Document, rng: random.Random) -> bool:
    """Give ``word`` another head that keeps the tree a tree, if there is one."""
    if heads[word] is None:
        return False
    sentence = document.sentences[sentence_index(document, word)]
    for head in rng.sample(range(sentence.start, sentence.end), sentence.end - sentence.start):
        if head != heads[word] and word not in ancestors(heads, head):
            heads[word] = head
            return True
    return False


def _with_heads(document: Document, heads: list[int | None]) -> Document:
    starts = [sentence.start for sentence in document.sentences]
    return document.replace(heads=heads, sentence_starts=starts)
