"""TACRED, TACREV and Re-TACRED: inclusive ends, and heads that count from 1."""

from collections.abc import Iterator

from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, identifier, inclusive, label, required, sentence, tree
from syntaxre.text.annotations import Relation
from syntaxre.text.document import Document

KEYS = {
    *("id", "docid", "relation", "token", "tokens"),
    *(f"{role}_{part}" for role in ("subj", "obj") for part in ("start", "end", "type")),
    *(f"stanford_{part}" for part in ("pos", "ner", "head", "deprel")),
}


def matches(record: Record) -> bool:
    return "subj_start" in record or "obj_start" in record


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    entities = [
        inclusive(
            required(record, f"{role}_start"),
            required(record, f"{role}_end"),
            record.get(f"{role}_type"),
        )
        for role in ("subj", "obj")
    ]
    if isinstance(tags := record.get("stanford_ner"), list) and any(tag != "O" for tag in tags):
        report.note("the tags under 'stanford_ner' were left out; only the pair is read", where)
    yield sentence(
        record.get("tokens") or required(record, "token"),
        **tree(record.get("stanford_head"), record.get("stanford_deprel")),
        entities=entities,
        relations=[Relation(0, 1, label(record.get("relation")))],
        id=identifier(record, "id"),
        source=where,
    )
