"""Giving mentions their concepts."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace

from syntaxre.errors import InputError
from syntaxre.formats.aliases import read_aliases
from syntaxre.knowledge.abbreviations import definitions
from syntaxre.knowledge.names import normalised
from syntaxre.text.annotations import Fact, Span
from syntaxre.text.concepts import related_mentions
from syntaxre.text.document import Document
from syntaxre.text.labels import find_negative
from syntaxre.text.records import spelled

Aliases = Mapping[str, str] | str | os.PathLike[str] | Callable[[Document, Span], str | None]


class Grouping:
    """Gives a concept to each mention that has none, so that the mentions of one thing share it.

    A mention that the ``aliases`` do not know gets an id such as ``Disease:seizure``. That is its
    type and its name without case, hyphens, plural or British spelling. An abbreviation that the
    text defines stands for its long form.

    Args:
        aliases: Your ids by name; a CSV file with the columns ``alias`` and ``id``; or a function
            of a document and a mention that returns an id or None.

    Examples:
        >>> text = "Seizures, or a seizure"
        >>> found = Grouping()(Document.from_text(text, [Span(0, 8), Span(15, 22)]))
        >>> [span.concepts for span in found.entities]
        [('seizure',), ('seizure',)]
    """

    def __init__(self, aliases: Aliases | None = None) -> None:
        self.function = aliases if callable(aliases) else None
        table = read_aliases(aliases) if isinstance(aliases, str | os.PathLike) else aliases
        self.exact = (
            {str(k): str(v) for k, v in table.items()} if isinstance(table, Mapping) else {}
        )
        if not (aliases is None or self.function or isinstance(table, Mapping)):
            raise InputError(f"aliases must be a dict, a file or a function, got {aliases!r:.60}")
        self._loose: dict[str | None, dict[str, str | None]] = {}

    def __call__(self, document: Document) -> Document:
        """The document, with a concept for every entity."""
        if all(span.concepts for span in document.entities):
            return document
        text = spelled(document)
        long_forms = _long_forms(text)
        short_forms = {long: short for short, (long, _) in reversed(long_forms.items())}

        def grouped(span: Span) -> Span:
            name = text.span_text(span)
            own = self.function and self.function(document, span)
            if not own:
                known = long_forms.get(name) or long_forms.get(name.removesuffix("s"))
                name, type = known or (name, None)
                own = self.concept_of(name, type or span.label, short_forms.get(name, name))
            return replace(span, concepts=(str(own),))

        return document.replace(
            entities=[s if s.concepts else grouped(s) for s in document.entities]
        )

    def where_needed(self, document: Document) -> Document:
        """Where some mentions have concepts, the others were left without on purpose."""
        return document if any(span.concepts for span in document.entities) else self(document)

    def as_facts(self, document: Document) -> Document:
        """A labelled document with concepts, and with its relations among its facts."""
        document = self.where_needed(document)
        stated = (fact for fact, *_ in related_mentions(document))
        new = {Fact(f.head, f.tail, f.label): None for f in stated if not find_negative([f.label])}
        return document.replace(facts=[*document.facts, *new]) if new else document

    def known_id(self, type: str | None, *names: str) -> str | None:
        """That of the first of the names that the table of aliases has."""
        loose = self._by_form(type)
        known = (self.exact.get(own) or loose.get(normalised(own, type)) for own in names)
        return next(filter(None, known), None) if loose else None

    def concept_of(self, name: str, type: str | None, *others: str) -> str:
        """The id of a name, or of the first of its ``others`` that the aliases know."""
        known = self.known_id(type, name, *others)
        return known or ":".join(filter(None, [type, normalised(name, type)]))

    def _by_form(self, type: str | None) -> dict[str, str | None]:
        """A form that the aliases of two ids share stands for neither."""
        if type not in self._loose:
            ids = self._loose[type] = {}
            for alias, id in self.exact.items():
                form = normalised(alias, type)
                ids[form] = id if ids.get(form, id) == id else None
        return self._loose[type]


def _long_forms(document: Document) -> dict[str, tuple[str, str | None]]:
    """By short form: the long one, and its type if that is a mention."""
    text, ending_at = document.text or "", dict[int, Span]()
    for span in sorted(document.entities, key=lambda span: -span.start):
        ending_at[document.char_span(span)[1]] = span
    found: dict[str, tuple[str, str | None]] = {}
    for short, start, end in definitions(text):
        long = ending_at.get(end)
        own = (document.span_text(long), long.label) if long else (text[start:end], None)
        found.setdefault(short, own)
        found.setdefault(short.removesuffix("s"), own)
    return found
