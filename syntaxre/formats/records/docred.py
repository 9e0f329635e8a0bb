"""DocRED and Re-DocRED: clusters of mentions, and relations between the clusters."""

from collections.abc import Hashable, Iterator
from itertools import accumulate

from syntaxre.errors import InputError
from syntaxre.formats import standoff, values
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, integer, items, label, required
from syntaxre.text.annotations import Relation, Span
from syntaxre.text.document import Document

KEYS = {"title", "sents", "vertexset", "labels"}


def matches(record: Record) -> bool:
    return "vertexset" in record


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    sentences = [values.tokens(words) for words in items(required(record, "sents"), "'sents'")]
    words = [word for sentence in sentences for word in sentence]
    edges = [*accumulate(map(len, sentences), initial=0)]
    entities: list[Span] = []
    members = []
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
            members.append((cluster, first.setdefault(span, len(entities))))
            entities.append(span)
    listed = map(_link, values.objects(record, "labels"))
    links = [*standoff.between_mentions(listed, members, report, where)]
    spans: dict[Hashable, Span] = dict(enumerate(entities))
    yield Document(
        words,
        entities=entities,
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


def _link(item: Record) -> standoff.Link:
    """From the keys of the release, or of its copy on the Hugging Face Hub."""
    head, tail, name = ("head", "tail", "relation_id") if "head" in item else ("h", "t", "r")
    return standoff.Link(*values.bounds(item, head, tail), label(required(item, name)))
