"""Parquet: each row a record, in a table's columns or in the keys of a JSON format."""

import json
from collections.abc import Iterator
from types import SimpleNamespace

from syntaxre.errors import InputError
from syntaxre.formats import records, tables
from syntaxre.formats.extras import require
from syntaxre.formats.files import File, check_unpacked
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

BINARY = True
SUFFIXES = (".parquet",)
_BATCH_ROWS = 64
_PANDAS_INDEX = "__index_level_0__"


def matches(file: File) -> bool:
    return file.magic.startswith(b"PAR1\x15")


def read(file: File) -> Iterator[Document]:
    return records.read_all(_records(file), None, file.report)


def _records(file: File) -> Iterator[tuple[str, Json]]:
    require("pyarrow", "tables")
    from pyarrow import ArrowException
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(file.seekable())
        for group in map(table.metadata.row_group, range(table.num_row_groups)):
            check_unpacked(group.total_byte_size, file.name)
        features = _features(table.schema_arrow.metadata or {})
        names = [name for name in table.schema_arrow.names if name != _PANDAS_INDEX]
        rows = (row for batch in table.iter_batches(_BATCH_ROWS) for row in batch.to_pylist())
        cells = (
            (file.at(number), map(records.with_names(row, features).get, names))
            for number, row in enumerate(rows, 1)
        )
        yield from tables.records(names, cells, file.report)
    except (ArrowException, OSError, UnicodeError, json.JSONDecodeError) as error:
        raise InputError(
            f"this Parquet file cannot be read ({error!s:.80}); save it again"
        ) from None


def _features(metadata: dict[bytes, bytes]) -> object:
    """What Hugging Face's datasets leave in a file, which names its class numbers."""
    stored = json.loads(
        metadata.get(b"huggingface", b"{}"),
        object_hook=lambda item: SimpleNamespace(**item) if "_type" in item else item,
    )
    return stored.get("info", {}).get("features")
