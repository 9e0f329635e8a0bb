"""A model's predictions, drawn on the trees that it read."""

import os
from collections.abc import Iterator
from typing import Any

from syntaxre.drawing.pictures import Picture, draw
from syntaxre.errors import InputError
from syntaxre.nn.layer import GraphLayer
from syntaxre.tasks import inference
from syntaxre.tasks.base import Task
from syntaxre.tasks.examples import Example
from syntaxre.tasks.loading import load
from syntaxre.tasks.relation import RelationTask
from syntaxre.text.annotations import Relation
from syntaxre.text.document import Document


def show(
    model: Task | str | os.PathLike[str], inputs: Any, *, layer: int | None = None, **options: Any
) -> list[Picture]:
    """Predict, and draw each related pair, each predicate, or else each sentence.

    The more attention the graph layer pays along an arc, the wider is its line.

    Args:
        model: A task, or its folder.
        inputs: As for `Task.predict`.
        layer: The graph layer whose attention to draw, from 0; by default the mean of all.
        options: Those of `Task.predict`.
    """
    task = model if isinstance(model, Task) else load(model)
    gnn = task.encoder.gnn
    depth = gnn.options["num_layers"] if isinstance(gnn, GraphLayer) else 0
    if layer is not None and not -depth <= layer < depth:
        raise InputError(f"the model has {depth} graph layers, counted from 0; got {layer}")
    pictures = []
    for document in task.stream(inputs, **options):
        for view in _views(task, document):
            graph, title = getattr(task, "graph", "full"), document.id
            answered = view.relations or not isinstance(task, RelationTask)
            examples = task.examples([view], "predict") if answered else []
            if not examples and view.words:
                pictures.append(draw(view, title=title, notes=["Nothing was found."]))
            for example in examples:
                fits = example.size <= task.encoder.budget
                pictures.append(
                    draw(
                        view,
                        words=example.context,
                        graph=graph if task.encoder.needs_trees else "full",
                        attention=_attention(task, example, layer) if depth and fits else None,
                        title=title,
                        notes=[] if fits else ["Read in windows, so attention is not drawn."],
                    )
                )
    return pictures


def _views(task: Task, document: Document) -> Iterator[Document]:
    """The document once for each of its pairs or predicates, with only that one on it."""
    if isinstance(task, RelationTask) and document.relations:
        pairs: dict[tuple[int, int], list[Relation]] = {}
        for r in document.relations:
            pairs.setdefault((r.head, r.tail), []).append(Relation(0, 1, r.label, r.score))
        for ends, relations in pairs.items():
            entities = [document.entities[end] for end in ends]
            yield document.replace(entities=entities, relations=relations, frames=())
    elif task.name == "srl" and document.frames:
        for frame in document.frames:
            yield document.replace(entities=(), relations=(), frames=[frame])
    else:
        yield document.replace(frames=())


def _attention(task: Task, example: Example, layer: int | None) -> list[list[float]]:
    with inference.evaluating(task):
        [(_, batch)] = inference.batches(task, [example], 1)
        weights = task.encoder.attention_weights(batch)[:, 0]
    return (weights.mean(0) if layer is None else weights[layer]).tolist()
