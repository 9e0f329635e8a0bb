"""A brat collection: for each document its text, its annotations, and its id and meta."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import count

from syntaxre.errors import InputError
from syntaxre.formats.report import Report
from syntaxre.formats.standoff import BRAT_LABELS, UNLABELLED
from syntaxre.formats.writers import parts
from syntaxre.text.annotations import Relation, Span
from syntaxre.text.document import Document

_LINE = re.compile(r"\S(?:[^\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]*\S)?")
_NO_NAME = re.compile(r"(?i)(readme|licen[cs]e|copying|con|prn|aux|nul|com\d|lpt\d|__macosx.*)?")


def files(documents: Iterable[Document], report: Report) -> Iterator[tuple[str, str]]:
    taken: set[str] = set()
    safe: dict[str, str] = {}
    types: dict[str, dict[str, None]] = {"entities": {}, "relations": {}}
    for number, document in enumerate(documents, 1):
        document = parts.over_text(document, report)
        name = re.sub(r"[^\w-]", "_", document.id or "", flags=re.ASCII)[:100]
        name = f"{name}{number}" if _NO_NAME.fullmatch(name) else name
        while name.lower() in taken:
            name += f"-{number}"
        taken.add(name.lower())
        yield f"{name}.txt", document.text or ""
        yield f"{name}.ann", "".join(_lines(document, types, safe))
        own = {"id": None if document.id == name else document.id, "meta": document.meta or None}
        if own := parts.present(own):
            yield f"{name}.meta", parts.json_line(own)
    relations = [f"{name}\tArg1:<ENTITY>, Arg2:<ENTITY>" for name in types["relations"]]
    overlap = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    sections = ["[entities]", *types["entities"], "[relations]", *relations, overlap]
    yield "annotation.conf", "\n".join([*sections, "[events]", "[attributes]", ""])
    if renamed := {name: label for label, name in safe.items() if name != label}:
        shown = (
            f"{name} | {' '.join(label.replace('|', '/').split())}"
            for name, label in renamed.items()
        )
        yield "visual.conf", "\n".join(["[labels]", *shown, "[drawing]", ""])
        yield BRAT_LABELS, parts.json_line(renamed)


def _safe_name(label: str, taken: Collection[str]) -> str:
    """brat takes only ASCII letters, digits, ``_`` and ``-`` in a type."""
    folded = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
    stem = re.sub(r"^-+|[^\w-]", "_", folded) if re.search("[A-Za-z0-9]", folded) else "label"
    return next(name for n in count(1) if (name := stem + f"_{n}" * (n > 1)) not in taken)


def _lines(
    document: Document, types: dict[str, dict[str, None]], safe: dict[str, str]
) -> Iterator[str]:
    def label(item: Span | Relation, kind: str) -> str:
        if (name := item.label or UNLABELLED) not in safe:
            safe[name] = _safe_name(name, {*safe.values()})
        types[kind][safe[name]] = None
        return safe[name]

    for number, span in enumerate(document.entities, 1):
        # A span cannot cross a line break, so it gets a fragment on each line.
        if not (lines := [*_LINE.finditer(document.text or "", *document.char_span(span))]):
            raise InputError("an entity is only white space; write jsonl instead", document.where)
        offsets = ";".join(f"{line.start()} {line.end()}" for line in lines)
        yield f"T{number}\t{label(span, 'entities')} {offsets}\t{' '.join(m[0] for m in lines)}\n"
    for number, link in enumerate(document.relations, 1):
        yield f"R{number}\t{label(link, 'relations')} Arg1:T{link.head + 1} Arg2:T{link.tail + 1}\n"
