from syntaxre.processing.markings.base import Marking
from syntaxre.text.annotations import Span


class Markers(Marking):
    """``<e1> Mia </e1> runs <e2> Zorbo </e2>`` (Tian et al. 2021)."""

    def tokens(self) -> list[str]:
        return ["<e1>", "</e1>", "<e2>", "</e2>"]

    def around(self, role: int, span: Span) -> tuple[list[int], list[int]]:
        return [self.ids[f"<e{role + 1}>"]], [self.ids[f"</e{role + 1}>"]]
