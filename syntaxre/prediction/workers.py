"""A model as a function on columns, for Ray Data, ``datasets.map`` and their kin."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import syntaxre
from syntaxre import formats
from syntaxre.errors import InputError
from syntaxre.formats.tables import cell_value
from syntaxre.storage.hub import model_folder
from syntaxre.storage.model_folder import read_config
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document


class BatchPredictor:
    """Maps a batch of columns to the columns ``id``, ``document`` and ``fault``, row for row.

    A row is a record of any format that `read` knows. ``document`` is its prediction as a JSON
    line; for a bad row that is empty, and ``fault`` says why. The object holds only its
    arguments, so it pickles small, and each process loads the model once.

    Args:
        folder: A model folder or an export that every worker can read, or a Hub name.
        lines: The column that holds unparsed JSON lines, if that is what the rows are.
        device: Such as ``cuda``.
        task: As for `load`.
        threshold: Likewise.
        options: Those of the model's ``predict``.

    Examples:
        >>> rows = {"id": ["a"], "text": ["<e1>Mia</e1> runs <e2>Zorbo</e2>."]}
        >>> found = BatchPredictor("model")(rows)
        >>> found["id"], found["fault"]
        (['a'], [''])
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        lines: str | None = None,
        device: str = "cpu",
        task: str | None = None,
        threshold: float | None = None,
        **options: Any,
    ) -> None:
        self.folder = str(Path(folder).absolute() if Path(folder).exists() else folder)
        self.lines, self.options, self.loading = lines, options, (device, task, threshold)
        # Also keeps `datasets` from serving the answers of a model that was since trained anew.
        self.version = read_config(model_folder(self.folder)).get("sha256")

    def __call__(self, batch: Mapping[str, Sequence[Json]]) -> dict[str, list[str]]:
        if self.lines is not None and self.lines not in batch:
            raise InputError(f"the rows have no column {self.lines!r}, but {', '.join(batch)}")
        columns = [batch[name] for name in batch]
        cells = [[*map(cell_value, column)] for column in columns]
        rows = [dict(zip(batch, row, strict=True)) for row in zip(*cells, strict=True)]
        ids, found, faults = ([""] * len(rows) for _ in range(3))

        def note(fault: InputError) -> None:
            faults[int(str(fault.where).split()[0])] = fault.problem

        def documents() -> Iterator[Document]:
            for number, row in enumerate(rows):
                try:
                    record = _parsed(row[self.lines]) if self.lines else row
                    ids[number] = "" if record.get("id") is None else str(record["id"])
                    yield _document(record).replace(source=str(number))
                except InputError as fault:
                    faults[number] = fault.problem

        model = _loaded(self.folder, self.version, *self.loading)
        for document in model.stream(documents(), skip_faults=note, **self.options):
            found[int(str(document.source))] = json.dumps(formats.to_dict(document))
        return {"id": ids, "document": found, "fault": faults}


@lru_cache(maxsize=2)
def _loaded(
    folder: str, version: str | None, device: str, task: str | None, threshold: float | None
) -> Any:
    model = syntaxre.load(folder, task=task).to(device)
    if threshold is not None:
        model.decision_threshold = threshold
    return model


def _parsed(line: str) -> dict[str, Json]:
    try:
        record = json.loads(line)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"the line {line!r:.80} is not JSON ({error}); mend it") from None
    if not isinstance(record, dict):
        raise InputError(f"the line {line!r:.80} is not a JSON object; give one record a line")
    return record


def _document(record: dict[str, Json]) -> Document:
    documents = formats.read([record])
    if len(documents) != 1:
        raise InputError(f"the row gives {len(documents)} documents; run syntaxre convert first")
    return documents[0]
