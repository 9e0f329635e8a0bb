"""spaCy's DocBin, with the relations and frames that our pipeline component leaves in it."""

from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING

from syntaxre.errors import InputError
from syntaxre.formats import values
from syntaxre.formats.files import File
from syntaxre.formats.records import jsonl
from syntaxre.formats.report import Report
from syntaxre.formats.spacy_docs import from_spacy
from syntaxre.text.annotations import Frame, Json, Relation, Span
from syntaxre.text.document import Document
from syntaxre.text.validation import check_span

if TYPE_CHECKING:
    from spacy.tokens import Doc


def matches(file: File) -> bool:
    return file.magic.startswith(b"x\x9c")  # zlib's header


def read(file: File) -> Iterator[Document]:
    for number, doc in enumerate(_docs(file), 1):
        with file.report.guard(file.at(number)) as where:
            yield _document(doc, where, file.report)


def _docs(file: File) -> Iterator["Doc"]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        yield from DocBin(store_user_data=True).from_bytes(file.stream.read()).get_docs(Vocab())
    except Exception as error:  # spaCy passes on whatever zlib, msgpack and numpy raise
        raise InputError(
            f"this is no readable DocBin ({error!s:.80}); save it again with DocBin.to_disk",
            file.name,
        ) from None


def _document(doc: "Doc", where: str, report: Report) -> Document:
    document = from_spacy(doc)
    before = [
        *accumulate((not token.text.isspace() for token in doc), initial=0)
    ]  # words, by token

    def moved(span: Span) -> Span:
        check_span(span, len(doc), "tokens")
        return Span(before[span.start], before[span.end], span.label, span.score)

    entities = [*document.entities]
    if len(entities) < len(doc.ents):
        report.note("an entity of only white space was left out", where)
    index = {(span.start, span.end): i for i, span in enumerate(entities)}

    def entity(item: values.Record, key: str) -> int:
        span = moved(jsonl.span(values.mapping(values.required(item, key), repr(key))))
        if index.setdefault((span.start, span.end), len(entities)) == len(entities):
            entities.append(span)
        return index[span.start, span.end]

    data = _extensions(doc.user_data)
    relations = [
        Relation(entity(item, "head"), entity(item, "tail"), item.get("label"), item.get("score"))
        for item in values.objects(data, "relations")
    ]
    frames = [
        Frame(moved(Span(f.predicate, f.predicate + 1)).start, [*map(moved, f.arguments)])
        for f in jsonl.read_frames(data, where, report)
    ]
    if any(doc.spans.values()):
        report.note("span groups were left out; only doc.ents are entities", where)
    return document.replace(
        deprels=document.deprels and values.arc_labels(document.deprels),
        entities=entities,
        relations=relations,
        frames=frames,
        source=where,
        meta=values.meta(data.get("meta", {}), where, report),
    )


def _extensions(user_data: Json) -> dict[str, Json]:
    """The values of ``doc._``, by name."""
    keys = (key for key in user_data if isinstance(key, tuple) and key[2:] == (None, None))
    return {key[1]: user_data[key] for key in keys if user_data[key]}
