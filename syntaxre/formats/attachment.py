"""Trees from one corpus, given to the same sentences in another."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

from syntaxre.errors import InputError
from syntaxre.formats.reading import Source, stream
from syntaxre.formats.values import ESCAPE, unescape
from syntaxre.text.annotations import Json, SoftHead
from syntaxre.text.document import Document, as_certain
from syntaxre.text.trees import restrict, restrict_soft

_CHARACTER = re.compile(rf"{ESCAPE.pattern}|\S", re.IGNORECASE)
_MERGED_SENTENCES = 8  # how many of a document's sentences one tree may cover

_Cell = TypeVar("_Cell")
_Key = str | tuple[str, ...]


def attach_trees(
    documents: Iterable[Document], trees: Source
) -> tuple[list[Document], list[Document]]:
    """Give ``documents`` the arcs, soft heads and pos of the ``trees`` that have their words.

    A document of several sentences needs a tree for each. Provisional words are matched by their
    text without white space, and give way to the trees' words. Among trees with the same words,
    the one with the document's id is taken, else the next in order.

    Returns:
        All the documents in order, and those among them that stay as they were, unmatched.

    Examples:
        >>> trees = [Document(["Mia", "left"], [1, None], ["nsubj", "root"])]
        >>> documents, unmatched = attach_trees([Document(["Mia", "left"])], trees)
        >>> documents[0].heads, unmatched
        ((1, None), [])
    """
    forest = _Forest(stream(trees))
    result, unmatched = [], []
    for document in documents:
        matched = forest.match(document)
        if matched is None:
            unmatched.append(document)
        elif matched:
            document = _with_trees(document, matched)
        result.append(document)
    return result, unmatched


class _Forest:
    def __init__(self, documents: Iterable[Document]) -> None:
        self.trees: dict[_Key, list[Document]] = defaultdict(list)
        self.named: dict[tuple[_Key, str], Document] = {}
        self.used: Counter[_Key] = Counter()
        for document in documents:
            for tree in _trees(document):
                for key in (_key(tree.words, False), _key(tree.words, True)):
                    self.trees[key].append(tree)
                    if tree.id is not None:
                        self.named.setdefault((key, tree.id), tree)
        if not self.trees:
            raise InputError("the trees have no heads; pass a parsed corpus, such as CoNLL-U")

    def match(self, document: Document) -> list[Document] | None:
        """Trees that cover ``document`` from left to right."""
        if (whole := _key(document.words, document.provisional)) in self.trees:
            return [self._take(whole, document.id)]
        edges = [0, *(sentence.end for sentence in document.sentences)]
        keys, at = [], 0
        while at < len(edges) - 1:
            for stop in range(at + 1, min(at + 1 + _MERGED_SENTENCES, len(edges))):
                key = _key(document.words[edges[at] : edges[stop]], document.provisional)
                if key in self.trees:
                    break
            else:
                return None
            keys.append(key)
            at = stop
        return [self._take(key, document.id) for key in keys]

    def _take(self, key: _Key, id: str | None) -> Document:
        candidates = self.trees[key]
        in_order = candidates[self.used[key] % len(candidates)]
        self.used[key] += 1
        return in_order if id is None else self.named.get((key, id), in_order)


def _key(words: Sequence[str], as_text: bool) -> _Key:
    return unescape("".join("".join(words).split())) if as_text else tuple(map(unescape, words))


def _trees(document: Document) -> Iterator[Document]:
    """A parsed document, and each of its sentences if it has several."""
    if not document.heads:
        return
    yield document
    for sentence in document.sentences if len(document.sentences) > 1 else ():
        part = slice(sentence.start, sentence.end)
        yield Document(
            document.words[part],
            restrict(document.heads, range(sentence.start, sentence.end)),
            document.deprels and document.deprels[part],
            id=document.id,
            pos=document.pos and document.pos[part],
            soft_heads=restrict_soft(document.soft_heads, range(sentence.start, sentence.end)),
            enhanced=_without_weights(
                restrict_soft(_enhanced(document), range(sentence.start, sentence.end))
            ),
        )


def _enhanced(document: Document) -> list[list[SoftHead]] | None:
    return None if document.enhanced is None else as_certain(document.enhanced)


def _without_weights(rows: list[list[SoftHead]] | None) -> list[list[Json]] | None:
    return None if rows is None else [[arc[:2] for arc in row] for row in rows]


def _with_trees(document: Document, trees: Sequence[Document]) -> Document:
    words = [word for tree in trees for word in tree.words]
    shifts = [*accumulate((len(tree.words) for tree in trees), initial=0)]
    heads = [
        None if head is None else head + shift
        for tree, shift in zip(trees, shifts, strict=False)
        for head in tree.heads or ()
    ]
    deprels = [deprel for tree in trees for deprel in tree.deprels or ()]
    pos = [tag for tree in trees for tag in tree.pos or ()]

    owners = [*range(len(words))]  # for each word of the document, the trees' word
    if document.provisional:
        document, owners = _retokenized(document, words)
    # Where an annotation cuts a word, the first piece takes the arcs and the others hang on it.
    first: dict[int | None, int] = {owner: i for i, owner in reversed([*enumerate(owners)])}
    pieces = [(owner, first[owner] == i) for i, owner in enumerate(owners)]

    def spread(column: Sequence[_Cell], hanging: Callable[[int], _Cell]) -> list[_Cell] | None:
        """A column over the document's words, if all the trees have it."""
        if len(column) != len(words):
            return None
        return [column[owner] if leads else hanging(owner) for owner, leads in pieces]

    def arcs(of: Callable[[Document], Json]) -> list[list[SoftHead]] | None:
        rows = [
            [
                arc._replace(head=None if arc.head is None else first.get(arc.head + shift))
                for arc in row
            ]
            for tree, shift in zip(trees, shifts, strict=False)
            for row in of(tree) or ()
        ]
        return spread(rows, lambda owner: [SoftHead(first[owner], "dep", 1.0)])

    return document.replace(
        heads=spread([*map(first.get, heads)], first.get),
        deprels=spread(deprels, lambda owner: "dep"),
        pos=spread(pos, pos.__getitem__),
        soft_heads=arcs(lambda tree: tree.soft_heads),
        enhanced=_without_weights(arcs(_enhanced)),
    )


def _retokenized(document: Document, words: Sequence[str]) -> tuple[Document, list[int]]:
    characters = [match.span() for match in _CHARACTER.finditer(document.text or "")]
    edges = accumulate((len(_CHARACTER.findall(word)) for word in words), initial=0)
    placed = {
        word: (characters[start][0], characters[end - 1][1])
        for word, (start, end) in enumerate(pairwise(edges))
        if start < end <= len(characters)
    }
    indices, starts = [*placed], [start for start, _ in placed.values()]
    document = document.retokenized(placed.values())
    return document, [indices[bisect_right(starts, at) - 1] for at, _ in document.offsets or ()]
