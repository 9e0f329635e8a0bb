from collections.abc import Iterator, Sequence

from syntaxre.processing.collator import Collator
from syntaxre.processing.examples import Example
from syntaxre.processing.markings.base import Marking
from syntaxre.text.annotations import Span

_TARGETS_A_PASS = 128


class SharedText(Marking):
    """The unmarked text, encoded once for many targets, each of which has its own graph."""

    def passes(
        self, collator: Collator, whole: Example, spans: Sequence[Sequence[Span]]
    ) -> Iterator[Example]:
        return shared_passes(collator, whole, _TARGETS_A_PASS)


def shared_passes(collator: Collator, whole: Example, most: int) -> Iterator[Example]:
    """Passes of up to ``most`` targets. In a text that does not fit, each has its own window."""
    step = most if whole.size <= collator.budget else 1
    for start in range(0, len(whole.targets), step):
        yield whole._replace(targets=whole.targets[start : start + step])
