"""From a task to a folder that runs without torch."""

import os
import warnings
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from syntaxre.errors import InputError, InputWarning
from syntaxre.files import check_room
from syntaxre.formats import stream
from syntaxre.formats.extras import require
from syntaxre.introspection import is_built_in, overridden
from syntaxre.prediction.exported import ExportedModel
from syntaxre.prediction.predictor import Labelled
from syntaxre.processing.description import describe_processor
from syntaxre.storage import model_folder as files
from syntaxre.storage.model_card import write_card
from syntaxre.tasks.base import Task
from syntaxre.tasks.modes import evaluating
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document
from syntaxre.training.exporting import checking, tracing

_METRIC_RULES = ("negative", "entity_types", "symmetric")


def export(
    task: Task,
    out: str | os.PathLike[str],
    *,
    int8: bool = False,
    val: Labelled | None = None,
    overwrite: bool = False,
) -> ExportedModel:
    """Write the model for ONNX Runtime, once it has agreed with the task on other shapes.

    Args:
        task: A trained task, as from `load`. It may be your own, if its processor decodes.
        out: The folder, which `load` opens.
        int8: Quantise the weights, for speed and a quarter of the size. Scores change a little.
        val: Labelled data. The export's card gets its own scores on that, and one that loses
            over 2 points there is refused.
        overwrite: Replace an export in ``out``.

    Returns:
        The export, loaded from ``out``.

    Examples:
        >>> export(load("model"), "served").labels
        ['leads', 'no_relation', 'owns']
    """
    _check_exportable(task)
    for library in ("onnxruntime", "onnxscript"):
        require(library, "onnx")
    folder = Path(out)
    if (folder / files.WEIGHTS).exists():
        raise InputError(
            "holds a trained model, which is never replaced; choose another folder", str(folder)
        )
    if not overwrite:
        files.check_free(folder, "ask to overwrite it")
    files.check_spares(folder, val)
    check_room(folder)
    if task.device.type != "cpu" or next(task.parameters()).dtype != torch.float32:
        task = deepcopy(task).to("cpu", torch.float32)

    with TemporaryDirectory() as scratch, evaluating(task):
        draft = _Draft(task, Path(scratch), folder, int8)
        with warnings.catch_warnings(action="ignore", category=InputWarning):  # of made-up input
            paths = draft.graph, draft.folder / files.LATER_GRAPH
            for path, (traced, other) in zip(paths, checking.batches_to_trace(task), strict=False):
                tracing.write_graph(task, traced, other, path)
            checking.check_agreement(task, draft.opened(), exact=True)
            if int8:
                tracing.write_int8(draft.graph, draft.graph)
                (draft.folder / files.GRAPH_DATA).unlink(missing_ok=True)
                checking.check_agreement(task, draft.opened(), exact=False)
        if val is not None:
            documents = [
                *stream([val] if isinstance(val, Document | Mapping) else val, as_gold=True)
            ]
            report = draft.opened().evaluate(documents)
            checking.check_scores(model := task.evaluate(documents), report, task.monitor)
            draft.config["scores"] = {"val": report, "val, before export": model}
        draft.opened().save_pretrained(folder, overwrite=True)
    return ExportedModel(folder, task=type(task.processor))


class _Draft:
    """An export in a scratch folder."""

    def __init__(self, task: Task, folder: Path, out: Path, int8: bool) -> None:
        self.out = out
        self.folder, self.graph, self.processor = folder, folder / files.GRAPH, task.processor
        self.config: dict[str, Json] = task.description()
        if int8:  # the model's scores are not the export's
            self.config["scores"] = {}
        self.config["export"] = {
            "processor": describe_processor(task.processor),
            "field": task.field,
            "tally": _tally(task),
            "int8": int8,
        }
        tokenizer = self.config["encoder"].pop("tokenizer")["json"]
        (folder / files.TOKENIZER).write_text(tokenizer, encoding="utf-8")

    def opened(self) -> ExportedModel:
        write_card(self.folder, self.config)
        files.write_config(self.folder, self.config, files.GRAPH, self.out)
        return ExportedModel(self.folder, task=type(self.processor))


def _check_exportable(task: object) -> None:
    if not isinstance(task, Task):
        raise InputError(f"export takes a task, as load gives for a model folder; got {task!r:.60}")
    if hook := overridden(type(task), ("decode", "stream")):
        raise InputError(
            f"an export runs no Python of the task's, and so not {hook}; decode in its processor, "
            "or deploy the model folder"
        )


def _tally(task: Task) -> dict[str, Json] | None:
    """The metric as a tally that needs no torch, if it is one of ours and is fed as ours are."""
    metric = getattr(task, "metric", None)
    if not is_built_in(type(metric)) or overridden(type(task), ("score",)):
        return None
    rules = {name: vars(metric)[name] for name in _METRIC_RULES if name in vars(metric)}
    return {"name": task.metric.name, "options": rules}
