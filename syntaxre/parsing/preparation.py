"""How a model's training data got its words and trees, which its input must get likewise."""

from collections.abc import Sequence
from typing import NamedTuple

from syntaxre.text.annotations import Json
from syntaxre.text.document import Document
from syntaxre.text.schemes import scheme_mismatch


class Preparation(NamedTuple):
    """What prediction must know of the training data.

    Attributes:
        parser: The `parser_record` of its parser.
        reparse: Whether that replaced the documents' own trees.
        fine_words: Whether raw text is also cut at apostrophes and digits.
        enhanced: Whether the graphs are those of Enhanced UD.
        soft_heads: Whether they had soft edges.
        deprels: The labels of the trees.
        entity_types: The types of the entities that were paired.
    """

    parser: dict[str, Json] | None = None
    reparse: bool = False
    fine_words: bool = True
    enhanced: bool = False
    soft_heads: bool = False
    deprels: Sequence[str] = ()
    entity_types: Sequence[str] = ()

    def mismatch(self, documents: Sequence[Document]) -> str | None:
        """A warning, if the documents' trees are of another kind."""
        if self.soft_heads and any(d.words and not d.soft_heads for d in documents):
            return "the model was trained on soft edges, but these trees have no soft heads"
        return scheme_mismatch(self.deprels, documents)
