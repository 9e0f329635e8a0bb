"""What INCEpTION's and WebAnno's formats share: layers of spans and links, with features."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from syntaxre.errors import InputError
from syntaxre.formats import standoff
from syntaxre.formats.counting import Mention, composed_counting, from_utf16
from syntaxre.formats.report import Report
from syntaxre.formats.values import integer, label, string
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

_BOOKKEEPING = re.compile(
    r"\.(Token|Sentence|Paragraph|DocumentAnnotation|DocumentMetaData|TagsetDescription)$"
)
_NO_ENTITIES = re.compile(
    r"\.api\.(lexmorph|syntax|segmentation|coref|structure|transform|xml|pdf)\."
    r"|(?i:sentence|passage|paragraph|section|heading|document)[^.]*$"
)
_LABELS = ("value", "label", ".*(type|label|tag|class|categor).*", "(?!identifier).*")
_PLACES = {"sofa", "begin", "end", "governor", "dependent"}


class Structure(NamedTuple):
    """An item of a CAS. The ids that it points at are strings, several parted by spaces."""

    id: str
    layer: str
    features: Mapping[str, Json]
    where: str | None


def is_wanted(layer: str, report: Report, where: str | None) -> bool:
    """Whether ``layer`` holds entities or relations, as opposed to syntax or the text's layout."""
    if _BOOKKEEPING.search(layer):
        return False
    if unwanted := _NO_ENTITIES.search(layer):
        report.note(f"the layer {layer.rpartition('.')[2]!r:.60} was left out", where)
    return not unwanted


def label_feature(
    layer: str, names: Collection[str], report: Report, where: str | None
) -> str | None:
    """Which of a layer's features is its label."""
    found = (name for pattern in _LABELS for name in names if re.fullmatch(pattern, name, re.I))
    chosen = next(found, None)
    if others := [name for name in names if name != chosen]:
        report.note(
            f"of the layer {layer.rpartition('.')[2]!r:.60}, the label is {chosen!r:.40}, and the "
            f"features {others!r:.200} were left out",
            where,
        )
    return chosen


def document(
    structures: Sequence[Structure], report: Report, where: str | None, name: str | None
) -> Document:
    """The first view of a CAS."""
    sofas = [item for item in structures if "sofastring" in item.features]
    if not sofas:
        raise InputError("the CAS has no text (sofaString); export the document again")
    if len(sofas) > 1:
        report.note("of several views, only the first was read", where)
    sofa = next((s for s in sofas if s.features.get("sofaid") == "_InitialView"), sofas[0])
    text = string(sofa.features["sofastring"], "the text")
    by_id = {item.id: item for item in structures}
    layers, views = defaultdict(list), [view.id for view in sofas]
    for item in structures:
        if item.features.get("sofa") == sofa.id and "end" in item.features:
            layers[item.layer].append(item)
        elif "end" in item.features and item.features.get("sofa") not in views:
            report.note("an annotation that belongs to no text was left out", item.where or where)

    def bounds(item: Structure) -> tuple[int, int]:
        start, end = (integer(item.features.get(key, 0), key) for key in ("begin", "end"))
        return start, end

    mentions, links, starts, unlabelled = [], [], [], []
    for layer, items in layers.items():
        if layer.endswith(".Sentence"):
            starts += [bounds(item)[0] for item in items]
        name = label(items[0].features.get("documentid")) or name
        if not is_wanted(layer, report, where):
            continue
        slots = [slot for item in items for slot in _slots(item, by_id)]
        links += [link for _, link in slots]
        names = _text_features(items, _PLACES | {feature for feature, _ in slots})
        feature = label_feature(layer, names, report, where)
        unlabelled += [] if feature else [layer.rpartition(".")[2]]
        for item in items:
            value = item.features.get(feature or "")
            value = None if value is None else label(str(value))
            if "governor" in item.features:
                ends = (str(item.features.get(key)) for key in ("governor", "dependent"))
                links.append(standoff.Link(next(ends), next(ends), value, item.where))
            elif len({*bounds(item)}) == 1:
                report.note("a span of no characters was left out", item.where)
            else:
                mentions.append(Mention(item.id, [bounds(item)], value, where=item.where))
    if len(unlabelled) > 1:
        report.note(f"the layers {unlabelled!r:.200} have no label, and are not told apart", where)
    left_out = by_id.keys() - {mention.id for mention in mentions}
    kept = [link for link in links if left_out.isdisjoint((link.head, link.tail))]
    for _ in range(len(links) - len(kept)):
        report.note("a relation was left out with its entity", where)
    counting = composed_counting(text, mentions, report, where, True) or from_utf16(text)
    firsts = [*map(counting, starts)] or None
    return standoff.document(
        text, mentions, kept, report, where, id=name, counting=counting, sentence_starts=firsts
    )


def _text_features(items: Sequence[Structure], besides: Collection[str]) -> list[str]:
    names = (
        name
        for item in items
        for name, value in item.features.items()
        if name not in besides and str(value).lower() not in ("true", "false", "")
    )
    return [*dict.fromkeys(names)]


def _slots(host: Structure, by_id: Mapping[str, Structure]) -> Iterator[tuple[str, standoff.Link]]:
    """The links that the features of ``host`` hold, directly or in an array."""
    for name, value in host.features.items():
        if name in _PLACES or not isinstance(value, str):
            continue
        array = by_id[value].features.get("elements", value) if value in by_id else value
        for id in str(array).split():
            if id in by_id and "target" in (slot := by_id[id].features):
                role = label(slot.get("role"))
                yield name, standoff.Link(host.id, str(slot["target"]), role, host.where)
