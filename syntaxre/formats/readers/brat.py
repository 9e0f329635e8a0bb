"""brat standoff: the annotations in ``X.ann`` on the text of ``X.txt``."""

import math
import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations, pairwise
from pathlib import Path

from syntaxre import limits
from syntaxre.errors import InputError
from syntaxre.formats import standoff, values
from syntaxre.formats.counting import Mention
from syntaxre.formats.files import File, open_file
from syntaxre.formats.json_values import json_values, opens_json
from syntaxre.formats.standoff import Link
from syntaxre.text.document import Document

SUFFIXES = (".ann",)
_ANNOTATION = re.compile(r"\s*([TREAMN#]\d\S*|\*)\s+(\S.*)")
_MENTION = re.compile(r"(\S+)\s+(\d{1,12}\s\d{1,12}(?:;\s?\d{1,12}\s\d{1,12})*)(?:\s(.*))?")
_UNUSED = {"A": "an attribute", "M": "an attribute", "N": "a normalisation", "#": "a note"}


def matches(file: File) -> bool:
    return file.suffix == ".ann" or bool(re.match(r"T\d+\t\S+ \d+ \d+[\t;]", file.opening))


def read(file: File) -> Iterator[Document]:
    if file.path is None:
        raise InputError("brat annotations need their text; pass the folder or the .ann file")
    if file.suffix == ".txt":
        with open_file(_beside(file.path, ".ann"), file.report) as annotations:
            annotations.within = file.within
            yield from read(annotations)
        return
    mentions, triggers, links = _annotations(file)
    with open_file(_beside(file.path, ".txt"), file.report) as text_file:
        text = _as_annotated(text_file.text(), [*mentions.values()])

    ends = (
        (triggers.get(link.head, link.head), triggers.get(link.tail, link.tail)) for link in links
    )
    links = [link._replace(head=a, tail=b) for link, (a, b) in zip(links, ends, strict=True)]
    if names := _own_fields(file.path.with_name(standoff.BRAT_LABELS), file):
        mentions = {
            k: m._replace(label=names.get(m.label or "", m.label)) for k, m in mentions.items()
        }
        links = [link._replace(label=names.get(link.label or "", link.label)) for link in links]
    own = _own_fields(file.path.with_suffix(".meta"), file)
    id = values.identifier(own, "id") or file.stem
    document = standoff.document(text, [*mentions.values()], links, file.report, file.at(1), id=id)
    meta = values.meta(own.get("meta", {}), file.name, file.report)
    yield document.replace(meta=meta) if meta else document


def _own_fields(path: Path, file: File) -> values.Record:
    """What our writer leaves beside the documents: an id and meta, or the labels' names."""
    if path.is_file():
        with open_file(path, file.report) as own:
            for _, value in json_values(own) if opens_json(own.opening) else ():
                return value if isinstance(value, dict) else {}
    return {}


def _beside(path: Path, suffix: str) -> Path:
    for other in (path.with_suffix(suffix), path.with_suffix(suffix.upper())):
        if other.is_file():
            return other
    raise InputError(f"{path.stem}{suffix} is missing; put it in the same folder")


def _annotations(file: File) -> tuple[dict[str, Mention], dict[Hashable, str], list[Link]]:
    """The mentions by id, each event's trigger, and the links."""
    mentions: dict[str, Mention] = {}
    triggers: dict[Hashable, str] = {}
    links: list[Link] = []
    chains: list[Link] = []
    for number, line in file.lines():
        with file.report.guard(file.at(number)) as where:
            if not (match := _ANNOTATION.match(line)):
                if line.strip():
                    file.report.note("a line that is not an annotation was left out", where)
                continue
            id, rest = match.groups()
            if id in mentions or id in triggers:
                raise InputError(f"the id {id} is used twice; give each annotation its own")
            kind, *parts = rest.split()
            if id[0] in _UNUSED:
                file.report.note(f"{_UNUSED[id[0]]} was left out", where)
            elif id[0] == "T":
                mentions[id] = _mention(id, rest, where)
            elif id[0] == "E":
                triggers[id] = _argument(kind)[1]
                for role, target in map(_argument, parts):
                    # A role that an event has twice is numbered: Theme, Theme2.
                    links.append(Link(id, target, role.rstrip("0123456789") or role, where))
            elif id[0] == "R":
                if len(parts) != 2:
                    raise InputError("expected a relation such as R1 TAB Type Arg1:T1 Arg2:T2")
                ends = [*map(_argument, parts)]
                (_, head), (_, tail) = ends[::-1] if ends[0][0] == "Arg2" else ends
                links.append(Link(head, tail, kind, where))
            else:
                chains += [Link(head, tail, kind, where) for head, tail in pairwise(parts)]
                file.report.note(
                    f"{kind!r:.40} holds in both directions, and was read in one; "
                    "train it with --symmetric",
                    where,
                )
    return mentions, triggers, links + ([*_equivalents(chains)] if chains else [])


def _mention(id: str, text: str, where: str) -> Mention:
    if not (match := _MENTION.fullmatch(text)):
        raise InputError("expected an entity such as T1 TAB Type 0 3 TAB Mia")
    edges = [*map(int, re.findall(r"\d+", match[2]))]
    fragments = [*zip(edges[::2], edges[1::2], strict=True)]
    return Mention(id, fragments, match[1], (match[3] or "").strip(), where)


def _argument(text: str) -> tuple[str, str]:
    role, _, target = text.rpartition(":")
    if not role or not target:
        raise InputError(f"{text!r:.40} must be written as Role:T1")
    return role, target


def _as_annotated(text: str, mentions: Sequence[Mention]) -> str:
    """The text with the line ends and byte order mark that it had when it was annotated."""
    if all(mention.fits(text) for mention in mentions):
        return text
    unix = re.sub(r"\r\n?", "\n", text)
    forms = [text, unix, unix.replace("\n", "\r\n")]
    forms += [" " + form for form in forms]  # a space stands in for the mark
    fitting = {form: sum(mention.fits(form) for mention in mentions) for form in forms}
    # If none fits all, the offsets may count in other units.
    return next((form for form in forms if fitting[form] == len(mentions)), text)


def _equivalents(chains: Sequence[Link]) -> Iterator[Link]:
    """A link between every two members of each set that the chains of one label join."""
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet((link.label, end) for link in chains for end in (link.head, link.tail))
    for link in chains:
        sets.merge((link.label, link.head), (link.label, link.tail))
    first = {node: i for i, node in enumerate(sets)}
    places = {(link.label, link.head): link.where for link in reversed(chains)}
    for component in sets.subsets():
        members = sorted(component, key=first.__getitem__)
        if (count := math.comb(len(members), 2)) > limits.DOCUMENT_PAIRS:
            raise InputError(
                f"an equivalence makes {count:,} pairs, over the limit of "
                f"{limits.DOCUMENT_PAIRS:,}; split the document",
                places[members[0]],
            )
        for (label, head), (_, tail) in combinations(members, 2):
            yield Link(head, tail, label, places[members[0]])
