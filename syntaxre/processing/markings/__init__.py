"""Ways to show the backbone which spans are meant."""

from syntaxre.processing.markings.base import Marking
from syntaxre.processing.markings.markers import Markers
from syntaxre.processing.markings.masks import Masks
from syntaxre.processing.markings.packed import Packed
from syntaxre.processing.markings.punctuation import Punctuation

MARKINGS = {
    "markers": Markers,
    "punctuation": Punctuation,
    "mask": Masks,
    "none": Marking,
    "packed": Packed,
}
