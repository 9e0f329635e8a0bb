"""spaCy's DocBin, with the relations and frames that our pipeline component leaves in it."""

from collections.abc import Iterator
from typing import Any

from syntaxre.errors import InputError
from syntaxre.formats import values
from syntaxre.formats.files import File
from syntaxre.formats.records import jsonl
from syntaxre.formats.report import Report
from syntaxre.text.annotations import Frame, Relation, Span
from syntaxre.text.document import Document
from syntaxre.text.trees import ancestors
from syntaxre.text.validation import check_heads, check_span


def matches(file: File) -> bool:
    return file.magic.startswith(b"x\x9c")  # zlib's header


def read(file: File) -> Iterator[Document]:
    for number, doc in enumerate(_docs(file), 1):
        with file.report.guard(file.at(number)) as where:
            yield _document(doc, where, file.report)


def _docs(file: File) -> Iterator[Any]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    try:
        yield from DocBin(store_user_data=True).from_bytes(file.stream.read()).get_docs(Vocab())
    except Exception as error:  # spaCy passes on whatever zlib, msgpack and numpy raise
        raise InputError(
            f"this is no readable DocBin ({error!s:.80}); save it again with DocBin.to_disk",
            file.name,
        ) from None


def _document(doc: Any, where: str, report: Report) -> Document:
    # White space is a token to spaCy, and no word to us.
    kept = [token for token in doc if not token.text.isspace()]
    before = [0]
    for token in doc:
        before.append(before[-1] + (not token.text.isspace()))

    def moved(span: Span) -> Span:
        check_span(span, len(doc), "tokens")
        return Span(before[span.start], before[span.end], span.label, span.score)

    entities = [moved(Span(ent.start, ent.end, ent.label_)) for ent in doc.ents]
    index = {(span.start, span.end): i for i, span in enumerate(entities)}

    def entity(item: values.Record, key: str) -> int:
        span = moved(jsonl.span(values.mapping(values.required(item, key), repr(key))))
        if index.setdefault((span.start, span.end), len(entities)) == len(entities):
            entities.append(span)
        return index[span.start, span.end]

    data = {
        key: doc.user_data.get(("._.", key, None, None)) or () for key in ("relations", "frames")
    }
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

    fields: dict[str, Any] = {}
    if kept and doc.has_annotation("DEP"):
        heads = [None if token.head.i == token.i else token.head.i for token in doc]
        check_heads(heads)
        above = (ancestors(heads, token.i)[1:] for token in kept)
        fields["heads"] = [
            next((before[i] for i in chain if before[i + 1] > before[i]), None) for chain in above
        ]
        fields["deprels"] = [{"ROOT": "root", "": "dep"}.get(t.dep_, t.dep_) for t in kept]
    if kept and doc.has_annotation("POS"):
        fields["pos"] = [token.pos_ or "X" for token in kept]
    if kept and doc.has_annotation("SENT_START"):
        fields["sentence_starts"] = sorted({before[s.start] for s in doc.sents} - {len(kept)})
    return Document(
        [token.text for token in kept],
        entities=entities,
        relations=relations,
        frames=frames,
        text=doc.text,
        source=where,
        **fields,
    )
