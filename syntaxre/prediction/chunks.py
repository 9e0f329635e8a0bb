"""Input of any size, some documents at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from typing import TypeVar

from syntaxre import formats
from syntaxre.errors import InputError, OnFault
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document

T = TypeVar("T")
Input = str | Document | Mapping[str, Json]
Inputs = Input | os.PathLike[str] | Iterable[Input]

_CHUNK_WORDS = 20_000


def as_documents(inputs: Inputs, on_fault: OnFault | None = None) -> Iterator[Document]:
    """A file, or one or many strings, records and documents, as documents."""
    if (
        isinstance(inputs, os.PathLike)
        or hasattr(inputs, "features")
        or hasattr(inputs, "itertuples")
    ):
        yield from formats.stream(inputs, on_fault=on_fault)  # type: ignore[arg-type]
        return
    alone = isinstance(inputs, str | Document | Mapping) or not isinstance(inputs, Iterable)
    items: Json = [inputs] if alone else inputs
    # A copy for each mention, so that a document given twice is answered twice.
    yield from map(copy, formats.stream(_unmarked(items, on_fault), on_fault=on_fault))


def chunks(
    documents: Iterable[Document], size: Callable[[Document], int] = lambda d: len(d.words)
) -> Iterator[list[Document]]:
    """Runs of documents that are large enough to batch well, and small enough to hold.

    What was read before a fault comes first.
    """
    chunk: list[Document] = []
    total = 0
    try:
        for document in documents:
            chunk.append(document)
            total += size(document) + 1
            if total >= _CHUNK_WORDS:
                yield chunk
                chunk, total = [], 0
    except InputError:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk


def by_document(
    step: Callable[[list[Document]], list[T]], documents: list[Document], on_fault: OnFault | None
) -> Iterator[T]:
    """``step(documents)``, where a fault in one document costs no other its result."""
    try:
        results = step(documents)
    except InputError as error:
        if not any(_is_about(error, document) for document in documents):
            raise
        if len(documents) > 1:  # halves, as several documents may go by one name
            for half in (documents[: len(documents) // 2], documents[len(documents) // 2 :]):
                yield from by_document(step, half, on_fault)
        elif on_fault is None:
            raise
        else:
            on_fault(error)
    else:
        yield from results


def _is_about(error: InputError, document: Document) -> bool:
    return error.where == document.where or (error.where or "").startswith(f"{document.source} (")


def _unmarked(items: Iterable[Input], on_fault: OnFault | None) -> Iterator[Input]:
    for number, item in enumerate(items, 1):
        try:
            yield (
                Document.from_marked(item, source=f"<texts>:{number}")
                if isinstance(item, str)
                else item
            )
        except InputError as error:
            if on_fault is None:
                raise
            on_fault(error)
