"""A document from mentions that point into a text, and links that point at the mentions."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from syntaxre.errors import InputError
from syntaxre.formats.counting import Counting, Mention, counting_of
from syntaxre.formats.report import Report
from syntaxre.text.annotations import Fact, Relation, Span, Unplaced
from syntaxre.text.document import Document
from syntaxre.text.raw.segmentation import visible

UNLABELLED = "Unlabelled"  # written for tools that need a label, and read as none
BRAT_LABELS = "syntaxre.conf"  # in a collection that we wrote, the labels that its types stand for
ANNOTATED_AGAIN = "a text was annotated more than once, and each version is a document; merge them"


class Link(NamedTuple):
    """A relation between two ids."""

    head: Hashable
    tail: Hashable
    label: str | None
    where: str | None = None
    score: float | None = None


class Vague(NamedTuple):
    """A relation whose head and tail are each one of several ids, or of none."""

    label: str | None
    heads: Collection[Hashable]
    tails: Collection[Hashable]

    def among(self, spans: Mapping[Hashable, Span]) -> Unplaced:
        heads, tails = (
            [spans[id] for id in ids if id in spans] for ids in (self.heads, self.tails)
        )
        return Unplaced("relations", self.label, heads, tails)


def document(
    text: str,
    mentions: Sequence[Mention],
    links: Iterable[Link | Vague],
    report: Report,
    where: str | None,
    *,
    id: str | None = None,
    utf16: bool = False,
    counting: Counting | None = None,
    sentence_starts: Iterable[int] | None = None,
    passage_starts: Iterable[int] = (),
    unplaced: Iterable[Unplaced] = (),
    members: Iterable[tuple[str, Hashable]] = (),
    facts: Iterable[Fact] = (),
) -> Document:
    """The annotated text. A bad mention is a fault of its own, and takes its links with it.

    Without a ``counting``, the one that fits best is taken. ``members`` pairs each concept with
    the id of a mention of it.
    """
    place = f"{where} (document {id!r:.80})" if where and id else where
    counting = counting or counting_of(text, mentions, report, place, utf16)
    entities: list[Span] = []
    index: dict[Hashable, int] = {}
    given: dict[Hashable, Mention] = {}
    for mention in mentions:
        with report.guard(at := mention.where or place):
            # One span may come once for each of its labels.
            if given.setdefault(mention.id, mention).fragments != mention.fragments:
                raise InputError(f"the id {mention.id!r:.40} is used twice; give each span its own")
            if span := _span(mention.counted(counting), text, report, at):
                index.setdefault(mention.id, len(entities))
                entities.append(span)
    relations, unplaced = [], [*unplaced]
    spans = {id: entities[number] for id, number in index.items()}
    for link in links:
        if isinstance(link, Vague):
            unplaced.append(link.among(spans))
            continue
        with report.guard(at := link.where or place):
            if missing := [end for end in (link.head, link.tail) if end not in given]:
                raise InputError(
                    f"a relation points at {missing[0]!r:.40}, which is not an entity of this "
                    "document; add the "
                    "entity, or remove the relation"
                )
            if link.head in index and link.tail in index:
                label = _label(link.label)
                relations.append(Relation(index[link.head], index[link.tail], label, link.score))
            else:
                report.note("a relation was left out with its entity", at)
                unplaced.append(Unplaced("relations", _label(link.label)))
    return Document.from_text(
        text,
        with_concepts(entities, ((k, index[own]) for k, own in members if own in index)),
        relations,
        facts=facts,
        sentence_starts=sentence_starts,
        passage_starts=[start for start in passage_starts if 0 < start < len(text)],
        unplaced=unplaced,
        id=id,
        source=where,
    )


def with_concepts(entities: Sequence[Span], members: Iterable[tuple[str, int]]) -> list[Span]:
    """The entities, given pairs of a concept and the number of an entity that mentions it."""
    concepts: Mapping[int, dict[str, None]] = defaultdict(dict)
    for concept, number in members:
        concepts[number][concept] = None
    return [
        replace(s, concepts=[*concepts[i]]) if i in concepts else s for i, s in enumerate(entities)
    ]


def between_mentions(
    facts: Iterable[Fact], members: Iterable[tuple[str, Hashable]]
) -> Iterator[Link | Vague]:
    """Facts as the tasks on mentions see them: a link, where each side has just one mention."""
    mentions: Mapping[str, dict[Hashable, None]] = defaultdict(dict)
    for concept, mention in members:
        mentions[concept][mention] = None
    for fact in facts:
        heads, tails = mentions[fact.head], mentions[fact.tail]
        if len(heads) == len(tails) == 1:
            yield Link(next(iter(heads)), next(iter(tails)), fact.label)
        else:
            yield Vague(fact.label, heads, tails)


def note_unmentioned(
    facts: Iterable[Fact],
    members: Iterable[tuple[str, Hashable]],
    report: Report,
    where: str | None,
) -> None:
    known = {concept for concept, _ in members}
    for fact in facts:
        if not {fact.head, fact.tail} <= known:
            report.note("a fact will count as missed, as one of its concepts has no mention", where)


def _span(mention: Mention, text: str, report: Report, where: str | None) -> Span | None:
    start, end = mention.bounds
    if not mention.is_inside(text):
        raise InputError(
            f"the span {start}-{end} does not fit the {len(text)} characters; mend the offsets, "
            "or restore the text that was annotated"
        )
    if not mention.fits(text):
        raise InputError(
            f"the characters {start}-{end} are {text[start:end]!r:.60}, not "
            f"{mention.quoted!r:.60}; mend the offsets, or restore the text that was annotated"
        )
    if not visible(text[start:end]).strip():
        report.note("an entity of only white space was left out", where)
        return None
    if not mention.quoted and not mention.is_whole_words(text):
        report.note("a span cuts a word; check its offsets against the text", where)
    if len("".join(mention.covered(text).split())) < len("".join(text[start:end].split())):
        report.note("a discontinuous span was widened to cover its gaps", where)
    return Span(start, end, _label(mention.label), mention.score)


def _label(name: str | None) -> str | None:
    return None if name == UNLABELLED else name
