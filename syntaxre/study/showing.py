"""A model's predictions, drawn on the trees that it read."""

import os
from typing import Any

from syntaxre.drawing.pictures import Picture, draw
from syntaxre.errors import InputError
from syntaxre.loading import load
from syntaxre.nn.layer import GraphLayer
from syntaxre.prediction.chunks import Inputs
from syntaxre.processing.examples import Example
from syntaxre.processing.fields import field_named
from syntaxre.tasks.base import Task


def show(
    model: Task | str | os.PathLike[str],
    inputs: Inputs,
    *,
    layer: int | None = None,
    **options: Any,
) -> list[Picture]:
    """Predict, and draw each related pair, each predicate, or else each sentence.

    The more attention the graph layer pays along an arc, the wider is its line.

    Args:
        model: A task, or its folder.
        inputs: As for `Task.predict`.
        layer: The graph layer whose attention to draw, from 0; by default the mean of all.
        options: Those of `Task.predict`.

    Returns:
        The pictures, in the order of the inputs.

    Examples:
        >>> [picture] = show("model", ["<e1>Mia</e1> runs <e2>Zorbo</e2>."])
        >>> picture.save("pair.svg")
    """
    task = load(model) if isinstance(model, str | os.PathLike) else model
    if not isinstance(task, Task):
        raise InputError("an export keeps no attention to show; give the folder of syntaxre train")
    gnn = task.encoder.gnn
    depth = gnn.options["num_layers"] if isinstance(gnn, GraphLayer) else 0
    if layer is not None and not -depth <= layer < depth:
        raise InputError(f"the model has {depth} graph layers, counted from 0; got {layer}")
    field, pictures = field_named(task.field), []
    # A task that finds its entities is drawn a sentence at a time, with all of its pairs.
    prunes = task.encoder.needs_trees and "entities" not in field.fills
    for document in task.stream(inputs, **options):
        graph, title = task.processor.graph, document.id
        views = field.views(document)
        shown = [(view, task.examples([view], "predict")) for view in views]
        if document.words and not any(examples for _, examples in shown):
            bare = document.replace(frames=())
            pictures.append(draw(bare, title=title, notes=["Nothing was found."]))
        for view, examples in shown:
            for example in examples:
                fits = example.size <= task.encoder.budget
                pictures.append(
                    draw(
                        view,
                        words=example.context,
                        graph=graph if prunes else "full",
                        attention=_attention(task, example, layer) if depth and fits else None,
                        title=title,
                        notes=[] if fits else ["Read in windows, so attention is not drawn."],
                    )
                )
    return pictures


def _attention(task: Task, example: Example, layer: int | None) -> list[list[float]]:
    batch = task.transfer_batch_to_device(task.collate([example]), task.device, 0)
    with task.predicting():
        weights = task.encoder.attention_weights(batch)[:, 0]
    return (weights.mean(0) if layer is None else weights[layer]).tolist()
