"""BioC's XML, which holds what its JSON does."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from syntaxre.formats.files import File
from syntaxre.formats.records import bioc_json
from syntaxre.formats.xml_elements import elements, opens_with
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_LISTS = ("passage", "sentence", "annotation", "location", "relation", "node")


def matches(file: File) -> bool:
    return opens_with(file, r"<collection[\s>]")


def read(file: File) -> Iterator[Document]:
    for element in elements(file, "document"):
        with file.report.guard(file.at(element.sourceline)) as where:
            yield from bioc_json.read(_record(element), where, file.report)


def _record(element: Element) -> dict[str, Json]:
    record: dict[str, Json] = {**element.attrib, "infons": {}}
    for child in element:
        if child.tag in _LISTS:
            record.setdefault(f"{child.tag}s", []).append(_record(child))
        elif child.tag == "infon":
            record["infons"][child.get("key")] = (child.text or "").strip()
        else:
            text = "".join(child.itertext())
            record[child.tag] = text if child.tag == "text" else text.strip()
    return record
