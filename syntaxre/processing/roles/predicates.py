"""What a corpus tells of which words are predicates."""

from collections import Counter
from collections.abc import Callable, Sequence

from syntaxre.text.document import Document

_TELLING = 10  # repeated predicates


def predicates_by_text(documents: Sequence[Document]) -> Callable[[Document], set[int]]:
    """Gives all the predicates of a document's text, which a corpus may repeat for each."""
    found = _merged(documents)
    return lambda document: found[(*document.words,)]


def marked_share(documents: Sequence[Document]) -> float:
    """About what share of its predicates a corpus marks; 1 if it is too small to tell.

    For each predicate, it takes the share of that word's other occurrences that are marked too.
    """
    seen, marked = Counter[str](), Counter[str]()
    for words, predicates in _merged(documents).items():
        seen.update(word.lower() for word in words)
        marked.update(words[i].lower() for i in predicates)
    repeated = {word: count for word, count in marked.items() if seen[word] > 1}
    if (total := sum(repeated.values())) < _TELLING:
        return 1.0
    return sum(n * (n - 1) / (seen[word] - 1) for word, n in repeated.items()) / total


def _merged(documents: Sequence[Document]) -> dict[tuple[str, ...], set[int]]:
    found: dict[tuple[str, ...], set[int]] = {}
    for document in documents:
        found.setdefault((*document.words,), set()).update(f.predicate for f in document.frames)
    return found
