"""ChemProt and DrugProt: abstracts, entities and relations, in three files side by side."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from syntaxre.errors import InputError
from syntaxre.formats import standoff
from syntaxre.formats.columns import TITLE_LINES, after_title, split_cells
from syntaxre.formats.counting import Mention
from syntaxre.formats.files import File, open_file
from syntaxre.formats.values import integer, label
from syntaxre.text.document import Document

# DrugProt's release spells one name "abstracs".
_PART = re.compile(r"(?i)(.*)(abstract?s|entities|relations|gold_standard)(.*\.tsv(?:\.gz)?)")
_ROW = re.compile(r'[\s"]*\d[\d.eE+]*+[\s",;]')
_ANNOTATION = re.compile(r"\d+\s+T\d+\s+\S+\s+\d+\s+\d+\s|\d+\s.*\sArg1:T\d+\s+Arg2:T\d+")


def matches(file: File) -> bool:
    abstracts = file.path and _beside(file.path, "abstracts", "abstracs")
    named = abstracts and served(abstracts) and any(map(_ROW.match, file.head))
    return bool(named or any(map(_ANNOTATION.match, file.head[:TITLE_LINES])))


def served(path: Path) -> list[Path]:
    """The files that are read with ``path``, if it holds abstracts."""
    if not ((match := _PART.fullmatch(path.name)) and match[2].lower().startswith("abstrac")):
        return []
    others = [_beside(path, part) for part in ("entities", "relations", "gold_standard")]
    return [other for other in others if other] if others[0] else []


def read(file: File) -> Iterator[Document]:
    path = file.path and _beside(file.path, "abstracts", "abstracs")
    if not path or not served(path):
        raise InputError(
            "ChemProt and DrugProt need X_abstracts.tsv, X_entities.tsv and X_relations.tsv; put "
            "them in one folder"
        )
    mentions, links = defaultdict(list), defaultdict(list)
    for where, cells in _rows(_beside(path, "entities"), file):
        with file.report.guard(where):
            mentions[cells[0]].append(_mention(cells, where))
    if not (relations := _beside(path, "relations") or _beside(path, "gold_standard")):
        file.report.note("there is no file of relations beside it", str(path))
    for where, cells in _rows(relations, file):
        with file.report.guard(where):
            links[cells[0]].append(_link(cells, where))
            if len(cells) == 6:
                file.report.note("the group (CPR:n) is the label; its subtype was left out", where)
    for where, (id, *texts) in _rows(path, file):
        with file.report.guard(where):
            found = mentions.pop(id, []), links.pop(id, [])
            if len(texts) != 2:
                raise InputError("expected an id, a title and an abstract, separated by tabs")
            text, starts = " ".join(texts), [len(texts[0]) + 1]
            yield standoff.document(text, *found, file.report, where, id=id, passage_starts=starts)
    for id, orphans in (links | mentions).items():
        with file.report.guard(orphans[0].where if orphans else file.name):
            raise InputError(f"{id:.20} has no abstract; use files that belong together")


def _beside(path: Path, *parts: str) -> Path | None:
    if not (match := _PART.fullmatch(path.name)):
        return None
    spelled = [own for part in parts for own in (part, part.title(), part.upper())]
    ends = [match[3], *(re.sub(r"(?i)\.tsv", suffix, match[3]) for suffix in (".tsv", ".TSV"))]
    others = (path.with_name(f"{match[1]}{part}{end}") for part in spelled for end in ends)
    return next((other for other in others if other.is_file()), None)


def _rows(path: Path | None, file: File) -> Iterator[tuple[str, list[str]]]:
    if path is not None:
        with open_file(path, file.report) as table:
            for number, line in after_title(table, _ROW.match):
                if line.strip():
                    id, *cells = split_cells(line)
                    with suppress(InputError):  # a spreadsheet may have made 7.0 of it
                        id = id if id.isascii() and id.isdigit() else str(integer(id, "an id"))
                    yield table.at(number), [id, *cells]


def _mention(cells: list[str], where: str) -> Mention:
    if len(cells) != 6:
        raise InputError(
            "expected an id, T1, a type, a start, an end and the text, separated by tabs"
        )
    bounds = integer(cells[3], "a start"), integer(cells[4], "an end")
    return Mention(cells[1], [bounds], label(cells[2]), cells[5], where)


def _link(cells: list[str], where: str) -> standoff.Link:
    ends = dict(cell.strip().partition(":")[::2] for cell in cells[2:][-2:])
    if ends.keys() != {"Arg1", "Arg2"}:
        raise InputError("expected an id, a type, Arg1:T1 and Arg2:T2, separated by tabs")
    return standoff.Link(ends["Arg1"], ends["Arg2"], label(cells[1]), where)
