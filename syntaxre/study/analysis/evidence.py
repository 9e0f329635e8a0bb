"""A study's finished runs, and their scores on any part of the test data."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy

import numpy as np

from syntaxre.data.splitting import wording
from syntaxre.metrics.counts import SemEvalF1
from syntaxre.processing.fields import field_named
from syntaxre.study.analysis.statistics import Array, Scores
from syntaxre.study.plan.folder import GOLD, TEST, StudyFolder
from syntaxre.study.plan.items import Item, Items, from_record
from syntaxre.text.annotations import Json, Span

Part = Callable[[Item, int], bool]  # whether an item is in it, for a seed


class Evidence:
    """What a study folder holds.

    Attributes:
        arms: Those with a finished run, by name.
        runs: Their records, by name and seed.
        found: Their predictions, likewise.
    """

    def __init__(self, folder: StudyFolder) -> None:
        self.folder, self.plan, self.planned = folder, folder.plan(), folder.arms()
        self.field = field_named(self.plan["field"])
        self.runs = {arm.name: runs for arm in self.planned if (runs := folder.runs(arm))}
        self.arms = {arm.name: arm for arm in self.planned if arm.name in self.runs}
        self.found = {
            name: {seed: from_record(record["found"]) for seed, record in runs.items()}
            for name, runs in self.runs.items()
        }
        self.documents = folder.read_documents(folder.path / TEST)
        self.all_gold = from_record(folder.read_json(folder.path / GOLD))
        self.gold = Counter({item: n for item, n in self.all_gold.items() if item.place})
        self.metric: str | None = next((r["metric"] for r in self.records()), None)
        self._groups = self._grouped(range(len(self.documents)))

    def test_sets(self) -> Iterator[tuple[str, "Evidence"]]:
        """Each named test set, with evidence whose `scores` count its documents alone."""
        start = 0
        for name, size in self.plan["shared"].get("test_sets", {}).items():
            narrowed = copy(self)
            narrowed._groups = self._grouped(range(start, start + size))
            start += size
            yield name, narrowed

    def records(self) -> list[dict[str, Json]]:
        return [record for runs in self.runs.values() for record in runs.values()]

    def shared_seeds(self, name: str, other: str) -> list[int]:
        return [seed for seed in self.runs.get(name, ()) if seed in self.runs.get(other, ())]

    def class_of(self, item: Item) -> str:
        """The label under which the metric reports an item."""
        return SemEvalF1.group(item.label) if self.metric == SemEvalF1.name else item.label

    def spans(self, item: Item) -> list[Span]:
        """The entities of a relation; an entity; or a predicate, then its argument's parts."""
        return self.field.spans(self.documents[item.document], item.place)

    def scores(self, name: str, seeds: Sequence[int], part: Part | None = None) -> Scores:
        """The task's metric, or on a ``part`` micro-F1, as its classes may be all but empty."""
        return Scores.from_counts(np.stack([self._counts(name, seed, part) for seed in seeds]))

    def lead(self, name: str, other: str, part: Part | None = None) -> Scores:
        """By how much an arm beats the ``other``, seed by seed."""
        seeds = self.shared_seeds(name, other)
        first, second = (self.scores(arm, seeds, part) for arm in (name, other))
        return first.minus(second, resampled="resample" in self.plan["shared"])

    def _grouped(self, documents: Iterable[int]) -> dict[int, int]:
        """Copies of a sentence, one for each of its pairs, are one piece of evidence."""
        numbers: dict[str, int] = {}
        return {i: numbers.setdefault(wording(self.documents[i]), len(numbers)) for i in documents}

    def _counts(self, name: str, seed: int, part: Part | None) -> Array:
        found, gold = self.found[name][seed], self.gold if part else self.all_gold
        found, gold = (self._within(items, part, seed) for items in (found, gold))
        macro = part is None and self.metric == SemEvalF1.name
        columns = {label: i for i, label in enumerate(sorted({*map(self.class_of, gold)}))}
        groups = max(self._groups.values()) + 1
        counts = np.zeros((groups, len(columns) if macro and columns else 1, 3))
        for kind, items in enumerate((found & gold, found, gold)):
            for item, number in items.items():
                if (column := columns.get(self.class_of(item)) if macro else 0) is not None:
                    counts[self._groups[item.document], column, kind] += number
        return counts

    def _within(self, items: Items, part: Part | None, seed: int) -> Items:
        tested = (item for item in items if item.document in self._groups)
        return Counter({item: items[item] for item in tested if not part or part(item, seed)})
