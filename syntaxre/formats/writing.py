"""Documents to a stream, a file or a folder."""

import gzip
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from syntaxre.errors import InputError
from syntaxre.files import claiming_output, new_folder, replace_file, replacing_file
from syntaxre.formats.detection import JSON, promised
from syntaxre.formats.files import suffix_of
from syntaxre.formats.report import Report
from syntaxre.formats.standoff import UNLABELLED
from syntaxre.formats.writers import WRITERS
from syntaxre.guard import check_apart
from syntaxre.text.document import Document

Target = str | os.PathLike[str] | IO[str]

# UTF-8 cannot hold surrogates, and some programs end a line at the other three.
_UNSAFE = re.compile("[\ud800-\udfff\x85\u2028\u2029]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def write(
    documents: Iterable[Document], target: Target, format: str | None = None, **options: str | None
) -> None:
    """Write ``documents`` as they come.

    Args:
        documents: What to write.
        target: A text stream, or a path, which changes only once all is written. A name that
            ends in ``.gz`` is compressed. For ``brat``, a folder.
        format: ``jsonl`` keeps everything. ``label-studio``, ``doccano``, ``prodigy`` and ``brat``
            are for people to correct; ``csv`` and ``tsv`` have a row for each relation, and
            ``triples`` the same with the sentence in place of the whole text.
            ``semeval`` is an answer file, ``conll`` has entities as BIO columns, and
            ``conll2005`` has frames as props columns. Left out, a path's extension decides.
        options: For ``triples``, the ``field`` and the ``negative`` of `to_records`.

    Examples:
        >>> write(read("corpus/train"), "entities.conll")
        >>> detect_format("entities.conll")
        'conll'
    """
    if format is None:
        format = _format_of(os.fspath(target)) if isinstance(target, str | os.PathLike) else "jsonl"
    if format not in WRITERS:
        raise InputError(f"cannot write the format {format!r}; choose from {', '.join(WRITERS)}")
    writer, report = WRITERS[format], Report()
    if hasattr(writer, "files"):
        _write_folder(writer.files(documents, report), target, format)
        report.warn()
        return
    last, checked = None, set[str]()
    labels: dict[str, Counter[str]] = {"entities": Counter(), "relations": Counter()}
    # A list is whole in memory, and its owner may save it where it came from. A stream is not.
    path = None if isinstance(documents, Sequence) or hasattr(target, "write") else target

    def remembered() -> Iterator[Document]:
        nonlocal last
        for last in documents:
            if path and (origin := (last.source or "").rpartition(":")[0]) not in checked:
                checked.add(origin)
                check_apart([os.fspath(path)], origin)
            for kind, found in labels.items() if hasattr(writer, "config") else ():
                found.update(item.label or UNLABELLED for item in getattr(last, kind))
            yield last

    with _opened(target, getattr(writer, "ENCODING", "utf-8")) as output:
        encoding = getattr(output, "encoding", None) or "utf-8"
        unsafe = _UNSAFE if encoding.lower().startswith("utf") else _NOT_ASCII
        for text in writer.texts(remembered(), report, **options):
            if getattr(writer, "JSON", False):
                text = unsafe.sub(lambda match: json.dumps(match[0])[1:-1], text)
            try:
                output.write(text)
            except UnicodeEncodeError:
                problem = f"cannot be written as {encoding}; write to a path, or set PYTHONUTF8=1"
                raise InputError(problem, last.where if last else None) from None
            if output is target and hasattr(output, "flush"):  # a reader may be waiting on a pipe
                output.flush()
    if (
        hasattr(writer, "config")
        and isinstance(target, str | os.PathLike)
        and Path(target).is_file()
    ):
        replace_file(Path(f"{os.fspath(target)}.config.xml"), writer.config(**labels))
    report.warn()


def _format_of(name: str) -> str:
    suffix = suffix_of(name)
    for format, writer in WRITERS.items():
        if suffix in getattr(writer, "SUFFIXES", ()):
            return format
    if promised(suffix) not in (None, JSON):
        raise InputError(
            f"cannot write a {suffix} file; end the name in .jsonl or .csv, or name the format",
            name,
        )
    return "jsonl"


def _write_folder(files: Iterable[tuple[str, str]], target: Target, format: str) -> None:
    if not isinstance(target, str | os.PathLike):
        raise InputError(
            f"{format} is written as a folder of files, and not to a stream; give a folder's path"
        )
    folder = Path(target)
    # Old files would mix with the new, and may hold people's corrections.
    if folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError("the folder is not empty; choose a new one", str(folder))
    with new_folder(folder) as draft:
        for name, text in files:
            (draft / name).write_text(text, "utf-8", "backslashreplace", newline="")


@contextmanager
def _opened(target: Target, encoding: str) -> Iterator[IO[str]]:
    if not isinstance(target, str | os.PathLike):
        yield target
        return
    path = Path(target)
    opener = gzip.open if path.suffix == ".gz" else open
    with (
        claiming_output(path),
        replacing_file(path) as draft,
        opener(draft, "wt", encoding=encoding, errors="backslashreplace", newline="\n") as output,
    ):
        yield output
