"""Our own JSON lines, which keep everything."""

from collections.abc import Iterable, Iterator
from copy import deepcopy

from syntaxre.formats.report import Report
from syntaxre.formats.writers import parts
from syntaxre.text.annotations import Fact, Json, Relation, Span
from syntaxre.text.document import Document
from syntaxre.text.raw.segmentation import locate_words

JSON = True


def texts(documents: Iterable[Document], report: Report) -> Iterator[str]:
    for document in documents:
        parts.note_scores(document, report)
        yield parts.json_line(to_dict(document))


def to_dict(document: Document) -> dict[str, Json]:
    """The JSON lines record of ``document``, from which `from_dict` makes an equal one."""

    def span(span: Span) -> dict[str, Json]:
        record = {
            "start": span.start,
            "end": span.end,
            "label": span.label,
            "score": parts.score(span),
            "concepts": [*span.concepts] or None,
        }
        if document.offsets is not None:
            record["start_char"], record["end_char"] = document.char_span(span)
        return parts.present(record)

    def relation(link: Relation | Fact) -> dict[str, Json]:
        claim = {"head": link.head, "tail": link.tail, "label": link.label}
        figures = {"score": parts.score(link), "status": link.status, "cue": link.cue}
        return parts.present(claim | figures)

    def fact(link: Fact) -> dict[str, Json]:
        further = {"evidence": [*link.evidence] or None, "symmetric": link.symmetric or None}
        return relation(link) | parts.present(further)

    record: dict[str, Json] = {"id": document.id, "text": document.text}
    for name in ("words", "heads", "deprels", "pos", "sentence_starts"):
        column = getattr(document, name)
        record[name] = None if column is None else [*column]
    for name in ("soft_heads", "enhanced"):
        if (rows := getattr(document, name)) is not None:
            record[name] = [[[*arc] for arc in arcs] for arcs in rows]
    offsets = document.offsets
    if offsets is not None and [*offsets] != locate_words(document.text or "", document.words):
        record["offsets"] = [[*pair] for pair in offsets]
    record["passage_starts"] = [*document.passage_starts] or None
    record["provisional"] = document.provisional or None
    record["entities"] = [*map(span, document.entities)]
    record["relations"] = [*map(relation, document.relations)]
    record["frames"] = [parts.frame(own, own.predicate, span) for own in document.frames]
    record["facts"] = [*map(fact, document.facts)] or None
    record["unplaced"] = [
        {
            "kind": own.kind,
            "label": own.label,
            "heads": [*map(span, own.heads)],
            "tails": [*map(span, own.tails)],
        }
        for own in document.unplaced
    ] or None
    record["meta"] = deepcopy(document.meta) or None
    return parts.present(record)
