"""JSON lines of predictions that go on after a kill, with no duplicate and no gap."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from syntaxre import formats
from syntaxre.errors import InputError
from syntaxre.files import claiming_output, replace_file
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

_WORDS_A_MARK = 100_000
_ANEW = "resume with what it was begun with, or start anew without --resume"


def write_resumably(
    predict: Callable[[Iterable[Document]], Iterable[Document]],
    documents: Iterable[Document],
    out: Path,
    settings: dict[str, Json],
    *,
    resume: bool,
) -> int:
    """Write ``predict(documents)``. Returns how many of them an earlier run had answered.

    Until all are done, ``OUT.progress`` marks how many inputs gave how many bytes. Skipped bad
    records make the two differ, so the output alone could not tell.
    """
    marks, written = Path(f"{out}.progress"), hashlib.sha256()
    if marks.is_file() and not marks.read_bytes().startswith(b'{"inputs"'):
        raise InputError("would be replaced by this job's progress; move it away", str(marks))
    with claiming_output(out):
        inputs = _Inputs(documents)
        size = _go_to(marks, inputs, settings, out, written) if resume and marks.exists() else 0
        done = inputs.count
        inputs.peek()  # input that cannot be read at all leaves the old output as it is
        with out.open("a", encoding="utf-8", newline="\n") as file:
            while True:
                mark = {"inputs": inputs.count, "digest": inputs.digest(), "bytes": size}
                replace_file(
                    marks, json.dumps({**mark, "output": written.hexdigest(), "settings": settings})
                )
                file.truncate(size)
                if (first := next(inputs, None)) is None:
                    break
                formats.write(predict(inputs.run_from(first)), file, "jsonl")
                file.flush()
                os.fsync(file.fileno())
                size = _digest(out, size, out.stat().st_size, written)
        marks.unlink()
        return done


class _Inputs(Iterator[Document]):
    """Counts and digests the documents that pass."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self.remaining: Iterator[Document] = iter(documents)
        self.count, self._hash = 0, hashlib.sha256()

    def __next__(self) -> Document:
        document = next(self.remaining)
        self.count += 1
        self._hash.update(json.dumps(formats.to_dict(document)).encode())
        return document

    def peek(self) -> None:
        self.remaining = chain([*islice(self.remaining, 1)], self.remaining)

    def digest(self) -> str:
        return self._hash.hexdigest()[:16]

    def run_from(self, first: Document) -> Iterator[Document]:
        words = 0
        for document in chain([first], self):
            yield document
            if (words := words + len(document.words) + 1) >= _WORDS_A_MARK:
                return


def _go_to(marks: Path, inputs: _Inputs, settings: dict[str, Json], out: Path, written: Any) -> int:
    """Pass the inputs that are answered, and return the size of their answers."""
    try:
        mark = json.loads(marks.read_bytes())
        count, digest, size, before = (mark[k] for k in ("inputs", "digest", "bytes", "settings"))
    except (ValueError, KeyError, TypeError):
        raise InputError("is damaged; start anew without --resume", str(marks)) from None
    now = json.loads(json.dumps(settings))
    if changed := [name for name in before if before[name] != now.get(name)]:
        raise InputError(
            f"was begun with another {changed[0].replace('models', 'model')}; {_ANEW}", str(out)
        )
    if size and (not out.exists() or out.stat().st_size < size):
        raise InputError("has lost lines since it was written; leave --resume out", str(out))
    if (
        size
        and _digest(out, 0, size, written)
        and mark.get("output") not in (None, written.hexdigest())
    ):
        raise InputError("has been written by another command since; leave --resume out", str(out))
    for _ in islice(inputs, count):
        pass
    if inputs.digest() != digest:
        raise InputError(f"was begun with other input; {_ANEW}", str(out))
    return size


def _digest(path: Path, start: int, end: int, total: Any) -> int:
    """Add these bytes of the file to the hash ``total``, and return their ``end``."""
    with path.open("rb") as file:
        file.seek(start)
        while data := file.read(min(end - file.tell(), 2**20)):
            total.update(data)
    return end
