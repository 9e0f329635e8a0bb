"""Where documents get their trees: the one place that decides to parse or to keep."""

import os
import warnings
from collections.abc import Iterable, Sequence

from syntaxre.errors import InputError, InputWarning
from syntaxre.formats import attach_trees
from syntaxre.formats.reading import Source
from syntaxre.parsing.language import check_english
from syntaxre.parsing.parsers import (
    DEFAULT_PARSER,
    Parser,
    load_parser,
    parse_where,
    parser_record,
)
from syntaxre.text.annotations import Json
from syntaxre.text.controls import TreeControl
from syntaxre.text.document import Document
from syntaxre.text.labels import label_set

_IDLE = (
    "the documents keep their own trees; to have the parser's, ask to reparse with --reparse "
    "(in Python, reparse=True)"
)


class TreeSource:
    """A document has the tree of its words in ``files``, else its own, else the parser's.

    Args:
        parser: A callable from documents to documents; or the name of a spaCy pipeline, of a
            `TreeControl`, or of a folder from ``syntaxre train parsing``.
        reparse: Give every document the parser's tree.
        files: CoNLL-U files.
        soft_heads: Have the parser in that folder give each word up to this many heads.

    Attributes:
        parser: The callable, or None.
        reparse: As given.
        files: As given.
        used: Whether the parser has had a document to parse.

    Examples:
        >>> own = Document(["Ode", "left"], [1, None], ["nsubj", "root"])
        >>> [d.heads for d in TreeSource("chain").parse([own, Document(["Mia", "runs"])])]
        [(1, None), (None, 0)]
    """

    def __init__(
        self,
        parser: Parser | str | os.PathLike[str] | None = None,
        *,
        reparse: bool = False,
        files: Source | None = None,
        soft_heads: int | None = None,
    ) -> None:
        if isinstance(parser, str | os.PathLike):
            parser = load_parser(parser, soft_heads)
        elif soft_heads:
            raise InputError("soft heads need --parser, with a folder of syntaxre train parsing")
        if parser is not None and not callable(parser):
            raise InputError(f"the parser must be a name or callable, got {parser!r:.60}")
        if reparse and parser is None:
            raise InputError("reparse needs a parser; name one with --parser (in Python, parser=)")
        self.parser, self.reparse, self.files, self.used = parser, reparse, files, False

    def attach(self, documents: Iterable[Document]) -> Iterable[Document]:
        """The documents with the trees of ``files``. Without files, they go on streaming."""
        if not self.files:
            return documents
        attached, unmatched = attach_trees([*documents], self.files)
        if unmatched:
            places = "; ".join(document.where for document in unmatched[:3])
            warnings.warn(
                f"{len(unmatched)} of {len(attached)} documents match no sentence of the trees, "
                f"and need a parser if they have no tree of their own. The first: {places}",
                InputWarning,
                stacklevel=2,
            )
        return attached

    def wants(self, document: Document) -> bool:
        """Whether a document is for the parser."""
        return self.reparse or document.heads is None

    def parse(self, documents: Sequence[Document], *, words_only: bool = False) -> list[Document]:
        """The documents, parsed where wanted. With ``words_only``, a missing tree is no reason."""

        def wanted(d: Document) -> bool:
            return self.wants(d) and (not words_only or d.provisional or d.heads is not None)

        if self.parser is None:
            return [*documents]
        self.used = self.used or any(map(wanted, documents))
        return parse_where(documents, self.parser, wanted)

    def default_for(self, documents: Iterable[Document]) -> None:
        """Take the default parser, if there is none and some document has no tree."""
        if self.parser is None and (bare := [*filter(self.wants, documents)]):
            check_english(bare)
            self.parser = load_parser(DEFAULT_PARSER, None)

    def report_if_idle(self, training: Sequence[Document] | None = None) -> None:
        """Warn of a parser that had nothing to do, or refuse to train on the wrong trees."""
        soft = getattr(self.parser, "soft_heads", 0)
        if self.parser is None or self.used or self.reparse:
            return
        if training is None:
            warnings.warn(_IDLE, InputWarning, stacklevel=3)
        elif not (soft or isinstance(self.parser, TreeControl)):
            warnings.warn(f"{_IDLE}. It is kept for raw text", InputWarning, stacklevel=3)
        elif not (soft and any(document.soft_heads for document in training)):
            raise InputError(_IDLE)

    def scheme(self, given: Sequence[Document], parsed: Sequence[Document]) -> list[str]:
        """The labels of the documents' own trees or of the parser's, whichever are more."""
        by_origin: tuple[list[Document], list[Document]] = [], []
        for before, after in zip(given, parsed, strict=True):
            by_origin[self.wants(before)].append(after)
        own, others = by_origin
        return label_set(own if len(own) >= len(others) else others, "deprels")

    def record(self) -> dict[str, Json]:
        """Its part of a model's `Preparation`."""
        return {"parser": parser_record(self.parser, used=self.used), "reparse": self.reparse}
