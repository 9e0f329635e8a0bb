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
        step = _TARGETS_A_PASS if whole.size <= collator.budget else 1  # each has its own window
        for start in range(0, len(whole.targets), step):
            yield whole._replace(targets=whole.targets[start : start + step])
