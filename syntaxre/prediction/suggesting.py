"""Choosing the documents that are most worth annotating."""

import heapq
import math
import warnings
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any

from syntaxre.errors import InputError, InputWarning, SkippedFaults
from syntaxre.prediction.chunks import Inputs, as_documents, by_document, chunks
from syntaxre.prediction.predictor import Predictor, Runtime
from syntaxre.processing.fields import field_named
from syntaxre.storage.known_texts import checksums_of, recall, text_checksum
from syntaxre.text.document import Document
from syntaxre.text.records import numbered

_SHORTLIST = 5  # documents for each that is wanted
_BOLD = 0.02  # a threshold at which the near misses show


def suggest(
    model: Runtime, inputs: Inputs, count: int, *, annotated: Inputs | None = None, **options: Any
) -> list[Document]:
    """The ``count`` documents that are most worth annotating, best first, with the model's guesses.

    They are those whose answers the model is least sure of, that share few words with each other,
    and that it was not trained on. The inputs stream, so memory follows ``count``.

    Args:
        model: A `Task` or an `ExportedModel`.
        inputs: As for `Task.predict`. A document without an id gets its line or its number.
        count: How many to choose. There are fewer if the inputs have fewer new texts.
        annotated: More texts to leave out. Give those of training, if that was on another machine.
        options: Those of `Predictor`.

    Examples:
        >>> pool = ["<e1>Ida</e1> runs <e2>Hexa</e2>.", "<e1>Kai</e1> saw <e2>Quill</e2>."]
        >>> len(suggest(load("model"), pool, count=1))
        1
    """
    if count < 1:
        raise InputError(f"count must be 1 or more, got {count}")
    kind = field_named(model.field).fills[-1]
    if kind not in ("relations", "facts", "frames", "entities"):
        raise InputError("suggestions need a model of relations, facts, roles or entities")
    shortlist: list[tuple[float, int, int, Document]] = []  # a heap, with the least doubt on top
    listed: set[int] = set()
    seen = _seen(model, annotated)
    with SkippedFaults(options.pop("skip_faults", False)) as faults:
        predictor = Predictor(model, **options)
        predictor.processor = bold = copy(predictor.processor)
        if bold.has_threshold:
            bold.set_threshold(min(_BOLD, bold.threshold))

        def doubted(some: list[Document]) -> list[tuple[float, Document]]:
            found = predictor.stream(some)
            return [(_doubt(own, kind), given) for given, own in zip(some, found, strict=True)]

        named = (d.replace(id=id) for id, d in numbered(as_documents(inputs, faults.on_fault)))
        new = (d for d in named if d.words and text_checksum(d.words) not in seen)
        scored = (
            own for chunk in chunks(new) for own in by_document(doubted, chunk, faults.on_fault)
        )
        for number, (doubt, document) in enumerate(scored):
            if (digest := text_checksum(document.words)) not in listed:
                listed.add(digest)
                heapq.heappush(shortlist, (doubt, -number, digest, document))
            if len(shortlist) > _SHORTLIST * count:
                listed.remove(heapq.heappop(shortlist)[2])
    ranked = [(doubt, document) for doubt, *_, document in sorted(shortlist, reverse=True)]
    return [*Predictor(model, **options).stream(_unlike(ranked, count))]


def _seen(model: Runtime, annotated: Inputs | None) -> set[int]:
    known = [recall(model.provenance.get("texts")), recall(model.provenance.get("held_out"))]
    if None in known and annotated is None:
        message = (
            "only the machine that trained this model knows its texts; to leave those out, name "
            "their files with --annotated (in Python, annotated=)"
        )
        warnings.warn(message, InputWarning, stacklevel=3)
    given = () if annotated is None else as_documents(annotated)
    return checksums_of(given).union(*filter(None, known))


def _doubt(found: Document, kind: str) -> float:
    """The answers' entropy. A longer document has more, and costs more to annotate."""
    items: Iterable[Any] = getattr(found, kind)
    if kind == "frames":
        items = (own for frame in found.frames for own in (frame, *frame.arguments))
    scores = (own.score for own in items if own.score is not None and 0 < own.score < 1)
    entropy = -sum(p * math.log(p) + (1 - p) * math.log1p(-p) for p in scores)
    return entropy / len(found.sentences) ** 0.5


def _unlike(ranked: list[tuple[float, Document]], count: int) -> Iterator[Document]:
    """Again and again, the one with the most doubt times its least difference from the chosen."""
    words = [frozenset(word.casefold() for word in document.words) for _, document in ranked]
    chosen: list[int] = []
    # A value only falls, so one that is still on top when brought up to date is the best.
    waiting = [(-doubt, i, 0) for i, (doubt, _) in enumerate(ranked)]
    while waiting and len(chosen) < count:
        value, i, compared = heapq.heappop(waiting)
        if compared == len(chosen):
            chosen.append(i)
            yield ranked[i][1]
            continue
        apart = min(len(words[i] ^ words[j]) / len(words[i] | words[j]) for j in chosen[compared:])
        heapq.heappush(waiting, (max(value, -ranked[i][0] * apart), i, len(chosen)))
