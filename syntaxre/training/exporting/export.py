"""From a task to a folder that runs without torch."""

import json
import os
import warnings
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from syntaxre.errors import InputError, InputWarning
from syntaxre.files import check_room
from syntaxre.formats.extras import require
from syntaxre.introspection import is_built_in
from syntaxre.prediction.exported import ExportedModel
from syntaxre.processing.description import describe_processor
from syntaxre.storage import model_folder as files
from syntaxre.storage.model_card import write_card
from syntaxre.tasks.base import Task
from syntaxre.tasks.description import describe_task
from syntaxre.tasks.inference import evaluating
from syntaxre.tasks.subclasses import IN_PYTHON, own_code
from syntaxre.text.annotations import Json
from syntaxre.training.exporting import checking, tracing

_METRIC_RULES = ("negative", "entity_types", "symmetric")


def export(
    task: Task, out: str | os.PathLike[str], *, int8: bool = False, overwrite: bool = False
) -> ExportedModel:
    """Write the model for ONNX Runtime, once it has agreed with the task on other shapes.

    Args:
        task: A trained task, as from `load`. It may be your own, if its processor decodes.
        out: The folder, which `load` opens.
        int8: Quantise the weights, for speed and a quarter of the size. Scores change a little.
        overwrite: Replace an export in ``out``.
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
    check_room(folder)
    if task.device.type != "cpu" or next(task.parameters()).dtype != torch.float32:
        task = deepcopy(task).to("cpu", torch.float32)

    config = describe_task(task)
    tokenizer = config["encoder"].pop("tokenizer")["json"]
    config["export"] = {"processor": describe_processor(task.processor), "field": task.field}
    config["export"] |= {"tally": _tally(task), "int8": int8}
    processor = type(task.processor)
    with TemporaryDirectory() as scratch, evaluating(task), warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)  # of the made-up sentences
        draft = Path(scratch)
        (draft / files.TOKENIZER).write_text(tokenizer, encoding="utf-8")
        write_card(draft, config)

        def checked(*, exact: bool) -> ExportedModel:
            config["sha256"] = files.checksum(draft / files.GRAPH)
            (draft / files.CONFIG).write_text(json.dumps(config, indent=1) + "\n", "utf-8")
            checking.check_agreement(
                task, model := ExportedModel(draft, task=processor), exact=exact
            )
            return model

        traced, other = checking.batches_to_trace(task)
        tracing.write_graph(task, traced, other, draft / files.GRAPH)
        exported = checked(exact=True)
        if int8:
            tracing.write_int8(draft / files.GRAPH, draft / files.GRAPH)
            (draft / files.GRAPH_DATA).unlink(missing_ok=True)
            exported = checked(exact=False)
        exported.save_pretrained(folder, overwrite=True)
    return ExportedModel(folder, task=processor)


def _check_exportable(task: object) -> None:
    if not isinstance(task, Task):
        raise InputError(f"export takes a task, as load gives for a model folder; got {task!r:.60}")
    if hook := own_code(task, IN_PYTHON):
        raise InputError(
            f"an export runs no Python of the task's, and so not {hook}; decode in its processor, "
            "or deploy the model folder"
        )


def _tally(task: Task) -> dict[str, Json] | None:
    """The metric as a tally that needs no torch, if it is one of ours and is fed as ours are."""
    metric = getattr(task, "metric", None)
    if not is_built_in(type(metric)) or own_code(task, ("score",)):
        return None
    rules = {name: vars(metric)[name] for name in _METRIC_RULES if name in vars(metric)}
    return {"name": task.metric.name, "options": rules}
