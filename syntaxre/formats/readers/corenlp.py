"""SemEval as Tian et al. (2021) tokenised it: ``X.txt``, and its trees in ``X.txt.dep``."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from syntaxre.errors import InputError
from syntaxre.formats import values
from syntaxre.formats.columns import Block, after_title, blocks, split_spaces
from syntaxre.formats.files import File, Line, open_file
from syntaxre.text.annotations import Relation, Span
from syntaxre.text.document import Document
from syntaxre.text.raw.markup import MARKER, strip_markers

_SEPARATOR = re.compile(r" *\t *| {2,}")


def matches(file: File) -> bool:
    rows = [_cells(line) for line in file.head if MARKER.search(line)]
    fitting = [row for row in rows if len(row) == 4 and f"<e1> {row[0]} </e1>" in row[3]]
    return bool(rows) and (2 * len(fitting) >= len(rows) or _trees_of(file) is not None)


def read(file: File) -> Iterator[Document]:
    lines = (line for line in _unbroken(after_title(file, MARKER.search)) if line.text.strip())
    if (path := _trees_of(file)) is None:
        file.report.note("there is no .dep file beside it, so no trees were read", file.name)
    for count, (line, block) in enumerate(zip_longest(lines, _blocks(path, file))):
        if line is None or (path and block is None):
            raise InputError(
                f"the sentences and the trees of {path} differ in number after {count:,}; use "
                "files that belong together",
                block.where if line is None else file.at(line.number),
            )
        with file.report.guard(file.at(line.number)) as where:
            yield _document(line.text, block, str(count + 1), where)


def _unbroken(lines: Iterator[Line]) -> Iterator[Line]:
    last = 0
    for line in lines:
        if last not in (0, line.number - 1):
            raise InputError(
                "the sentences and their trees no longer match after a bad line; mend that line"
            )
        last = line.number
        yield line


def _cells(line: str) -> list[str]:
    return _SEPARATOR.split(line.strip(), 3)


def _trees_of(file: File) -> Path | None:
    names = (file.name.removesuffix(".gz") + ending for ending in (".dep", ".dep.gz"))
    return next((Path(name) for name in names if Path(name).is_file()), None)


def _blocks(path: Path | None, file: File) -> Iterator[Block]:
    if path is not None:
        with open_file(path, file.report) as trees:
            yield from blocks(trees, _unbroken(trees.lines()), split_spaces)


def _document(line: str, block: Block | None, id: str, where: str) -> Document:
    cells = _cells(line)
    if len(cells) != 4 or "\t" in cells[3] or len(strip_markers(cells[3], where)[1]) != 2:
        raise InputError("expected e1 TAB e2 TAB label TAB tokens with <e1> and <e2> markers")
    words: list[str] = []
    at = {}
    for token in split_spaces(MARKER.sub(r" \g<0> ", cells[3])):
        if MARKER.fullmatch(token):
            at[token.lower()] = len(words)
        else:
            words.append(token)
    tree = values.Tree() if block is None else _tree(block, len(words))
    return values.sentence(
        words,
        **tree,
        entities=[Span(at["<e1>"], at["</e1>"]), Span(at["<e2>"], at["</e2>"])],
        relations=[Relation(0, 1, "Other" if cells[2] == "other" else values.label(cells[2]))],
        id=id,
        source=where,
    )


def _tree(block: Block, length: int) -> values.Tree:
    heads, dependents, deprels = block.table(3)[:3]
    order = [values.integer(word, f"a dependent at {block.where}") for word in dependents]
    if sorted(order) != [*range(1, length + 1)]:
        raise InputError(
            f"the tree at {block.where} must list each of the {length} words once, counting from 1"
        )
    arcs = sorted(zip(order, heads, deprels, strict=True))
    return values.tree([arc[1] for arc in arcs], [arc[2] for arc in arcs])
