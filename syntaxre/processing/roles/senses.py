"""The senses that a predicate may have, from those that training saw with each word."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from syntaxre.text.document import Document

Counts = dict[str, dict[str, int]]  # of each word's senses
MOST_SENSES = 24
_ENDING = 5  # the letters by which a new word finds its like
_STEM, _FEW_WORDS = 3, 200
_KIN = 0.3  # what a sense weighs that only other forms of the lemma have had


def count_senses(documents: Iterable[Document]) -> Counts:
    counts: Mapping[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        for frame in document.frames:
            if frame.sense:
                counts[document.words[frame.predicate].lower()][frame.sense] += 1
    return {word: dict(own.most_common()) for word, own in sorted(counts.items())}


class SenseLexicon:
    """Proposes senses, also for words and lemmas that training lacks.

    A new word gets its lemma by the change of ending that training shows for words that end alike,
    such as -ies to -y. So it needs no lemmatizer, and serves any language that inflects by suffix.
    """

    def __init__(self, counts: Counts) -> None:
        self.counts = counts
        self.by_lemma: Mapping[str, Counter[str]] = defaultdict(Counter)
        self.changes: Mapping[str, Counter[tuple[int, str]]] = defaultdict(Counter)
        numbers: Counter[str] = Counter()
        for word, senses in counts.items():
            for sense, count in senses.items():
                self.by_lemma[_lemma(sense)][sense] += count
            lemma, dot, number = _parts(max(senses, key=senses.__getitem__))
            numbers[dot + number] += 1
            stem = max(size for size in range(len(word) + 1) if lemma.startswith(word[:size]))
            for size in range(len(word) - stem, _ENDING + 1) if 2 * stem >= len(word) else ():
                self.changes[word[max(len(word) - size, 0) :]][len(word) - stem, lemma[stem:]] += 1
        self.first_sense = max(numbers, key=numbers.__getitem__, default="")

    def candidates(self, word: str) -> dict[str, float]:
        """At least one sense, each with a weight, the heaviest first."""
        word = word.lower()
        own = self.counts.get(word, {})
        lemmas = [*map(_lemma, own)] or [self._lemma_of(word)]
        kin = {k: n for lemma in lemmas for k, n in self.by_lemma.get(lemma, {}).items()}
        weights = {k: own.get(k, 0) + _KIN * (n / max(kin.values())) ** 0.5 for k, n in kin.items()}
        ranked = sorted(weights.items(), key=lambda item: -item[1])[:MOST_SENSES]
        return dict(ranked) or {lemmas[0] + self.first_sense: 1.0}

    def _lemma_of(self, word: str) -> str:
        guesses = [*self._guesses(word), word]
        known = (lemma for lemma in (word, *guesses) if lemma in self.by_lemma)
        return next(known, guesses[0])

    def _guesses(self, word: str) -> Iterator[str]:
        """By the longest ending first. A change that only one word has shown is no rule."""
        for size in range(min(len(word) - 1, _ENDING), 0, -1):
            for (cut, added), count in self.changes.get(word[-size:], Counter()).most_common(4):
                if len(word) - cut >= _STEM and (count > 1 or len(self.counts) < _FEW_WORDS):
                    yield word[: len(word) - cut] + added


def _parts(sense: str) -> tuple[str, str, str]:
    return sense.rpartition(".") if "." in sense else (sense, "", "")


def _lemma(sense: str) -> str:
    """That of a phrasal verb, such as ``take_off.01``, is its first word."""
    return _parts(sense)[0].partition("_")[0]
