"""spaCy's DocBin, with the relations and frames that our pipeline component leaves in it."""

import zlib
from collections.abc import Iterator, Sized
from itertools import accumulate
from typing import TYPE_CHECKING

from syntaxre.errors import InputError
from syntaxre.formats import values
from syntaxre.formats.files import File, check_unpacked
from syntaxre.formats.records import jsonl
from syntaxre.formats.report import Report
from syntaxre.formats.spacy_docs import from_spacy
from syntaxre.text.annotations import Json, Relation, Span
from syntaxre.text.document import Document
from syntaxre.text.validation import check_span

if TYPE_CHECKING:
    from spacy.tokens import Doc

BINARY = True
SUFFIXES = (".spacy",)
_READ = {"relations", "frames", "rel", "meta"}


def matches(file: File) -> bool:
    return file.magic.startswith(b"x\x9c")  # zlib's header


def read(file: File) -> Iterator[Document]:
    for number, doc in enumerate(_docs(file), 1):
        with file.report.guard(file.at(number)) as where:
            yield _document(doc, where, file.report)


def _docs(file: File) -> Iterator["Doc"]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    data = file.seekable().read()
    try:
        _check_size(data, file.name)
        yield from DocBin(store_user_data=True).from_bytes(data).get_docs(Vocab())
    except InputError:
        raise
    except Exception as error:  # spaCy passes on whatever zlib, msgpack and numpy raise
        raise InputError(
            f"this DocBin cannot be read ({error!s:.80}); save it again with DocBin.to_disk",
            file.name,
        ) from None


def _check_size(data: bytes, where: str) -> None:
    unpacker, size = zlib.decompressobj(), 0
    for start in range(0, len(data), 2**14):
        size += len(unpacker.decompress(data[start : start + 2**14]))
        check_unpacked(size, where)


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
    by_first = {
        before[ent.start]: index.get((before[ent.start], before[ent.end])) for ent in doc.ents
    }
    for (first, second), name in _scored_pairs(data.get("rel", {}), len(doc), where, report):
        head, tail = by_first.get(before[first]), by_first.get(before[second])
        if head is None or tail is None:
            report.note("a relation in doc._.rel starts at no entity, and was left out", where)
        else:
            relations.append(Relation(head, tail, name))
    for name in sorted(data.keys() - _READ):
        report.note(f"doc._.{name:.40} was left out", where)
    if doc.cats:
        report.note("doc.cats was left out", where)
    frames = [
        f.moved(lambda token: moved(Span(token, token + 1)).start, moved)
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


def _scored_pairs(
    scores: Json, size: int, where: str, report: Report
) -> Iterator[tuple[tuple[int, int], str]]:
    """The gold of spaCy's relation tutorial, which scores every label of every pair of entities."""
    try:
        for (head, tail), labels in scores.items():
            for name, score in labels.items():
                if score == 1 and 0 <= head < size and 0 <= tail < size:
                    yield (head, tail), name
                elif score >= 0.5:
                    report.note(
                        "a relation in doc._.rel is a prediction and not gold, and was left out",
                        where,
                    )
    except (AttributeError, TypeError, ValueError):
        report.note("doc._.rel does not map pairs of tokens to scores, and was left out", where)


def _extensions(user_data: Json) -> dict[str, Json]:
    """The values of ``doc._``, by name."""
    keys = (key for key in user_data if isinstance(key, tuple) and key[2:] == (None, None))
    return {key[1]: user_data[key] for key in keys if _is_set(user_data[key])}


def _is_set(value: object) -> bool:
    return len(value) > 0 if isinstance(value, Sized) else value is not None
