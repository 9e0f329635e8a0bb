"""Scores as the probability of being right, by Platt scaling on validation data."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from syntaxre.prediction.mistakes import claims, fact_claims
from syntaxre.processing.base import Curves, Processor
from syntaxre.text.annotations import Fact, Frame, Json, Relation, Span
from syntaxre.text.document import Document

Scored = TypeVar("Scored", Span, Relation, Fact)

_NEGATIVE, _TRIPLES = "negative pairs", "triples"
_LEAST_ANSWERS, _FOLDS, _BINS = 5, 5, 10
_SATURATED = 1e-7  # 32 bits cannot tell probabilities apart that are nearer to 1
# The intercept that a curve is pulled towards, and how hard. It tells only on very little data.
_OWN_SCORES, _USUAL_TRIPLES = (0.0, 0.1), (-2.5, 2.0)
_LEAST_SLOPE = 0.05  # the order of the answers is kept


def calibrated(
    document: Document, curves: Curves | None, fills: Collection[str], negative: str | None
) -> Document:
    """The prediction with calibrated scores. A relation's score covers its entities too, and
    an argument's its predicate.
    """
    if curves is None:
        return document

    def mapped(item: Scored, kind: str, before: float = 1, after: float = 1) -> Scored:
        if item.score is None:
            return item
        score = item.score * before
        if curve := (curves or {}).get(kind):
            score = float(sigmoid(curve["slope"] * logit(score) + curve["intercept"]))
        return replace(item, score=score * after)

    def relation(link: Relation) -> Relation:
        if link.label == negative:
            return mapped(link, _NEGATIVE)
        scores = (document.entities[i].score for i in (link.head, link.tail))
        ends = [score for score in scores if score is not None and 0 <= score <= 1]
        if _TRIPLES in curves and link.score is not None:
            # In a product, the entities' smoothed scores would drown the relation's sharper one.
            mean = float(sigmoid(logit([link.score, *ends]).mean()))
            return mapped(replace(link, score=mean), _TRIPLES)
        both = float(np.prod(ends))
        # Another model's entities were not there when the curve was fitted.
        return mapped(link, "relations", *((both, 1) if "entities" in fills else (1, both)))

    def frame(own: Frame) -> Frame:
        return own.moved(int, lambda span: mapped(span, "frames", after=own.score or 1))

    changes: dict[str, Json] = {}
    if "relations" in fills and document.relations:
        changes["relations"] = [*map(relation, document.relations)]
    if curves and "entities" in fills:
        changes["entities"] = [mapped(span, "entities") for span in document.entities]
    if curves and "facts" in fills:
        changes["facts"] = [mapped(fact, "facts") for fact in document.facts]
    if "frames" in fills:
        changes["frames"] = [*map(frame, document.frames)]
    return document.replace(**changes) if changes else document


def fit_curves(
    compared: Iterable[tuple[Document, Document]], fills: Collection[str], processor: Processor
) -> dict[str, dict[str, Json]]:
    """From gold documents, each with a prediction that has the model's own scores."""
    outcomes: dict[str, list[tuple[float, bool]]] = {}
    links = _TRIPLES if {"entities", "relations"} <= {*fills} else "relations"
    raw: Curves = {_TRIPLES: {}} if links == _TRIPLES else {}
    for gold, found in compared:
        found = calibrated(found, raw, fills, processor.negative)
        if "facts" in fills:
            true = fact_claims(gold, processor.symmetric)
            said = fact_claims(found, processor.symmetric).items()
            outcomes.setdefault("facts", []).extend((p or 0, own in true) for own, p in said)
        for part in fills:
            wanted = dict(claims(gold, part, processor.symmetric))
            for claim, score in claims(found, part, processor.symmetric):
                kind = part
                if part == "relations":
                    kind = _NEGATIVE if claim[1] == processor.negative else links
                if score is not None:
                    outcomes.setdefault(kind, []).append((score, claim in wanted))
    return {
        kind: _curve(np.array(own, float), _USUAL_TRIPLES if kind == _TRIPLES else _OWN_SCORES)
        for kind, own in outcomes.items()
        if len(own) >= _LEAST_ANSWERS
    }


def calibration_error(scores: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between score and precision, in points, over ten bins of equal width."""
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    return 100 * float(np.abs(np.bincount(bins, scores - right)).sum()) / len(scores)


def _curve(outcomes: np.ndarray, prior: tuple[float, float]) -> dict[str, Json]:
    """The error is that of each fifth of the answers, under the curve of the other four."""
    scores, right = outcomes.T
    logits, folds, held_out = logit(scores), np.arange(len(scores)) % _FOLDS, np.empty_like(scores)
    for own in (folds == number for number in range(_FOLDS)):
        slope, intercept = platt(logits[~own], right[~own], prior)
        held_out[own] = sigmoid(slope * logits[own] + intercept)
    slope, intercept = platt(logits, right, prior)
    errors = {"error": calibration_error(held_out, right)}
    errors["error_before"] = calibration_error(scores, right)
    return {"slope": slope, "intercept": intercept, "answers": len(scores), **errors}


def platt(
    logits: np.ndarray, right: np.ndarray, prior: tuple[float, float] = _OWN_SCORES
) -> list[float]:
    """The slope and intercept of a logistic regression, on Platt's (1999) softened targets."""
    from scipy.optimize import minimize

    usual, pull = [1.0, prior[0]], prior[1]
    hits, misses = right.sum(), (1 - right).sum()
    targets = np.where(right, (hits + 1) / (hits + 2), 1 / (misses + 2))

    def loss(curve: np.ndarray) -> float:
        z = curve[0] * logits + curve[1]
        return (np.logaddexp(0, z) - targets * z).sum() + pull * ((curve - usual) ** 2).sum()

    return minimize(loss, usual, bounds=[(_LEAST_SLOPE, None), (None, None)]).x.tolist()


def logit(scores: Json) -> Json:
    clipped = np.clip(scores, _SATURATED, 1 - _SATURATED)
    return np.log(clipped / (1 - clipped))


def sigmoid(logits: Json) -> Json:
    return np.exp(-np.logaddexp(0, -logits))
