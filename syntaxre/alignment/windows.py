"""Which words a backbone sees when not all of them fit.

``sizes`` is each word's number of pieces, and ``budget`` the pieces that a window may hold.
"""

from collections.abc import Sequence

from syntaxre.text.annotations import Span


def window_around(sizes: Sequence[int], budget: int, spans: Sequence[Span]) -> list[int]:
    """The words nearest to ``spans`` that fit, in order. Between distant spans, words are left out.

    The first and last word of each span are always kept.

    Args:
        sizes: The number of pieces of each word.
        budget: The most pieces to keep.
        spans: The words that must be in the window.

    Returns:
        The indices of the words that are kept.

    Examples:
        >>> window_around([1] * 100, 6, [Span(10, 11), Span(80, 81)])
        [9, 10, 11, 79, 80, 81]
    """
    if sum(sizes) <= budget:
        return list(range(len(sizes)))

    def remoteness(word: int) -> tuple[bool, int]:
        outside = not any(span.start <= word < span.end for span in spans)
        return outside, min(min(abs(word - s.start), abs(word - s.end + 1)) for s in spans)

    near = {
        word
        for span in spans
        for edge in (span.start, span.end)
        for word in range(max(edge - budget, 0), min(edge + budget, len(sizes)))
    }
    kept = []
    for word in sorted(sorted(near), key=remoteness):
        budget -= sizes[word]
        if budget < 0 and remoteness(word)[1] > 0:
            break
        kept.append(word)
    return sorted(kept)


def covering_windows(
    sizes: Sequence[int], budget: int, anchor: int | None = None
) -> list[tuple[list[int], range]]:
    """Overlapping windows, each with the words that it answers for. Together those are all words.

    A window answers for its middle, where a word has context on both sides. Every window holds
    the word ``anchor``.
    """
    if sum(sizes) <= budget:
        return [(list(range(len(sizes))), range(len(sizes)))]
    budget -= 0 if anchor is None else sizes[anchor]

    def reach(word: int, step: int, room: int) -> int:
        """The first word from ``word`` on, in steps of ``step``, that ``room`` does not hold."""
        while 0 <= word < len(sizes) and sizes[word] <= room:
            room -= sizes[word]
            word += step
        return word

    windows, start = [], 0
    while start < len(sizes):
        stop = max(reach(start, 1, budget // 2), start + 1)
        left = reach(start - 1, -1, (budget - sum(sizes[start:stop])) // 2) + 1
        right = reach(stop, 1, budget - sum(sizes[left:stop]))
        words = {*range(left, right), start if anchor is None else anchor}
        windows.append((sorted(words), range(start, stop)))
        start = stop
    return windows
