"""Marking the relations and facts that a text denies or hedges."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

from syntaxre.errors import InputWarning
from syntaxre.knowledge.cues import Cues, CueTable
from syntaxre.knowledge.reach import NAME, TWICE_NEGATED, Sentence
from syntaxre.text.annotations import HEDGED, NEGATED, Fact, Relation, Span
from syntaxre.text.concepts import concepts_in, is_no_relation, mentions_by_sentence
from syntaxre.text.document import Document
from syntaxre.text.records import spelled

Link = TypeVar("Link", Relation, Fact)
_ENGLISH = re.compile(r"(?i)\b(?:the|of|by|and|with|that|from|which|not|were)\b")
_TELLING_LETTERS = 4
_LEAD = 20  # in log-odds, of another language over English; names alone give less


class StatusMarker:
    """Gives a ``status`` and a ``cue`` to the relations and facts that a text does not assert.

    It is a step from documents to documents, for predictions and gold alike. A given status stays.

    Args:
        cues: Your own table of cues, as a TOML file or a dict. With the default one, text that
            is not English is left unmarked, with a warning.

    Examples:
        >>> denial = Document.from_marked("<e1>Mia</e1> never ran <e2>Zorbo</e2>.", "leads")
        >>> [marked] = StatusMarker()([denial])
        >>> marked.relations[0].status, marked.relations[0].cue
        ('negated', 'never')
    """

    def __init__(self, cues: CueTable | None = None) -> None:
        self.cues, self._has_warned = Cues(cues), False

    def __call__(self, documents: Iterable[Document]) -> Iterator[Document]:
        """The documents as they come, with nothing changed but those two fields."""
        for document in documents:
            yield self._marked(document) if document.relations or document.facts else document

    def _marked(self, document: Document) -> Document:
        text = masked(located := spelled(document))
        if self.cues.is_english and not _is_english(text[:2000].replace(NAME, "")):
            if not self._has_warned:
                problem = "text that is not English gets no status; give cues for its language"
                warnings.warn(f"{problem}. The first: {document.where}", InputWarning, stacklevel=3)
            self._has_warned = True
            return document

        @cache
        def sentence(number: int) -> Sentence:
            start, end = located.char_span(located.sentences[number])
            return Sentence(text, start, end, self.cues)

        def marked(link: Link, heads: Sequence[Span], tails: Sequence[Span]) -> Link:
            if link.status or is_no_relation(link.label or ""):
                return link
            meant, verdicts = self.cues.kinds_in(link.label or ""), []
            for number, pair in mentions_by_sentence(located, heads, tails).items():
                found = sentence(number).verdicts(*(located.char_span(span)[0] for span in pair))
                # A label such as ruled_out accounts for one denial itself.
                if not (verdict := next((v for v in found if v.kind not in meant), None)):
                    return link  # one plain statement asserts a fact
                denies = verdict.kind == (TWICE_NEGATED if NEGATED in meant else NEGATED)
                verdicts.append(
                    replace(link, status=NEGATED if denies else HEDGED, cue=verdict.cue)
                )
            return min(verdicts, key=lambda link: link.status != NEGATED, default=link)

        spans, concepts = document.entities, concepts_in(document) if document.facts else {}
        mentions = defaultdict(list, {id: concept.mentions for id, concept in concepts.items()})
        return document.replace(
            relations=[marked(r, [spans[r.head]], [spans[r.tail]]) for r in document.relations],
            facts=[marked(f, mentions[f.head], mentions[f.tail]) for f in document.facts],
        )


def masked(document: Document) -> str:
    """The text with `NAME` for each character of an entity."""
    characters = [*(document.text or "").replace(NAME, " ")]
    for start, end in map(document.char_span, document.entities):
        characters[start:end] = NAME * (end - start)
    return "".join(characters)


def _is_english(text: str) -> bool:
    is_plain = 20 * len(_ENGLISH.findall(text)) > len(text.split())
    if is_plain or sum(map(str.isalpha, text)) < _TELLING_LETTERS:  # the identifier is slow to load
        return True
    import py3langid

    scores = dict(py3langid.rank(text.encode(errors="replace")))
    return bool(max(scores.values()) < scores["en"] + _LEAD)
