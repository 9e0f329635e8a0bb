import warnings

from syntaxre.errors import InputWarning
from syntaxre.processing.markings.base import Marking
from syntaxre.text.annotations import Span

_ROLES = ("SUBJ", "OBJ")


class Masks(Marking):
    """``SUBJ-person runs OBJ-firm``, a token for each word (Sachan et al. 2021)."""

    has_type_tokens = hides_words = True

    def tokens(self) -> list[str]:
        return [*_ROLES, *(f"{role}-{name}" for role in _ROLES for name in self.entity_types)]

    def instead(self, role: int, span: Span) -> int:
        name = f"{_ROLES[role]}-{span.label}"
        if span.label is not None and name not in self.ids:
            message = f"the type {span.label!r} is not in entity_types, and is masked as no type"
            warnings.warn(message, InputWarning, stacklevel=2)
        return self.ids.get(name, self.ids[_ROLES[role]])
