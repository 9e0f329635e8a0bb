"""Choosing the documents that are most worth annotating."""

import heapq
import math
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from copy import copy
from typing import Any

from syntaxre.errors import InputError, InputWarning, SkippedFaults
from syntaxre.prediction.chunks import Inputs, as_documents, by_document, chunks
from syntaxre.prediction.predictor import Predictor, Runtime
from syntaxre.processing.fields import field_named
from syntaxre.storage.known_texts import checksums_of, recall, text_checksum
from syntaxre.text.document import Document
from syntaxre.text.records import numbered

_SHORTLIST = 3  # documents for each that is wanted
_NEAR_COPY = 0.25  # the share of two texts' words that only one has
_SKETCHES, _NEIGHBOURS = 4, 8
_BOLD = 0.02  # a threshold at which the near misses show

Doubted = tuple[float, Document]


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
    shortlist: dict[Hashable, Doubted] = {}
    seen = _seen(model, annotated)
    with SkippedFaults(options.pop("skip_faults", False)) as faults:
        predictor = Predictor(model, **options)
        predictor.processor = bold = copy(predictor.processor)
        if bold.has_threshold:
            bold.set_threshold(min(_BOLD, bold.threshold))

        def doubted(some: list[Document]) -> list[Doubted]:
            found = predictor.stream(some)
            return [(_doubt(own, kind), given) for given, own in zip(some, found, strict=True)]

        named = (d.replace(id=id) for id, d in numbered(as_documents(inputs, faults.on_fault)))
        new = (d for d in named if d.words and text_checksum(d.words) not in seen)
        scored = (
            own for chunk in chunks(new) for own in by_document(doubted, chunk, faults.on_fault)
        )
        for doubt, document in scored:
            shortlist.setdefault(_question(document), (doubt, document))
            if len(shortlist) >= 2 * _SHORTLIST * count:
                kept = _unlike([*shortlist.values()], _SHORTLIST * count)
                shortlist = {_question(document): (doubt, document) for doubt, document in kept}
    chosen = (document for _, document in _unlike([*shortlist.values()], count))
    return [*Predictor(model, **options).stream(chosen)]


def _question(document: Document) -> Hashable:
    """What an annotator is asked. A text may come once for each of its pairs."""
    return text_checksum(document.words), *((span.start, span.end) for span in document.entities)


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


def _unlike(doubted: list[Doubted], count: int) -> Iterator[Doubted]:
    """Again and again, the one with the most doubt times its least difference from the chosen.

    Near-copies of a chosen one come last. So that the time stays linear, a text is compared only
    with a few that have the same least hash of a word, as similar ones do (Broder 1997).
    """
    words = [frozenset(text_checksum([word]) for word in d.words) for _, d in doubted]
    sketches = [[min(hash((n, word)) for word in own) for n in range(_SKETCHES)] for own in words]
    chosen: dict[int, list[int]] = defaultdict(list)
    # A value only falls, so one that is still on top when brought up to date is the best.
    waiting = sorted((False, -doubt, i) for i, (doubt, _) in enumerate(doubted))
    while waiting and count:
        *_, i = before = heapq.heappop(waiting)
        alike = {j for sketch in sketches[i] for j in chosen[sketch][-_NEIGHBOURS:]}
        apart = min((len(words[i] ^ words[j]) / len(words[i] | words[j]) for j in alike), default=1)
        if (now := (apart < _NEAR_COPY, -doubted[i][0] * apart, i)) > before:
            heapq.heappush(waiting, now)
            continue
        count -= 1
        for sketch in sketches[i]:
            chosen[sketch].append(i)
        yield doubted[i]
