"""FewRel: instances grouped by relation; an entity is ``[name, id, mentions]``."""

from collections.abc import Iterator, Mapping

from syntaxre.formats import values
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, items, required
from syntaxre.text.annotations import Json, Relation
from syntaxre.text.document import Document

KEYS = {"id", "tokens", "h", "t", "relation"}


def matches(record: Record) -> bool:
    return isinstance(record.get("h"), list)


def is_grouped(value: Json) -> bool:
    """Whether ``value`` is a whole file, which maps each relation to its instances."""
    group = next(iter(value.values()), None) if isinstance(value, Mapping) else None
    first = group[0] if isinstance(group, list) and group else None
    return isinstance(first, Mapping) and matches(first) and "relation" not in first


def read_grouped(groups: Record, where: str | None, report: Report) -> Iterator[Document]:
    for name, group in groups.items():
        for number, instance in enumerate(items(group, f"the instances of {name!r:.40}")):
            id = f"{name}-{number}"
            with report.guard(f"{where} (instance {id:.40})"):
                record = {"id": id, **values.mapping(instance, "an instance"), "relation": name}
                yield from read(record, where, report)


def read(record: Record, where: str | None, report: Report) -> Iterator[Document]:
    tokens, entities = items(required(record, "tokens"), "the tokens"), []
    for key in "ht":
        mentions = items(items(required(record, key), repr(key), 3)[2], "the mentions", 1)
        if len(mentions) > 1:
            report.note("an entity has several mentions, and the first was taken", where)
        words = items(mentions[0], "a mention", 1)
        entities.append(values.inclusive(words[0], words[-1]))
        values.check_quote(tokens, entities[-1], record[key][0], where, report)
    yield values.sentence(
        tokens,
        entities=entities,
        relations=[Relation(0, 1, values.label(record.get("relation")))],
        id=values.identifier(record, "id"),
        source=where,
    )
