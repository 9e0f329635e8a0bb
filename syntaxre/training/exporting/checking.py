"""Made-up batches, on which an export must agree with its task."""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from syntaxre.encoders.tensors import as_arrays
from syntaxre.errors import InputError
from syntaxre.prediction.exported import ExportedModel
from syntaxre.prediction.predictor import Predictor
from syntaxre.processing.base import Arrays
from syntaxre.processing.batch import ArrayBatch
from syntaxre.scoring.tally import Report
from syntaxre.tasks.base import Task
from syntaxre.tasks.modes import evaluating
from syntaxre.text.annotations import Frame, Relation, SoftHead, Span
from syntaxre.text.document import Document

_TRACED = (7, 12, 9), (5, 16, 8, 6)
_WORDS = ("the", "committee", "unsurprisingly", "sent", "Zoë", "to", "Kraków", "in", "1987", ",")
_TOLERANCE = 1e-3  # of the largest output
_MOST_DRIFT, _MOST_LOSS = 0.5, 2.0


def made_up(task: Task, lengths: Sequence[int], *, soft: bool = False) -> list[Document]:
    """Sentences of these lengths, with as many entities as the task's processor takes."""
    documents, fault = _annotated(task, lengths, soft), None
    for count in (2, 1, 0):
        if count < 2:
            documents = [
                d.replace(entities=[*d.entities[-1:]] * count, relations=()) for d in documents
            ]
        try:
            if task.examples(documents, "predict"):
                return documents
        except InputError as error:
            fault = error
    raise InputError(f"the processor finds nothing to predict in made-up sentences ({fault})")


def batches_to_trace(task: Task) -> Iterator[tuple[ArrayBatch, ...]]:
    """For each graph, two batches that differ in every size that can vary."""
    return zip(*(task.processor.trials(made_up(task, lengths)) for lengths in _TRACED), strict=True)


def _annotated(task: Task, lengths: Sequence[int], soft: bool) -> list[Document]:
    rng, documents = random.Random(repr(lengths)), []
    for n in lengths:
        heads = [None, *map(rng.randrange, range(1, n))]
        labels = rng.choices(task.encoder.deprels or ["dep"], k=n)
        likely = [[SoftHead(h, k, rng.random())] for h, k in zip(heads, labels, strict=True)]
        entities, pairs = [Span(0, 1), Span(n // 2, n)], [Relation(0, 1), Relation(1, 0)]
        words, frames = rng.choices(_WORDS, k=n), [Frame(rng.randrange(n))]
        fields = words, heads, labels, entities, pairs[: 1 + (n > 1)], frames
        documents.append(Document(*fields, soft_heads=likely if soft else None))
    return documents


def check_agreement(task: Task, exported: ExportedModel, *, exact: bool) -> None:
    """Raise unless the export runs on other shapes than it traced, and agrees.

    Unless ``exact``, as after quantising, its outputs must only stay near the task's.
    """
    longest = min(task.encoder.max_pieces, 300)
    for lengths, soft in (((1,), False), ((2, 23, 5, 4, 16), True), ((longest,), False)):
        batches = task.processor.trials(documents := made_up(task, lengths, soft=soft))
        try:
            found = [part for batch in batches for part in _listed(exported.run(batch))]
            if max(lengths) < longest:  # an untrained model would find entities everywhere
                Predictor(exported).answered(documents[:1], "predict")
        except Exception as error:  # ONNX Runtime's share no base class
            problem = f"fails on sentences of {lengths} words ({str(error).strip():.300})"
            raise InputError(f"the export {problem}; keep using the model folder") from error
        with evaluating(task):  # in 32 bits, as the export is
            outputs = (as_arrays(task.readout(*task.outputs(batch))) for batch in batches)
            expected = [part for output in outputs for part in _listed(output)]
        for own, wanted in zip(found, expected, strict=True):
            margin = _TOLERANCE * np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
            alike = own.shape == wanted.shape and not np.isnan(own).any()
            if not (alike and (not exact or np.allclose(own, wanted, 0, margin))):
                problem = f"disagrees with the model on sentences of {lengths} words"
                raise InputError(f"the export {problem}; keep using the model folder")
            if not exact and len(lengths) > 1 and (drift := _drift(own, wanted)) > _MOST_DRIFT:
                raise InputError(f"in int8 the outputs drift by {drift:.0%}; export without int8")


def check_scores(model: Report, export: Report, monitor: str) -> None:
    """Raise if the export scores clearly lower than its model, by more than an answer or two."""
    if model["metric"] == export["metric"] and "labels" in model and monitor in model:
        gold = sum(row["gold"] for row in model["labels"].values())
        if model[monitor] - export[monitor] > _MOST_LOSS + 200 / max(gold, 1):
            scores = f"{export[monitor]:.2f}, and the model {model[monitor]:.2f}"
            raise InputError(f"on the validation data the export scores {scores}; leave int8 out")


def _drift(found: np.ndarray, wanted: np.ndarray) -> float:
    """The typical error, as a share of the outputs' own spread."""
    real = np.isfinite(wanted)
    return float(np.std(found[real] - wanted[real]) / max(np.std(wanted[real]), 1e-6))


def _listed(outputs: Arrays) -> Sequence[np.ndarray]:
    return outputs if isinstance(outputs, tuple) else [outputs]
