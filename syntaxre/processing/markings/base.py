"""What markings share: nesting, and tokens of their own."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Self

from syntaxre.alignment.aligner import Aligner, Alignment
from syntaxre.text.annotations import Span


class Marking:
    """How the backbone is shown a target's spans. This base leaves the text as it is.

    Subclasses write `tokens`, `around` or `instead`. A span's ``role`` is its place in the target:
    0 for a head entity, and 1 for a tail.

    Args:
        entity_types: The labels that spans may have.

    Attributes:
        aligner: Gives the pieces of ordinary words, once attached.
        ids: The id of each of `tokens`, once attached.
    """

    aligner: Aligner
    ids: dict[str, int]

    def __init__(self, entity_types: Sequence[str] = ()) -> None:
        self.entity_types = entity_types

    def tokens(self) -> list[str]:
        """The names of the new tokens that it needs."""
        return []

    def around(self, role: int, span: Span) -> tuple[list[int], list[int]]:
        """The ids to put before a span, and after it."""
        return [], []

    def instead(self, role: int, span: Span) -> int | None:
        """An id to stand for each of a span's words, or None to keep them."""
        return None

    def attached(self, aligner: Aligner, add_markers: Callable[[list[str]], list[int]]) -> Self:
        """A copy for one encoder. `Task.attach` calls it."""
        marking, names = copy(self), self.tokens()
        marking.aligner, marking.ids = aligner, dict(zip(names, add_markers(names), strict=True))
        return marking

    def size(self, spans: Sequence[Span]) -> int:
        """The pieces that marking adds."""
        return sum(len(ids) for role, span in enumerate(spans) for ids in self.around(role, span))

    def align(self, words: Sequence[str], spans: Sequence[Span]) -> Alignment:
        """The pieces of ``words``. Where the spans nest, so do their markers."""
        shown: list[str | int] = [*words]
        before: dict[int, list[int]] = {}
        after: dict[int, list[int]] = {}
        for role, span in sorted(enumerate(spans), key=lambda s: s[1].start - s[1].end):
            opening, closing = self.around(role, span)
            before[span.start] = before.get(span.start, []) + opening
            after[span.end - 1] = closing + after.get(span.end - 1, [])
            if (mask := self.instead(role, span)) is not None:
                shown[span.start : span.end] = [mask] * (span.end - span.start)
        return self.aligner.align(shown, before=before, after=after)
