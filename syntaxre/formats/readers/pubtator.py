"""PubTator: a title and an abstract, then a line for each mention and each relation."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from syntaxre.errors import InputError
from syntaxre.formats import standoff
from syntaxre.formats.columns import TITLE_LINES, after_title, split_cells
from syntaxre.formats.counting import Mention
from syntaxre.formats.files import File, Line
from syntaxre.formats.records.bioc_json import is_biored, members_of
from syntaxre.formats.values import integer, label
from syntaxre.text.annotations import Fact
from syntaxre.text.document import Document

_TEXT = re.compile(r"\s*([^\s|]+)\|[ta]\|(.*)", re.DOTALL)
_ID = re.compile(r"\s*([^\s|]*)")


def matches(file: File) -> bool:
    return any(re.match(r"\s*[^\s|]+\|t\|", line) for line in file.head[:TITLE_LINES])


def read(file: File) -> Iterator[Document]:
    lines = (line for line in after_title(file, _TEXT.match) if line.text.strip())
    for id, group in groupby(lines, lambda line: _ID.findall(line.text)[0]):
        record = [*group]
        with file.report.guard(file.at(record[0].number)) as where:
            yield _document(id, record, file, where)


def _document(id: str, lines: Sequence[Line], file: File, where: str) -> Document:
    passages: list[str] = []
    mentions: list[Mention] = []
    named: list[tuple[str, int]] = []
    facts = []
    for number, line in lines:
        if match := _TEXT.match(line):
            passages.append(match[2])
            continue
        cells, at = split_cells(line), file.at(number)
        if not passages:
            raise InputError(f"expected a title first, such as {id:.20}|t|The title")
        with file.report.guard(at):
            if len(cells) >= 5 and cells[1].isdecimal():
                bounds = integer(cells[1], "a start"), integer(cells[2], "an end")
                mentions.append(Mention(number, [bounds], label(cells[4]), cells[3], at))
                named += [(ids, number) for ids in cells[5:6]]
                unread = zip(["a mention's list of parts"], cells[6:], strict=False)
            elif len(cells) >= 4 and all(cells[1:4]) and not cells[1].isdecimal():
                undirected = is_biored(cells[1], "".join(cells[4:5]))
                facts.append(Fact(cells[2], cells[3], cells[1], symmetric=undirected))
                unread = zip(["a relation's novelty"], cells[4:], strict=False)
            else:
                raise InputError(
                    "expected a mention (id, start, end, text, type) or a relation (id, type, two "
                    "concepts), separated by tabs"
                )
            for name in (name for name, cell in unread if cell):
                file.report.note(f"{name} was left out", at)
    members = members_of(named, facts)
    standoff.note_unmentioned(facts, members, file.report, where)
    links = standoff.between_mentions(facts, members)
    # An editor may have added white space to the ends of lines.
    forms = {" ".join(parts): parts for parts in (passages, [*map(str.rstrip, passages)])}
    text = max(forms, key=lambda text: sum(mention.fits(text) for mention in mentions))
    return standoff.document(
        text,
        mentions,
        links,
        file.report,
        where,
        id=id,
        passage_starts=accumulate(len(passage) + 1 for passage in forms[text]),
        members=members,
        facts=facts,
    )
