"""DocRED and Re-DocRED: clusters of mentions, and relations between the clusters."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate

from syntaxre.errors import InputError
from syntaxre.formats import standoff, values
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, integer, items, label, required
from syntaxre.text.annotations import Fact, Relation, Span
from syntaxre.text.document import Document

KEYS = {"title", "sents", "vertexset", "labels"}


def matches(record: Record) -> bool:
    return "vertexset" in record


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    sentences = [values.tokens(words) for words in items(required(record, "sents"), "'sents'")]
    words = [word for sentence in sentences for word in sentence]
    edges = [*accumulate(map(len, sentences), initial=0)]
    entities: list[Span] = []
    clusters: list[tuple[int, int]] = []
    first: dict[Span, int] = {}  # a mention may be listed twice
    for cluster, mentions in enumerate(items(required(record, "vertexset"), "'vertexSet'")):
        for item in (values.mapping(item, "a mention") for item in items(mentions, "a cluster")):
            sentence = integer(required(item, "sent_id"), "'sent_id'")
            start, end = (integer(n, "'pos'") for n in items(required(item, "pos"), "'pos'", 2)[:2])
            if not (
                0 <= sentence < len(sentences) and 0 <= start < end <= len(sentences[sentence])
            ):
                raise InputError(
                    f"the mention {start}-{end} does not fit sentence {sentence}; count tokens "
                    "within the sentence, from 0, with the end exclusive"
                )
            span = Span(edges[sentence] + start, edges[sentence] + end, label(item.get("type")))
            values.check_quote(words, span, item.get("name"), where, report)
            clusters.append((cluster, first.setdefault(span, len(entities))))
            entities.append(span)
    names = _names((cluster, words[entities[i].start : entities[i].end]) for cluster, i in clusters)
    members = [(names[cluster], number) for cluster, number in clusters]
    facts = [_fact(item, names, sentences) for item in values.objects(record, "labels")]
    links = [*standoff.between_mentions(facts, members)]
    spans: dict[Hashable, Span] = dict(enumerate(entities))
    yield Document(
        words,
        entities=standoff.with_concepts(entities, members),
        facts=facts,
        relations=[
            Relation(integer(k.head, "'h'"), integer(k.tail, "'t'"), k.label)
            for k in links
            if isinstance(k, standoff.Link)
        ],
        unplaced=[link.among(spans) for link in links if isinstance(link, standoff.Vague)],
        id=values.identifier(record, "title"),
        sentence_starts=sorted({*edges} - {edges[-1]}),
        source=where,
    )


def _names(mentions: Iterable[tuple[int, Sequence[str]]]) -> dict[int, str]:
    """Each cluster's id: its longest mention, which unlike its number holds across documents."""
    longest: dict[int, str] = {}
    for cluster, words in mentions:
        longest[cluster] = max(longest.get(cluster, ""), " ".join(map(str, words)), key=len)
    first: dict[str, int] = {}
    return {k: v if first.setdefault(v, k) == k else f"{v} #{k}" for k, v in longest.items()}


def _fact(item: Record, names: dict[int, str], sentences: Sequence[Sequence[str]]) -> Fact:
    """From the keys of the release, or of its copy on the Hugging Face Hub."""
    head, tail, name = ("head", "tail", "relation_id") if "head" in item else ("h", "t", "r")
    ends = values.bounds(item, head, tail)
    listed = [integer(n, "the evidence") for n in items(item.get("evidence", ()), "the evidence")]
    if not ({*ends} <= names.keys() and all(0 <= n < len(sentences) for n in listed)):
        raise InputError(
            f"the label {item!r:.80} names a cluster or a sentence that is not there; both count "
            "from 0"
        )
    evidence = [sum(map(bool, sentences[:n])) for n in listed]  # a document has no empty sentence
    return Fact(names[ends[0]], names[ends[1]], str(label(required(item, name))), None, evidence)
