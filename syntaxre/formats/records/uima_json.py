"""UIMA CAS JSON, as INCEpTION exports it."""

from collections.abc import Iterator

from syntaxre.formats import uima
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, items, mapping, required
from syntaxre.text.document import Document

KEYS = {"%header", "%types", "%feature_structures", "%views"}


def matches(record: Record) -> bool:
    return "%feature_structures" in record


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    listed = required(record, "%feature_structures")
    by_id = listed if isinstance(listed, dict) else dict(enumerate(items(listed, "the structures")))
    structures = []
    for id, value in by_id.items():
        item = mapping(value, "a feature structure")
        features = {
            key.lstrip("@"): str(value) if key.startswith("@") else value
            for key, value in item.items()
            if not key.startswith("%")
        }
        if isinstance(elements := item.get("%elements"), list):
            features["elements"] = " ".join(map(str, elements))
        layer = str(required(item, "%type"))
        structures.append(uima.Structure(str(item.get("%id", id)), layer, features, None))
    yield uima.document(structures, report, where, None)
