"""The scores of a model that gets nothing but the text, and of one without its own metric."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import cast

from syntaxre.parsing.raw_text import as_raw, is_raw, with_gold
from syntaxre.processing.base import Processor
from syntaxre.processing.fields import field_named
from syntaxre.scoring.facts import FactTally
from syntaxre.scoring.tally import Item, Report, Tally
from syntaxre.text.annotations import Span
from syntaxre.text.concepts import claim_of
from syntaxre.text.document import Document


class FieldTally(Tally):
    """Micro-F1 over the items of a ``field``."""

    def __init__(self, processor: Processor, field: str) -> None:
        super().__init__(label for label in processor.labels if label != processor.negative)
        self.field, self.negative, self.symmetric = field, processor.negative, processor.symmetric

    def _row(self, document: Document) -> list[Item]:
        items = field_named(self.field).counted(document, self.negative, self.symmetric)
        return [(label, place) for place, label in items.elements()]


class EndToEnd:
    """For a model whose entities come from another model."""

    def __init__(self, tally: Tally) -> None:
        self.tally, self.field = tally, field_named(tally.field)

    def add(self, gold: Document, found: Document) -> None:
        self.tally.compare([found], [gold])

    def report(self) -> Report:
        return self.tally.report()

    def merged(self, gold: Iterable[Document]) -> Iterable[Document]:
        """The gold, with all that belongs to one text in one document."""
        return gold

    def bare(self, gold: Document) -> Document:
        """What the model is given."""
        return as_raw(gold, ["entities"], fine=False).replace(entities=(), relations=(), facts=())

    def compared(self, gold: Document, found: Document) -> tuple[Document, Document]:
        """The two in the same terms."""
        return with_gold(found, gold, ["entities"]) if is_raw(gold) else gold, found


class FactsEndToEnd(EndToEnd):
    """A concept that the grouping has made stands for the gold one that most of its mentions have.

    If two stand for the same, a fact that both have is right once, and once a false alarm.
    """

    tally: FactTally

    def compared(self, gold: Document, found: Document) -> tuple[Document, Document]:
        def extent(document: Document, span: Span) -> range:
            return range(*document.char_span(span) if is_raw(gold) else (span.start, span.end))

        at: dict[int, list[str]] = {}
        for span in gold.entities:
            for place in extent(gold, span):
                at.setdefault(place, []).extend(span.concepts)
        votes: dict[str, Counter[str]] = {}
        for span in found.entities:
            covered = dict.fromkeys(id for place in extent(found, span) for id in at.get(place, ()))
            for concept in span.concepts:
                votes.setdefault(concept, Counter()).update([*covered])
        known = {id for span in gold.entities for id in span.concepts}
        ids = {k: own.most_common(1)[0][0] for k, own in votes.items() if own and k not in known}
        facts, said = [], set()
        for fact in sorted(found.facts, key=lambda fact: -(fact.score or 0)):
            own = replace(
                fact, head=ids.get(fact.head, fact.head), tail=ids.get(fact.tail, fact.tail)
            )
            claim = claim_of(own, self.tally.symmetric)
            facts.append(replace(fact, head=f"{fact.head} (again)") if claim in said else own)
            said.add(claim)
        spans = [
            replace(s, concepts=[*{*s.concepts, *map(ids.get, s.concepts, s.concepts)}])
            for s in found.entities
        ]
        return gold, found.replace(entities=spans, facts=facts)

    def report(self) -> Report:
        """Gold sentences cannot tell how far apart two concepts are that gold lacks."""
        return {k: v for k, v in super().report().items() if k not in ("within_f1", "across_f1")}


class RolesEndToEnd(EndToEnd):
    """The arguments of a predicate that was not found are missed."""

    def __init__(self, tally: Tally) -> None:
        super().__init__(tally)
        self.predicates, self.senses = Tally(), Counter[bool]()

    def merged(self, gold: Iterable[Document]) -> Iterable[Document]:
        """A corpus may repeat a sentence for each of its predicates."""
        documents: list[Document] = []
        latest: dict[Sequence[str], int] = {}
        for row in gold:
            number = latest.get(row.words) if row.frames else None
            earlier = () if number is None else documents[number].frames
            if earlier and {f.predicate for f in earlier}.isdisjoint(
                f.predicate for f in row.frames
            ):
                documents[cast(int, number)] = row.replace(frames=[*earlier, *row.frames])
            else:
                latest[row.words] = len(documents)
                documents.append(row)
        return documents

    def bare(self, gold: Document) -> Document:
        return as_raw(gold, ["frames"], fine=False).replace(frames=())

    def compared(self, gold: Document, found: Document) -> tuple[Document, Document]:
        if not is_raw(gold):
            return gold, found
        return with_gold(found.replace(frames=()), gold, ["frames"]), found

    def add(self, gold: Document, found: Document) -> None:
        super().add(gold, found)
        self.predicates.count(*([("", f.predicate) for f in d.frames] for d in (found, gold)))
        senses = {frame.predicate: frame.sense for frame in found.frames}
        for frame in gold.frames:
            if (sense := senses.pop(frame.predicate, None)) and frame.sense:
                self.senses[sense == frame.sense] += 1

    def report(self) -> Report:
        report = super().report() | {"predicate_f1": self.predicates.report()["f1"]}
        if total := self.senses.total():
            report["sense_accuracy"] = 100 * self.senses[True] / total
        return report
