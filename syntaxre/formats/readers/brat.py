"""brat standoff: the annotations in ``X.ann`` on the text of ``X.txt``."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from syntaxre.errors import InputError
from syntaxre.formats.files import File, open_file
from syntaxre.text.annotations import Relation, Span
from syntaxre.text.document import Document

_ANNOTATION = re.compile(r"\s*([TREAMN#]\d\S*|\*)\s+(\S.*)")
_MENTION = re.compile(r"(\S+)\s+(\d{1,12}\s\d{1,12}(?:;\s?\d{1,12}\s\d{1,12})*)(?:\s(.*))?")
_UNUSED = {"A": "an attribute", "M": "an attribute", "N": "a normalisation", "#": "a note"}


class _Mention(NamedTuple):
    where: str
    label: str
    fragments: list[tuple[int, int]]
    quoted: str

    def fits(self, text: str) -> bool:
        if not all(start < end <= len(text) for start, end in self.fragments):
            return False
        found = "".join("".join(text[start:end] for start, end in self.fragments).split())
        return bool(found) and "".join(self.quoted.split()) in (found, "")


class _Link(NamedTuple):
    where: str
    head: str
    tail: str
    label: str


def matches(file: File) -> bool:
    return file.suffix == ".ann" or bool(re.match(r"T\d+\t\S+ \d+ \d+[\t;]", file.opening))


def read(file: File) -> Iterator[Document]:
    if file.path is None:
        raise InputError("brat annotations need their text; pass the folder or the .ann file")
    if file.suffix == ".txt":
        with open_file(_beside(file.path, ".ann"), file.report) as annotations:
            yield from read(annotations)
        return
    mentions, triggers, links = _annotations(file)
    with open_file(_beside(file.path, ".txt"), file.report) as text_file:
        text = _as_annotated(text_file.text(), [*mentions.values()])

    entities: dict[str, Span] = {}
    for id, mention in mentions.items():
        with file.report.guard(mention.where):
            entities[id] = _entity(mention, text, file)
    index = {id: i for i, id in enumerate(entities)}
    relations = []
    for link in links:
        with file.report.guard(link.where):
            head, tail = (triggers.get(id, id) for id in (link.head, link.tail))
            if missing := [id for id in (head, tail) if id not in mentions]:
                raise InputError(f"{missing[0]!r:.20} is no entity or event of this file; add it")
            if head in index and tail in index:  # else the entity's own fault is reported
                relations.append(Relation(index[head], index[tail], link.label))
    yield Document.from_text(
        text, entities.values(), relations, id=file.path.stem, source=file.at(1)
    )


def _beside(path: Path, suffix: str) -> Path:
    for other in (path.with_suffix(suffix), path.with_suffix(suffix.upper())):
        if other.is_file():
            return other
    raise InputError(f"{path.stem}{suffix} is missing; put it in the same folder")


def _annotations(file: File) -> tuple[dict[str, _Mention], dict[str, str], list[_Link]]:
    """The mentions by id, each event's trigger, and the links."""
    mentions: dict[str, _Mention] = {}
    triggers: dict[str, str] = {}
    links: list[_Link] = []
    for number, line in file.lines():
        with file.report.guard(file.at(number)) as where:
            if not (match := _ANNOTATION.match(line)):
                if line.strip():
                    file.report.note("a line that is no annotation was left out", where)
                continue
            id, rest = match.groups()
            if id in mentions or id in triggers:
                raise InputError(f"the id {id} is used twice; give each annotation its own")
            kind, *parts = rest.split()
            if id[0] in _UNUSED:
                file.report.note(f"{_UNUSED[id[0]]} was left out", where)
            elif id[0] == "T":
                mentions[id] = _mention(rest, where)
            elif id[0] == "E":
                triggers[id] = _argument(kind)[1]
                for role, target in map(_argument, parts):
                    # A role that an event has twice is numbered: Theme, Theme2.
                    links.append(_Link(where, id, target, role.rstrip("0123456789") or role))
            elif id[0] == "R":
                if len(parts) != 2:
                    raise InputError("expected a relation such as R1 TAB Type Arg1:T1 Arg2:T2")
                ends = [*map(_argument, parts)]
                (_, head), (_, tail) = ends[::-1] if ends[0][0] == "Arg2" else ends
                links.append(_Link(where, head, tail, kind))
            else:
                links += [_Link(where, head, tail, kind) for head, tail in pairwise(parts)]
    return mentions, triggers, links


def _mention(text: str, where: str) -> _Mention:
    if not (match := _MENTION.fullmatch(text)):
        raise InputError("expected an entity such as T1 TAB Type 0 3 TAB Mia")
    edges = [*map(int, re.findall(r"\d+", match[2]))]
    return _Mention(where, match[1], [*zip(edges[::2], edges[1::2], strict=True)], match[3] or "")


def _argument(text: str) -> tuple[str, str]:
    role, _, target = text.rpartition(":")
    if not role or not target:
        raise InputError(f"{text!r:.40} must be written as Role:T1")
    return role, target


def _as_annotated(text: str, mentions: Sequence[_Mention]) -> str:
    """The text with the line ends and byte order mark that it had when it was annotated."""
    if all(mention.fits(text) for mention in mentions):
        return text
    unix = re.sub(r"\r\n?", "\n", text)
    forms = [text, unix, unix.replace("\n", "\r\n")]
    forms += [" " + form for form in forms]  # a space stands in for the mark
    return max(forms, key=lambda form: sum(mention.fits(form) for mention in mentions))


def _entity(mention: _Mention, text: str, file: File) -> Span:
    start, end = min(mention.fragments)[0], max(end for _, end in mention.fragments)
    if not mention.fits(text):
        raise InputError(
            f"the characters {start}-{end} are {text[start:end]!r:.60}, not "
            f"{mention.quoted!r:.60}; mend the offsets, or restore the text that was annotated"
        )
    if len(mention.fragments) > 1:
        file.report.note("a discontinuous span was widened to cover its gaps", mention.where)
    return Span(start, end, mention.label)
