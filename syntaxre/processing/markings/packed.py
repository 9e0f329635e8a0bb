from collections.abc import Sequence

from syntaxre.processing.markings.base import Marking
from syntaxre.text.annotations import Span

_PLACES = ("first-start", "first-end", "second-start", "second-end")


class Packed(Marking):
    """Four markers a pair, after the text, at the positions of its entities' boundaries (Zhong and
    Chen 2021). The text sees no marker, and a marker sees the text and its three partners.

    A marker is the boundary word's first piece plus an embedding of its place and the entity's
    type. The places follow the order of the text, so the same four serve both directions.
    """

    def tokens(self) -> list[str]:
        return [f"<{place}:{name}>" for place in _PLACES for name in ("", *self.entity_types)]

    def appended(self, first: Span, second: Span) -> list[int]:
        """The ids for the two ends of each span. An unknown type counts as none."""
        types = first.label, first.label, second.label, second.label
        return [
            self.ids.get(f"<{place}:{name}>", self.ids[f"<{place}:>"])
            for place, name in zip(_PLACES, types, strict=True)
        ]

    def size(self, spans: Sequence[Span]) -> int:
        return len(_PLACES)
