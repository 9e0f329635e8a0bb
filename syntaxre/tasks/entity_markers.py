"""Ways to show the backbone which two entities are meant."""

import warnings
import zlib
from collections.abc import Sequence

from syntaxre.alignment.aligner import Alignment
from syntaxre.encoders.base import Encoder
from syntaxre.errors import InputError, InputWarning
from syntaxre.text.annotations import Span

MARKINGS = ("markers", "punctuation", "mask", "none")
_ROLES = ("SUBJ", "OBJ")


class EntityMarkers:
    """Aligns a sentence with its head and tail entity shown in one of four ways.

    ``markers``: ``<e1> Mia </e1> runs <e2> Zorbo </e2>`` (Tian et al. 2021).
    ``punctuation``: ``@ * person * Mia @ runs # ^ firm ^ Zorbo #`` (Zhou and Chen 2021).
    ``mask``: ``SUBJ-person runs OBJ-firm``, a token for each word (Sachan et al. 2021).
    ``none``: the sentence as it is.
    """

    def __init__(self, encoder: Encoder, marking: str, entity_types: Sequence[str] = ()) -> None:
        if marking not in MARKINGS:
            raise InputError(f"unknown marking {marking!r}; choose one of {', '.join(MARKINGS)}")
        self.aligner, self.marking = encoder.aligner, marking
        names = []
        if marking == "markers":
            names = ["<e1>", "</e1>", "<e2>", "</e2>"]
        elif marking == "mask":
            names = [*_ROLES, *(f"{role}-{name}" for role in _ROLES for name in entity_types)]
        self._ids = dict(zip(names, encoder.add_markers(names), strict=True))

    def size(self, head: Span, tail: Span) -> int:
        """The pieces that marking adds."""
        return sum(len(ids) for i, e in enumerate((head, tail)) for ids in self._around(i, e))

    def align(self, words: Sequence[str], head: Span, tail: Span) -> Alignment:
        """The pieces of ``words``. Where the entities nest, so do their markers."""
        shown: list[str | int] = [*words]
        before: dict[int, list[int]] = {}
        after: dict[int, list[int]] = {}
        for role, entity in sorted(enumerate((head, tail)), key=lambda e: e[1].start - e[1].end):
            opening, closing = self._around(role, entity)
            before[entity.start] = before.get(entity.start, []) + opening
            after[entity.end - 1] = closing + after.get(entity.end - 1, [])
            if self.marking == "mask":
                for word in range(entity.start, entity.end):
                    shown[word] = self._mask(role, entity.label)
        return self.aligner.align(shown, before=before, after=after)

    def _around(self, role: int, entity: Span) -> tuple[list[int], list[int]]:
        if self.marking == "markers":
            return [self._ids[f"<e{role + 1}>"]], [self._ids[f"</e{role + 1}>"]]
        if self.marking != "punctuation":
            return [], []
        outer, inner = map(self.aligner.pieces, ("@*", "#^")[role])
        named = [*inner, *self._spell(entity.label), *inner] if entity.label else []
        return [*outer, *named], [*outer]

    def _spell(self, entity_type: str) -> list[int]:
        words = entity_type.lower().replace("_", " ").split()
        ids = [piece for word in words for piece in self.aligner.pieces(word)][:8]
        # A tokenizer that drops accents or lacks letters would give two types the same name.
        if "".join(self.aligner.backend.decode(ids).split()) != "".join(words):
            ids += self.aligner.pieces(str(zlib.crc32(entity_type.encode()) % 10**6))
        return ids

    def _mask(self, role: int, entity_type: str | None) -> int:
        name = f"{_ROLES[role]}-{entity_type}"
        if entity_type is not None and name not in self._ids:
            message = f"the type {entity_type!r} is not in entity_types, and is masked as no type"
            warnings.warn(message, InputWarning, stacklevel=2)
        return self._ids.get(name, self._ids[_ROLES[role]])
