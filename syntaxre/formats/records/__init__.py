"""Formats whose unit is a JSON object or a dict.

Each module has the ``KEYS`` that it knows, ``matches(record)``, and ``read(record, where,
report)``, which yields documents.
"""

from collections.abc import Iterator, Mapping
from types import ModuleType

from syntaxre.errors import InputError
from syntaxre.formats.records import (
    crossre,
    dygie,
    fewrel,
    jsonl,
    opennre,
    rows,
    sachan,
    spert,
    tacred,
)
from syntaxre.formats.report import Report
from syntaxre.formats.values import mapping, meta
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

# The first that matches a record reads it.
RECORDS: dict[str, ModuleType] = {
    "jsonl": jsonl,
    "tacred": tacred,
    "sachan": sachan,
    "dygie": dygie,
    "crossre": crossre,
    "fewrel": fewrel,
    "opennre": opennre,
    "spert": spert,
    "rows": rows,
}


def from_dict(record: Mapping[str, Json]) -> Document:
    """The document of one record, in JSON lines or any other of the JSON formats."""
    report = Report()
    documents = [*read(record, None, None, report)]
    report.warn()
    if len(documents) != 1:
        raise InputError(f"the record holds {len(documents)} documents; pass [record] to read")
    return documents[0]


def detect(value: Json) -> str:
    if fewrel.is_grouped(value):
        return "fewrel"
    return _format_of(mapping(value, "a record"))


def read(value: Json, format: str | None, where: str | None, report: Report) -> Iterator[Document]:
    if format in (None, "fewrel") and fewrel.is_grouped(value):
        yield from fewrel.read_grouped(value, where, report)
        return
    record = mapping(value, "a record")
    own = meta(record.pop("meta"), where, report) if "meta" in record else None
    module = RECORDS[format or _format_of(record)]
    for document in module.read(record, where, report):
        yield document.replace(meta={**document.meta, **own}) if own else document
    if unknown := [key for key in record if key not in module.KEYS and record[key] not in ("", [])]:
        report.note_keys(unknown, where)


def unwrapped(value: Json) -> list[Json]:
    """The records of an array or of ``{"data": [...]}``; any other value is itself one record."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return value
    if isinstance(value, dict) and not fewrel.is_grouped(value):
        inner = [item for item in value.values() if isinstance(item, list) and item]
        if len(inner) == 1 and isinstance(inner[0][0], dict) and not _matching(mapping(value, "")):
            return inner[0]
    return [value]


def with_names(value: Json, feature: object) -> Json:
    """``value`` with the class numbers of a Hugging Face feature replaced by their names."""
    if feature is None:
        return value
    if isinstance(feature, list):
        feature = feature[0]
    feature = getattr(feature, "feature", feature)
    if isinstance(value, list):
        return [with_names(item, feature) for item in value]
    if isinstance(value, Mapping) and isinstance(feature, Mapping):
        return {key: with_names(item, feature.get(key)) for key, item in value.items()}
    names = getattr(feature, "names", ())
    if names and type(value) is int and value < len(names):
        return names[value] if value >= 0 else None  # hidden test labels are -1
    return value


def _matching(record: Mapping[str, Json]) -> str | None:
    return next((name for name, module in RECORDS.items() if module.matches(record)), None)


def _format_of(record: Mapping[str, Json]) -> str:
    if format := _matching(record):
        return format
    raise InputError(
        f'no known format has the keys {[*record]!r:.120}; give each record "words" or "text"'
    )
