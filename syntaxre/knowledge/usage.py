"""What the names of one document stand for, by how it writes them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from hashlib import blake2b

from syntaxre.knowledge.abbreviations import definitions
from syntaxre.knowledge.names import normalised
from syntaxre.knowledge.short_names import full_names
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document
from syntaxre.text.pairs import sentence_index
from syntaxre.text.records import spelled

_NO_PERSON = {"in", "In", "the", "The"}  # before a name
_PRONOUN = re.compile(
    r"I|[Mm][ey]|[Yy]our?|[Hh](?:e|im|is|ers?)|[Ss]he|[Ii]ts?|[Ww]e|us|[Oo]ur|[Tt]he(?:y|m|irs?)"
    r"|[Tt]h(?:is|at|ese|ose)|[Ww]h(?:o|om|ose|ich)|[a-z]{2,4}sel(?:f|ves)"
)


class Usage:
    """A document's names.

    Attributes:
        defined: By type and abbreviation, the long form that the text gives.
        common: The ids of the names that it writes in lower case.
    """

    def __init__(self, document: Document) -> None:
        self.document = document = spelled(document)
        by_type: dict[str | None, dict[str, None]] = defaultdict(dict)
        self.common, things = set[str](), set[str]()
        for span in sorted(document.entities, key=lambda span: span.start):
            by_type[span.label][name := document.span_text(span)] = None
            if name.islower():
                self.common.add(name_id(span.label, name))
            if _NO_PERSON.intersection(document.words[max(span.start - 1, 0) : span.start + 1]):
                things.add(name)
        self.defined = dict(reversed([*self._definitions()]))
        self._full = {
            (type, short): full
            for type, names in by_type.items()
            for short, full in full_names(names, things)
        }

    def full_name(self, span: Span) -> str:
        name = self.document.span_text(span)
        name = self.defined.get((span.label, name.removesuffix("s")), name)
        return self._full.get((span.label, name), name)

    def id(self, span: Span) -> str:
        name = self.full_name(span)
        if self.is_pronoun(span):
            return f"{name_id(span.label, name)}#{self.digest:016x}-{span.start}"
        common = name_id(span.label, name, common=True)
        return common if common in self.common else name_id(span.label, name)

    def is_pronoun(self, span: Span) -> bool:
        """Within a sentence, He is helium."""
        name = self.document.span_text(span)
        return bool(_PRONOUN.fullmatch(name)) and (name != "He" or self.opens_sentence(span))

    def opens_sentence(self, span: Span) -> bool:
        """Whether a capital there may be due to the place, as it may after any punctuation."""
        sentence = self.document.sentences[sentence_index(self.document, span.start)]
        return span.start == sentence.start or not self.document.words[span.start - 1][0].isalnum()

    @cached_property
    def digest(self) -> int:
        """Equal for two copies of the document, however they are annotated or split into words."""
        content = self.document.id, "".join((self.document.text or "").split())
        return int.from_bytes(blake2b(ascii(content).encode(), digest_size=8).digest())

    def _definitions(self) -> Iterator[tuple[tuple[str | None, str], str]]:
        """An abbreviation stands for a long form only in mentions of the type of that."""
        document, text = self.document, self.document.text or ""
        by_length = sorted(document.entities, key=lambda span: -span.start)
        ending_at = {document.char_span(span)[1]: span for span in by_length}
        types = {span.label for span in document.entities}
        for short, start, end in definitions(text):
            mention, short = ending_at.get(end), short.removesuffix("s")
            if mention and document.char_span(mention)[0] <= start:
                yield (mention.label, short), document.span_text(mention)
            elif "," not in text[start:end]:  # "Addis Ababa, Ethiopia (AP)"
                for type in [mention.label] if mention else types:
                    yield (type, short), text[start:end]


def name_id(type: str | None, name: str, *, common: bool = False) -> str:
    return ":".join(filter(None, [type, normalised(name, common=common)]))
