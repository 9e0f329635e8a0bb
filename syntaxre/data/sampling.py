"""Samples of training examples in which every label keeps its share."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any

from syntaxre.processing.examples import Example
from syntaxre.processing.tagging import Tagged
from syntaxre.text.labels import labels_of
from syntaxre.text.pairs import Pair

Labels = set[str | None]


class ByLabel(random.Random):
    """What a processor's ``sample`` draws with, for a sample by label.

    Args:
        seed: The seed.
        kind: Which of a document's labels count, where an example's targets hold none.
    """

    def __init__(self, seed: int, kind: str) -> None:
        super().__init__(seed)
        self.kind = kind

    def sample(self, population: Sequence[Any], k: int, **_: object) -> list[Any]:
        """Evenly spaced examples from a random start, once they are sorted by rarest label."""
        shuffled = super().sample(population, len(population))
        documents = {id(example.document): example.document for example in shuffled}
        by_document = {key: {*labels_of(d, self.kind)} for key, d in documents.items()}
        labels = [_labels(example, by_document[id(example.document)]) for example in shuffled]
        sizes = Counter(label for found in labels for label in found)
        rarest = [min(((sizes[x], str(x)) for x in found), default=(0, "")) for found in labels]
        order = sorted(range(len(shuffled)), key=rarest.__getitem__)
        start = self.randrange(len(order))
        return [shuffled[order[(start + i * len(order)) // k]] for i in range(k)]


def _labels(example: Example, of_document: Labels) -> Labels:
    if all(isinstance(target, Pair) for target in example.targets):
        return {label for pair in example.targets for label in pair.labels}
    if all(isinstance(target, Tagged) for target in example.targets):
        return {span.label for tagged in example.targets for span in tagged.spans}
    return of_document
