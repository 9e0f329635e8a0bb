"""Parsing the next chunk while the model answers this one."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context

from syntaxre.errors import InputError
from syntaxre.text.document import Document

Chunk = list[Document]


def has_spare_core() -> bool:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (usable or 1) > 1


def with_results(
    step: Callable[[Chunk], Chunk], chunks: Iterator[Chunk], allowed: Callable[[], bool]
) -> Iterator[tuple[Chunk, Chunk | None]]:
    """Each chunk with ``step(chunk)`` from a second thread; or with None, if the caller must do it.

    So it must for the first chunk, while not ``allowed``, and after a fault, which thus surfaces
    in its turn. The input is read in the caller's thread alone.
    """
    with ThreadPoolExecutor(1) as thread:
        held: list[tuple[Chunk, Future[Chunk]]] = []
        try:
            for number, chunk in enumerate(chunks):
                if not (held or (number and allowed())):
                    yield chunk, None
                    continue
                held.append((chunk, thread.submit(_on_this_device(step), chunk)))
                if len(held) > 1:
                    yield _settled(*held.pop(0))
        except InputError:
            yield from (_settled(*waiting) for waiting in held)
            raise
        yield from (_settled(*waiting) for waiting in held)


def _on_this_device(step: Callable[[Chunk], Chunk]) -> Callable[[Chunk], Chunk]:
    """For another thread: spaCy keeps ``require_gpu()`` in a context, and CUDA a card a thread."""
    thinc = sys.modules.get("thinc.api")
    ops = thinc and thinc.get_current_ops()
    card = ops.xp.cuda.Device().id if ops and ops.name == "cupy" else None
    context = copy_context()

    def run(chunk: Chunk) -> Chunk:
        if thinc and card is not None:
            thinc.set_active_gpu(card)
        return context.run(step, chunk)

    return run


def _settled(chunk: Chunk, result: Future[Chunk]) -> tuple[Chunk, Chunk | None]:
    return chunk, None if isinstance(result.exception(), InputError) else result.result()
