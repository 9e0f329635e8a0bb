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
from syntaxre.overriding import is_built_in, overrides
from syntaxre.prediction.exported import EXPORTS, TALLIES, ExportedModel
from syntaxre.processing.description import describe_processor
from syntaxre.storage import model_folder as files
from syntaxre.storage.model_card import write_card
from syntaxre.tasks.base import Task
from syntaxre.tasks.evaluation import evaluating
from syntaxre.training.exporting import checking, tracing

# These run in Python, outside the graph. `forward` and `encoded` are traced like our own.
_UNTRACED = (
    *("examples", "targets", "piece_counts", "make_batch", "collate", "decode", "answer"),
    *("annotate", "prepare", "stream"),
)
_METRIC_RULES = ("negative", "entity_types", "symmetric")


def export(
    task: Task, out: str | os.PathLike[str], *, int8: bool = False, overwrite: bool = False
) -> ExportedModel:
    """Write the model for ONNX Runtime, once it has agreed with the task on other shapes.

    Args:
        task: A trained task, as from `load`. Layers, encoders and pair features may be your own.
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

    config, tokenizer = task._config()
    rules = {name: vars(task.metric)[name] for name in _METRIC_RULES if name in vars(task.metric)}
    tally = {"name": task.metric.name, "options": rules}
    config["export"] = {**describe_processor(task.processor), "tally": tally, "int8": int8}
    with TemporaryDirectory() as scratch, evaluating(task), warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)  # of the made-up sentences
        draft = Path(scratch)
        (draft / files.TOKENIZER).write_text(tokenizer, encoding="utf-8")
        write_card(draft, config)

        def checked(*, exact: bool) -> ExportedModel:
            config["sha256"] = files.checksum(draft / files.GRAPH)
            (draft / files.CONFIG).write_text(json.dumps(config, indent=1) + "\n", "utf-8")
            checking.check_agreement(task, model := EXPORTS[task.name](draft), exact=exact)
            return model

        tracing.write_graph(
            task, task.processor.trial(checking.made_up(task, checking.TRACED)), draft / files.GRAPH
        )
        exported = checked(exact=True)
        if int8:
            tracing.write_int8(draft / files.GRAPH, draft / files.GRAPH)
            (draft / files.GRAPH_DATA).unlink(missing_ok=True)
            exported = checked(exact=False)
        exported.save_pretrained(folder, overwrite=True)
    return EXPORTS[task.name](folder)


def _check_exportable(task: object) -> None:
    if not isinstance(task, Task):
        raise InputError(f"export takes a task, as load gives for a model folder; got {task!r:.60}")
    own = [f"{type(task).__name__}.{hook}" for hook in _UNTRACED if overrides(task, hook)]
    own += ["the encoder's collate"] * overrides(task.encoder, "collate")
    parts = task.processor, task.processor.collator.aligner, getattr(task, "crf", task.processor)
    own += [type(part).__name__ for part in parts if not is_built_in(type(part))]
    own += [type(task).__name__] * (task.name not in EXPORTS)
    own += ["a metric of your own"] * (getattr(task.metric, "name", None) not in TALLIES)
    if own:
        raise InputError(f"an export holds no Python code, and so not {own[0]}; deploy the folder")
