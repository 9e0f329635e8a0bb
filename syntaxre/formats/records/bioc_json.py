"""BioC's JSON: a document a record, whose offsets count from the start of its first passage."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from syntaxre.formats import standoff, values
from syntaxre.formats.counting import Mention, counting_of
from syntaxre.formats.files import check_size
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, integer, label, objects, required, string
from syntaxre.text.annotations import Fact
from syntaxre.text.document import Document

KEYS = {"id", "infons", "passages", "annotations", "relations", "bioctype", "version"}
_CONCEPT_KEYS = ("identifier", "mesh", "ncbi gene", "concept_id", "cui")
_BIORED = {"Association", "Positive_Correlation", "Negative_Correlation", "Bind", "Comparison"}
_BIORED |= {"Cotreatment", "Drug_Interaction", "Conversion"}
_NO_CONCEPT = ("", "-", "-1", "None")
_VARIANT = re.compile(r"(^|;)(tmVar|HGVS|VariantGroup|CorrespondingGene):")
_NO_ENDS = ("type", "relation", "novel", "score")
_HEAD_ROLE = re.compile(r"(?i).*1|subj(ect)?|head|source|governor")
_TAIL_ROLE = re.compile(r"(?i).*2|obj(ect)?|tail|target|dependent")


class _Passage(NamedTuple):
    offset: int  # as the file counts
    start: int  # in the document's text
    text: str


def matches(record: Record) -> bool:
    return "passages" in record and not {"text", "words", "tokens"} & record.keys()


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    passages = objects(record, "passages")
    parts = [part for passage in passages for part in (passage, *objects(passage, "sentences"))]
    mentions: list[Mention] = []
    named: list[tuple[str, int]] = []
    numbers: dict[str, int] = {}
    links, facts = [], []
    # A sentence's or passage's relations may use ids that the next one uses again.
    for part in (*parts, record):
        for item in objects(part, "annotations"):
            infons = values.mapping(item.get("infons", {}), "the infons")
            numbers[str(item.get("id"))] = number = len(mentions)
            mentions.append(_mention(item, number, label(infons.get("type"))))
            named += [(str(infons[key]), number) for key in _CONCEPT_KEYS if key in infons]
            for key in sorted(infons.keys() - {"type", *_CONCEPT_KEYS}):
                report.note(f"an annotation's infon {key!r:.40} was left out", where)
        for item in objects(part, "relations"):
            infons = values.mapping(item.get("infons", {}), "the infons")
            name = label(infons.get("type", infons.get("relation")))
            nodes = _nodes(item)
            if "role1" in infons and "role2" in infons:  # PubTator 3, whose nodes name no ids
                nodes = []
                infons |= {f"entity{n}": _concept(infons.pop(f"role{n}")) for n in "12"}
            ends = [str(infons[key]) for key in sorted(infons) if key not in _NO_ENDS]
            ends = [str(infons[key]) for key in ("entity1", "entity2") if key in infons] or ends
            if len(nodes) == 2 and all(node in numbers for node in nodes):
                links.append(standoff.Link(numbers[nodes[0]], numbers[nodes[1]], name))
            elif len(ends) == 2 and not nodes:
                name = name or standoff.UNLABELLED
                undirected = is_biored(name, str(infons.get("novel")))
                facts.append(Fact(ends[0], ends[1], name, symmetric=undirected))
            else:
                report.note("a relation that joins no two annotations was left out", where)
            for key in sorted(infons.keys() - {"type", "relation", "entity1", "entity2"}):
                if infons[key] not in ends or nodes or key in _NO_ENDS:
                    report.note(f"a relation's infon {key!r:.40} was left out", where)
    members = members_of(named, facts)
    standoff.note_unmentioned(facts, members, report, where)
    relations = [*links, *standoff.between_mentions(facts, members)]
    id = values.identifier(record, "id")
    text, placed = _text(parts, where)
    mentions = _in_text(mentions, placed, report, where)
    yield standoff.document(
        text,
        mentions,
        relations,
        report,
        where,
        id=id,
        counting=int,
        passage_starts=[passage.start for passage in placed],
        members=members,
        facts=facts,
    )


def is_biored(name: str, novelty: str) -> bool:
    """Whether a relation is BioRED's, and so has no direction. Only those have a novelty."""
    return name in _BIORED and novelty.strip().lower() in ("novel", "no")


