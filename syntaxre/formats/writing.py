"""Documents to JSON lines, and to the files that the official scorers take."""

import gzip
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import IO

from syntaxre.errors import InputError
from syntaxre.files import replacing_file
from syntaxre.formats.report import Report
from syntaxre.text.annotations import Json, Relation, Span
from syntaxre.text.bio import outermost, spans_to_tags
from syntaxre.text.document import Document
from syntaxre.text.segmentation import locate_words

# UTF-8 cannot hold surrogates, and some programs end a line at the other three.
_UNSAFE = re.compile("[\ud800-\udfff\x85\u2028\u2029]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_BREAKS = re.compile(r"\s")


def write(
    documents: Iterable[Document], target: str | os.PathLike[str] | IO[str], format: str = "jsonl"
) -> None:
    """Write ``documents`` as they come.

    Args:
        documents: What to write.
        target: A text stream, or a path, which changes only once all is written. A name that
            ends in ``.gz`` is compressed.
        format: ``jsonl`` keeps everything. ``semeval`` is an answer file, ``conll`` has entities
            as BIO columns, and ``conll2005`` has frames as props columns.
    """
    if format not in WRITERS:
        raise InputError(f"cannot write the format {format!r}; choose from {', '.join(WRITERS)}")
    report = Report()
    with _opened(target) as output:
        encoding = getattr(output, "encoding", None) or "utf-8"
        unsafe = _UNSAFE if encoding.lower().startswith("utf") else _NOT_ASCII
        for document in documents:
            text = WRITERS[format](document, report)
            if format == "jsonl":
                text = unsafe.sub(lambda match: json.dumps(match[0])[1:-1], text)
            try:
                output.write(text)
            except UnicodeEncodeError:
                problem = f"cannot be written as {encoding}; write to a path, or set PYTHONUTF8=1"
                raise InputError(problem, document.where) from None
    report.warn()


def to_dict(document: Document) -> dict[str, Json]:
    """The JSON lines record of ``document``, from which `from_dict` makes an equal one."""

    def span(span: Span) -> dict[str, Json]:
        record = {"start": span.start, "end": span.end, "label": span.label, "score": span.score}
        if document.offsets is not None:
            record["start_char"], record["end_char"] = document.char_span(span)
        return _present(record)

    def relation(link: Relation) -> dict[str, Json]:
        return _present(
            {"head": link.head, "tail": link.tail, "label": link.label, "score": link.score}
        )

    record: dict[str, Json] = {"id": document.id, "text": document.text}
    for name in ("words", "heads", "deprels", "pos", "sentence_starts"):
        column = getattr(document, name)
        record[name] = None if column is None else [*column]
    if document.soft_heads is not None:
        record["soft_heads"] = [[[*arc] for arc in arcs] for arcs in document.soft_heads]
    offsets = document.offsets
    if offsets is not None and [*offsets] != locate_words(document.text or "", document.words):
        record["offsets"] = [[*pair] for pair in offsets]
    record["provisional"] = document.provisional or None
    record["entities"] = [*map(span, document.entities)]
    record["relations"] = [*map(relation, document.relations)]
    record["frames"] = [
        {"predicate": frame.predicate, "arguments": [*map(span, frame.arguments)]}
        for frame in document.frames
    ]
    record["meta"] = deepcopy(document.meta) or None
    return _present(record)


def _jsonl(document: Document, report: Report) -> str:
    return json.dumps(to_dict(document), ensure_ascii=False) + "\n"


def _semeval(document: Document, report: Report) -> str:
    labels = [relation.label for relation in document.relations]
    if document.id is None or len(labels) != 1 or labels[0] is None:
        raise InputError(
            "a SemEval answer needs an id and exactly one labelled pair; write jsonl instead",
            document.where,
        )
    return f"{document.id}\t{labels[0]}\n"


def _conll(document: Document, report: Report) -> str:
    tags = spans_to_tags(_flat(document.entities, document, report), len(document.words))
    ends = {sentence.end for sentence in document.sentences}
    lines = []
    for i, (word, tag) in enumerate(zip(document.words, tags, strict=True), 1):
        lines.append(f"{_cell(word, document, report)}\t{_cell(tag, document, report)}\n")
        if i == len(tags) or (i in ends and not tags[i].startswith("I-")):
            lines.append("\n")
    return "".join(lines)


def _conll2005(document: Document, report: Report) -> str:
    rows = [["-"] for _ in document.words]
    for frame in sorted(document.frames, key=lambda frame: frame.predicate):
        word = frame.predicate
        if rows[word][0] != "-":
            raise InputError(f"word {word} has two frames; write jsonl instead", document.where)
        target = _cell(document.words[word], document, report)
        rows[word][0] = "_" if target == "-" else target
        spans = _flat(frame.arguments, document, report)
        if not any(span.start <= word < span.end for span in spans):
            spans.append(Span(word, word + 1, "V"))
        for row in rows:
            row.append("*")
        for span in spans:
            rows[span.start][-1] = f"({_cell(span.label or '', document, report)}*"
            rows[span.end - 1][-1] += ")"
    return "".join("\t".join(row) + "\n" for row in rows) + "\n" * bool(rows)


WRITERS: dict[str, Callable[[Document, Report], str]] = {
    "jsonl": _jsonl,
    "semeval": _semeval,
    "conll": _conll,
    "conll2005": _conll2005,
}


def _flat(spans: Sequence[Span], document: Document, report: Report) -> list[Span]:
    kept = outermost(span for span in spans if span.label)
    for _ in range(len(spans) - len(kept)):
        report.note("an overlapping or unlabelled span was not written", document.where)
    return kept


def _cell(text: str, document: Document, report: Report) -> str:
    """The scorers split their columns at any white space."""
    cell, changes = _BREAKS.subn("_", text)
    if changes:
        report.note("white space in a word or label was written as _", document.where)
    return cell


def _present(record: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in record.items() if value is not None}


@contextmanager
def _opened(target: str | os.PathLike[str] | IO[str]) -> Iterator[IO[str]]:
    if not isinstance(target, str | os.PathLike):
        yield target
        return
    path = Path(target)
    opener = gzip.open if path.suffix == ".gz" else open
    with (
        replacing_file(path) as draft,
        opener(draft, "wt", encoding="utf-8", errors="backslashreplace", newline="\n") as output,
    ):
        yield output
