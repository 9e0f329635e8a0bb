"""Ways to show the backbone which spans are meant."""

from collections.abc import Sequence

from syntaxre.errors import InputError
from syntaxre.processing.markings.base import Marking
from syntaxre.processing.markings.markers import Markers
from syntaxre.processing.markings.masks import Masks
from syntaxre.processing.markings.once import Once
from syntaxre.processing.markings.packed import Packed
from syntaxre.processing.markings.punctuation import Punctuation
from syntaxre.processing.markings.subject import Subject

MARKINGS = {
    "markers": Markers,
    "punctuation": Punctuation,
    "mask": Masks,
    "none": Marking,
    "once": Once,
    "packed": Packed,
    "subject": Subject,
}


def marking_named(marking: Marking | str, entity_types: Sequence[str] = ()) -> Marking:
    """The marking itself, or the built-in one of that name."""
    if isinstance(marking, Marking):
        return marking
    if marking not in MARKINGS:
        raise InputError(f"unknown marking {marking!r}; choose one of {', '.join(MARKINGS)}")
    return MARKINGS[marking](entity_types)
