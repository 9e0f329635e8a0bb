"""Which of the ids that single documents gave are one thing, as only a whole corpus can tell."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from syntaxre.knowledge.usage import Usage, name_id
from syntaxre.text.annotations import Span


class Identities:
    """Notes how documents write their names. What it joins does not depend on their order.

    A bare abbreviation joins its long form, if the corpus defines it in one way only. A name that
    has its capital only at the start of sentences joins the same word in lower case.
    """

    def __init__(self) -> None:
        self._long_forms: dict[str, set[str]] = defaultdict(set)
        self._openers: dict[str, str] = {}
        self._proper, self._common = set[str](), set[str]()
        self._names: dict[str, str] = {}

    def note(self, usage: Usage, ids: Sequence[str]) -> None:
        """Take in a document, with the id of each of its entities."""
        self._common |= usage.common
        for span, id in zip(usage.document.entities, ids, strict=True):
            name = usage.document.span_text(span)
            bare, common = name_id(span.label, name), name_id(span.label, name, common=True)
            if (span.label, name.removesuffix("s")) in usage.defined:
                self._long_forms[bare].add(id)
            elif bare != common and usage.opens_sentence(span):
                self._openers[bare] = common
            elif bare != common:
                self._proper.add(bare)

    def named(self, usage: Usage, span: Span, suffix: str) -> str:
        """The id for a concept that was given as a mention's name, which its node is to keep."""
        id = usage.id(span) + suffix
        if not usage.is_pronoun(span):
            self._names.setdefault(id, usage.full_name(span) + suffix)
        return id

    def of(self, ids: Iterable[str]) -> dict[str, str]:
        """The id of each one's node. Things that share a name keep their types in their ids."""
        joined = {id: self._joined(id) for id in ids}
        names = {id: self._names[id] for id in joined.values() if id in self._names}
        bearers = Counter(names.values())
        return {
            old: names[id] if bearers[names.get(id, "")] == 1 else id for old, id in joined.items()
        }

    def _joined(self, id: str) -> str:
        if len(long_forms := self._long_forms.get(id, set())) == 1:
            [id] = long_forms
        is_common = self._openers.get(id) in self._common and id not in self._proper
        return self._openers[id] if is_common else id
