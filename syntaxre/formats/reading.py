"""Documents from files, folders, standard input, dataset names and iterables."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any, cast

from syntaxre.errors import InputError, OnFault, SkippedFaults
from syntaxre.formats import downloads, records, tables
from syntaxre.formats.detection import JSON, detect
from syntaxre.formats.files import File, open_file
from syntaxre.formats.folders import corpus_files
from syntaxre.formats.json_values import json_values
from syntaxre.formats.readers import PROSE, READERS
from syntaxre.formats.report import Report
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

Location = str | os.PathLike[str]
Source = Location | Iterable[Location | Document | Mapping[str, Json]]
Naming = Callable[[Path], Path | None]

FORMATS = tuple(dict.fromkeys(["jsonl", *records.RECORDS, *READERS]))
_UNREAD = " (the rest of the file was not read)"
_WRAPPED = "wrapped prose was read as one document; for a document a line, name the format text"
_ALIASES = {"bio": "conll", "json": "jsonl", "pure": "dygie", "spacy": "docbin", "tsv": "csv"}
_ALIASES |= {"doccano-approved": "doccano", "md": "markdown", "word": "docx"}


def read(source: Source, format: str | None = None, *, skip_faults: bool = False) -> list[Document]:
    """All the documents of ``source``. See `stream`.

    With ``skip_faults``, each bad record is named in a warning and left out.

    Examples:
        >>> [document] = read([{"text": "<e1>Mia</e1> runs <e2>Zorbo</e2>.", "label": "leads"}])
        >>> document.relations[0].label
        'leads'
    """
    with SkippedFaults(skip_faults) as faults:
        return list(stream(source, format, on_fault=faults.on_fault))


def stream(
    source: Source,
    format: str | None = None,
    *,
    on_fault: OnFault | None = None,
    as_gold: bool = False,
) -> Iterator[Document]:
    """The documents of ``source``, one at a time.

    Whatever is changed or left out is summed up in `InputWarning`s after each file or folder.

    Args:
        source: A file, a folder, ``"-"`` for standard input, ``"semeval:train"`` or
            ``"semeval:test"``, an iterable of these, of documents and of dicts; a DataFrame;
            or a Hugging Face dataset.
        format: Such as ``jsonl`` or ``brat``; detected from the content when left out.
        on_fault: Called with the `InputError` of each bad record, after which reading goes on.
            Without it, the first fault is raised.
        as_gold: The documents are to train or score on, so leave out those of an annotation tool
            that nobody may have looked at.

    Examples:
        >>> sum(len(document.relations) for document in stream("corpus/train"))
        12
    """
    as_gold = as_gold and (format or "").lower() != "doccano-approved"
    if format is not None:
        format = _ALIASES.get(format.lower(), format.lower())
        if format not in FORMATS:
            raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    if isinstance(source, str | os.PathLike):
        return _from_location(source, _naming([source]), format, on_fault, as_gold)
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise InputError(
            f"cannot read a {type(source).__name__}; pass a path, one split of a dataset, or a "
            "list of paths, documents or dicts"
        )
    return _from_iterable(source, format, on_fault, as_gold)


def detect_format(path: Location) -> str:
    """The name of the format that a file or folder is read as.

    Examples:
        >>> detect_format("corpus/train")
        'jsonl'
    """
    report = Report()
    with open_file(_files(path, None, report)[0], report) as file:
        if (format := detect(file)) != JSON:
            return format
        for where, value in json_values(file):
            with report.guard(where):
                return records.detect(records.unwrapped(value)[0])
    return "jsonl"


def _from_iterable(
    source: Iterable[object], format: str | None, on_fault: OnFault | None, as_gold: bool
) -> Iterator[Document]:
    report = Report(on_fault, as_gold)
    kind = format if format in records.RECORDS else None
    if frame := _data_frame(source):
        header, rows = frame
        placed = ((f"<records>:{n}", row) for n, row in enumerate(rows, 1))
        found = tables.records(header, placed, report)
        yield from records.read_all(found, kind, report)
        report.warn()
        return
    features, naming = getattr(source, "features", None), _naming(source)
    for is_path, items in groupby(
        enumerate(source, 1), lambda item: isinstance(item[1], str | os.PathLike)
    ):
        if is_path:
            for _, path in items:
                yield from _from_location(cast(Location, path), naming, format, on_fault, as_gold)
        else:
            found = ((f"<records>:{n}", records.with_names(item, features)) for n, item in items)
            yield from records.read_all(found, kind, report)
    report.warn()


def _data_frame(source: Any) -> tuple[Iterable[object], Iterable[Iterable[object]]] | None:
    """The header and the rows, if ``source`` is a DataFrame of pandas or Polars."""
    if hasattr(source, "iter_rows") and hasattr(source, "columns"):
        return source.columns, source.iter_rows()
    if not (hasattr(source, "itertuples") and hasattr(source, "columns")):
        return None
    # A named index is a column that was set aside, most often the ids.
    if named := [n for n in source.index.names if n is not None and n not in source.columns]:
        source = source.reset_index(named)
    return source.columns, source.itertuples(index=False, name=None)


def _naming(inputs: Iterable[object]) -> Naming:
    """How ids name a file: by its path below the folder that holds all the inputs."""
    if not isinstance(inputs, Sequence):  # what is yet to come is unknown
        return lambda path: path
    places = [_parts(item) for item in inputs if isinstance(item, str | os.PathLike)]
    shared = len([*takewhile(lambda names: len({*names}) == 1, zip(*places, strict=False))])
    return lambda path: Path(*parts) if (parts := _parts(path)[shared:]) else None


def _parts(location: Location) -> tuple[str, ...]:
    return Path(os.path.abspath(os.path.expanduser(location))).parts  # noqa: PTH100, PTH111


def _from_location(
    location: Location, naming: Naming, format: str | None, on_fault: OnFault | None, as_gold: bool
) -> Iterator[Document]:
    report = Report(on_fault, as_gold)
    first: tuple[str, str] | None = None
    with report.guard(os.fspath(location)):
        for path in _files(location, format, report):
            with report.guard(str(path or "<stdin>"), _UNREAD), open_file(path, report) as file:
                file.within = naming(path) if path else None
                found = detect(file, format)
                whole = found in ("brat", "document") or hasattr(READERS.get(found), "BINARY")
                if not whole and not file.opening:
                    report.note("the file is empty", file.name)
                    continue
                first = first or (found, file.name)
                if found != first[0] and not {found, first[0]} <= {*PROSE}:
                    raise InputError(
                        f"this reads as {found}, but {first[1]} as {first[0]}; keep one format "
                        "in a folder, name the format, or pass the files one by one"
                    )
                if found == "document" and format is None:
                    report.note(_WRAPPED, file.name)
                yield from _from_file(file, found)
    report.warn()


def _from_file(file: File, format: str) -> Iterator[Document]:
    if format in READERS:
        yield from READERS[format].read(file)
        return
    found = ((where, row) for where, value in json_values(file) for row in records.unwrapped(value))
    yield from records.read_all(_told_apart(found), None if format == JSON else format, file.report)


def _told_apart(found: Iterable[tuple[str, Json]]) -> Iterator[tuple[str, Json]]:
    """The records of one line get the places ``file:1``, ``file:1#2`` and so on."""
    for where, rows in groupby(found, lambda own: own[0]):
        for number, (_, row) in enumerate(rows, 1):
            yield where if number == 1 else f"{where}#{number}", row


def _files(location: Location, format: str | None, report: Report) -> list[Path | None]:
    if location == "-":
        return [None]
    if location in downloads.DATASETS:
        return [downloads.fetch(str(location))]
    name = os.path.expanduser(location)  # noqa: PTH111 (Path raises for an unknown user)
    if not os.path.exists(name):  # noqa: PTH110 (Path raises for a name that is too long)
        remedy = "check the path"
        if re.match(r"\w+://", name):
            remedy = "download it, and pass its path"
        elif name.startswith("semeval"):
            remedy += ", or name one of the datasets semeval:train and semeval:test"
        raise InputError(f"no such file or folder; {remedy}", f"{name:.300}")
    path = Path(name)
    return [*corpus_files(path, format, report)] if path.is_dir() else [path]