def members_of(named: Sequence[tuple[str, int]], facts: Sequence[Fact]) -> list[tuple[str, int]]:
    """Each concept with the number of a mention of it, from the mentions' lists of ids."""
    used = {concept for fact in facts for concept in (fact.head, fact.tail)}
    return [(concept, number) for ids, number in named for concept in _concepts(ids, used)]


def _concepts(ids: str, used: set[str]) -> list[str]:
    """A bar parts ids too, but not in a variant such as c|SUB|C|1|T. A fact may name a list."""
    if _VARIANT.search(ids):
        return _variant(ids, used)
    found = [ids] * (ids in used)
    for id in map(str.strip, re.split("[,;]", ids)):
        found += [id] if id in used or re.match(r"[a-z]?\|", id) else id.split("|")
    return [id for id in dict.fromkeys(found) if id not in _NO_CONCEPT]


def _variant(ids: str, used: set[str]) -> list[str]:
    """PubTator 3 lists the fields of one variant, and its facts name it by some of them."""
    fields = {field.partition(":")[0]: field for field in ids.split(";")}
    names = [fields[key] for key in ("RS#", "HGVS") if key in fields] or [*fields.values()][:1]
    gene = [fields[key] for key in ["CorrespondingGene"] if key in fields]
    in_facts = [id for id in sorted(used) if {*id.split(";")} <= {*fields.values()}]
    return in_facts or [";".join(names + gene)]


def _nodes(relation: Record) -> list[str]:
    """The ids that a relation joins, in the order of their roles if these tell head from tail."""
    nodes = objects(relation, "nodes")
    roles = [str(node.get("role")) for node in nodes]
    if len(roles) == 2 and _TAIL_ROLE.fullmatch(roles[0]) and _HEAD_ROLE.fullmatch(roles[1]):
        nodes.reverse()
    return [str(node.get("refid")) for node in nodes]


def _concept(role: object) -> str:
    """The id in a role, which is an object in JSON and ``Type|id`` in XML."""
    return str(role.get("identifier")) if isinstance(role, Mapping) else str(role).split("|", 1)[-1]


def _mention(item: Record, number: int, name: str | None) -> Mention:
    values.items(required(item, "locations"), "the locations", 1)
    places = (values.bounds(place, "offset", "length") for place in objects(item, "locations"))
    fragments = [(start, start + length) for start, length in places]
    # Corpora quote a discontinuous mention with its gaps or without.
    quoted = string(item.get("text", ""), "an annotation's text") if len(fragments) == 1 else ""
    return Mention(number, fragments, name, quoted)


def _in_text(
    mentions: Sequence[Mention], passages: Sequence[_Passage], report: Report, where: str | None
) -> list[Mention]:
    """The mentions, each counted from its own passage, whose offset may be in any unit."""
    passages = sorted(passages)
    groups = defaultdict(list)
    for mention in mentions:
        index = bisect_right(passages, mention.bounds[0], key=lambda passage: passage.offset) - 1
        groups[index].append(mention)
    moved: dict[object, Mention] = {}
    for index, group in groups.items():
        offset, start, text = passages[index] if index >= 0 else (0, 0, "")
        inside = [mention.counted((-offset).__add__) for mention in group]
        counting = counting_of(text, inside, report, where)
        moved |= {m.id: m.counted(counting).counted(start.__add__) for m in inside}
    return [moved[mention.id] for mention in mentions]


def _text(parts: list[dict[str, object]], where: str | None) -> tuple[str, list[_Passage]]:
    pieces, size, passages = [""], 0, []
    for part in parts:
        offset = integer(part.get("offset", size), "a passage's offset")
        check_size(offset, "document", where)
        text = string(part.get("text", ""), "a passage's text")
        # Sentences may repeat the text of their passage.
        if text and not (offset < size and text in pieces[-1]):
            pieces += [" " * (offset - size if offset >= size else 1), text]
            size += len(pieces[-2]) + len(text)
            passages.append(_Passage(offset, size - len(text), text))
    return "".join(pieces), passages
