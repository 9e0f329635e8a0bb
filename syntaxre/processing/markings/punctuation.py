import zlib

from syntaxre.processing.markings.base import Marking
from syntaxre.text.annotations import Span


class Punctuation(Marking):
    """``@ * person * Mia @ runs # ^ firm ^ Zorbo #`` (Zhou and Chen 2021)."""

    shows_types = True

    def around(self, role: int, span: Span) -> tuple[list[int], list[int]]:
        outer, inner = map(self.aligner.pieces, ("@*", "#^")[role])
        named = [*inner, *self._spell(span.label), *inner] if span.label else []
        return [*outer, *named], [*outer]

    def _spell(self, entity_type: str) -> list[int]:
        words = entity_type.lower().replace("_", " ").split()
        ids = [piece for word in words for piece in self.aligner.pieces(word)][:8]
        # A tokenizer that drops accents or lacks letters would give two types the same name.
        if "".join(self.aligner.backend.decode(ids).split()) != "".join(words):
            ids += self.aligner.pieces(str(zlib.crc32(entity_type.encode()) % 10**6))
        return ids
