"""Giving mentions their concepts."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from syntaxre.errors import InputError
from syntaxre.formats.aliases import read_aliases
from syntaxre.knowledge.names import normalised
from syntaxre.knowledge.usage import Usage
from syntaxre.text.annotations import Span
from syntaxre.text.concepts import is_no_relation, related_mentions
from syntaxre.text.document import Document

Aliases = Mapping[str, str] | str | os.PathLike[str] | Callable[[Document, Span], str | None]


class Grouping:
    """Gives a concept to each mention that has none, so that the mentions of one thing share it.

    A mention that the ``aliases`` do not know gets an id such as ``Disease:seizure``: its type, and
    the form that the spellings of its name share. An abbreviation or a surname stands for the full
    name in its document. In doubt, mentions stay apart.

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
        self._by_form: dict[str, list[str]] = defaultdict(list)
        for alias in self.exact:
            self._by_form[normalised(alias, common=True)].append(alias)

    def __call__(self, document: Document) -> Document:
        """The document, with a concept for every entity."""
        if all(span.concepts for span in document.entities):
            return document
        return with_ids(document, self.ids(Usage(document)))

    def as_facts(self, document: Document, negative: str | None = None) -> Document:
        """A labelled document with concepts, and with its relations among its facts.

        Gold that has ids leaves other mentions without on purpose, unless it relates them.
        """
        related = (document.entities[i] for r in document.relations for i in (r.head, r.tail))
        if not (any(s.concepts for s in document.entities) and all(s.concepts for s in related)):
            document = self(document)
        new = {
            replace(fact, score=None, evidence=()): None
            for fact, *_ in related_mentions(document)
            if fact.label != negative and not is_no_relation(fact.label)
        }
        return document.replace(facts=[*document.facts, *new]) if new else document

    def ids(self, usage: Usage) -> list[str]:
        """For each entity of a document, by its name alone."""
        return [self.known_id(usage, span) or usage.id(span) for span in usage.document.entities]

    def known_id(self, usage: Usage, span: Span) -> str | None:
        """The id that the aliases have for a mention."""
        if known := self.function and self.function(usage.document, span):
            return str(known)
        name = usage.full_name(span)
        if name in self.exact or not self.exact:
            return self.exact.get(name)
        ids = {
            self.exact[alias]
            for alias in self._by_form.get(normalised(name, common=True), ())
            if name.islower() or alias.islower() or normalised(alias) == normalised(name)
        }
        return ids.pop() if len(ids) == 1 else None


def with_ids(document: Document, ids: Sequence[str]) -> Document:
    """Entities without a concept get their id, or the concept that was given to their namesakes."""
    given: dict[str, set[Sequence[str]]] = defaultdict(set)
    for span, id in zip(document.entities, ids, strict=True):
        given[id] |= {span.concepts} - {()}
    shared = {id: found.pop() for id, found in given.items() if len(found) == 1}
    entities = [
        span if span.concepts else replace(span, concepts=shared.get(id, [id]))
        for span, id in zip(document.entities, ids, strict=True)
    ]
    return document.replace(entities=entities)
