"""The DDI corpus: sentences with entities at inclusive offsets, and pairs that interact or not."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from syntaxre.errors import InputError
from syntaxre.formats import standoff
from syntaxre.formats.counting import Mention, counting_of
from syntaxre.formats.files import File
from syntaxre.formats.values import label, mapping, required
from syntaxre.formats.xml_elements import elements, opens_with
from syntaxre.text.document import Document

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_RANGE = re.compile(r"\s*(\d{1,9})-(\d{1,9})\s*")


def matches(file: File) -> bool:
    return opens_with(file, r"<sentence\s[^<>]*\btext\s*=")


def read(file: File) -> Iterator[Document]:
    for element in elements(file, "document"):
        with file.report.guard(file.at(element.sourceline)) as where:
            yield _document(element, file, where)


def _document(element: Element, file: File, where: str) -> Document:
    texts, starts, links = [], [0], []
    mentions: list[Mention] = []
    for sentence in element.iter("sentence"):
        text, found = sentence.get("text", ""), []
        for child in sentence:
            with file.report.guard(file.at(child.sourceline)) as at:
                if child.tag == "entity":
                    found.append(_mention(child, at))
                elif child.tag in ("pair", "ddi", "interaction"):
                    links += _link(child, at)
                else:
                    file.report.note(f"the element {child.tag!r:.40} was left out", at)
        counting = counting_of(text, found, file.report, where)
        mentions += [m.counted(counting).counted(starts[-1].__add__) for m in found]
        texts.append(text)
        starts.append(starts[-1] + len(text) + 1)
    return standoff.document(
        " ".join(texts),
        mentions,
        links,
        file.report,
        where,
        id=element.get("id"),
        sentence_starts=starts[:-1],
    )


def _mention(entity: Element, where: str) -> Mention:
    item = mapping(dict(entity.attrib), "an entity")
    ranges = [*map(_RANGE.fullmatch, re.split("[;,]", required(item, "charoffset")))]
    if not all(ranges):
        raise InputError(f"the charOffset {item['charoffset']!r:.40} must be written as 5-13")
    fragments = [(int(match[1]), int(match[2]) + 1) for match in ranges if match]
    return Mention(item.get("id"), fragments, label(item.get("type")), item.get("text", ""), where)


def _link(pair: Element, where: str) -> list[standoff.Link]:
    """No link for a pair that does not interact, and one without a label if that is not given."""
    item = mapping(dict(pair.attrib), "a pair")
    answer = str(item.get("ddi", item.get("interaction"))).lower()
    name = label(item.get("type")) or ("interaction" if answer == "true" else None)
    link = standoff.Link(required(item, "e1"), required(item, "e2"), name, where)
    return [] if answer == "false" else [link]
