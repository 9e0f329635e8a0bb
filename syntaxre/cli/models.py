"""``syntaxre evaluate`` and ``predict``: the commands that run a saved model."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import syntaxre
from syntaxre.cli import options
from syntaxre.cli.corpora import (
    Cues,
    Status,
    check_output,
    documents_in,
    in_bursts,
    status_marker,
    write_to,
)
from syntaxre.cli.tables import print_json, print_report
from syntaxre.errors import InputError, SkippedFaults
from syntaxre.parsing.tree_source import TreeSource
from syntaxre.plain import plain
from syntaxre.prediction.resuming import write_resumably
from syntaxre.processing.fields import field_named
from syntaxre.storage.hub import is_hub_name, model_folder
from syntaxre.storage.model_folder import digest_of, is_model, model_files, read_config
from syntaxre.text.annotations import Json

if TYPE_CHECKING:
    from syntaxre.tasks.base import Task

_FOR_PAIRS = ("entities", "replace_entities", "type_map", "all_pairs")
_FOR_FIELDS = {"aliases": "facts", "find_predicates": "frames", "rolesets": "frames"}
# These may change when a run resumes.
_ANY_RUN = {"files", "out", "resume", "batch_size", "device", "precision", "skip_faults"}

Reparse = Annotated[
    bool | None, typer.Option(help="Replace the input's own trees; by default as in training.")
]
Inputs = Annotated[
    list[str] | None, typer.Argument(help="Text or any corpus format; by default stdin.")
]
Entities = Annotated[
    str | None, typer.Option(help="For input without entities: a NER model's folder, or 'parser'.")
]
ReplaceEntities = Annotated[
    bool,
    typer.Option("--replace-entities", help="Drop the input's own entities, and use --entities."),
]
TypeMap = Annotated[
    list[str] | None, typer.Option(help="FROM:TO renames an entity type. May be repeated.")
]
Threshold = Annotated[
    float | None,
    typer.Option(
        help="The model's decision threshold: lower raises recall. Scores are on another scale."
    ),
]
MinScore = Annotated[
    float, typer.Option(min=0, max=1, help="Leave out what has a lower printed score.")
]
FindPredicates = Annotated[
    bool,
    typer.Option(
        "--find-predicates", help="Drop the input's predicates, and let the role model find them."
    ),
]
AllPairs = Annotated[
    bool, typer.Option("--all-pairs", help="Classify all candidates, not the listed pairs.")
]


def evaluate(
    model: options.Model,
    files: Annotated[list[str], typer.Argument(help="Labelled files or folders, or 'semeval'.")],
    format: options.Format = None,
    parser: options.Parser = None,
    reparse: Reparse = None,
    soft_heads: options.SoftHeads = None,
    trees: options.Trees = None,
    entities: Annotated[
        str | None, typer.Option(help="Score from end to end, with this NER model or 'parser'.")
    ] = None,
    type_map: TypeMap = None,
    aliases: options.Aliases = None,
    find_predicates: FindPredicates = False,
    errors: Annotated[
        Path | None, typer.Option(help="A CSV file to list the misses and false alarms in.")
    ] = None,
    batch_size: options.BatchSize = 64,
    threshold: Threshold = None,
    device: options.Device = None,
    precision: options.PredictPrecision = None,
    task: options.TaskClass = None,
    skip_faults: options.SkipFaults = False,
    as_json: options.Json = False,
) -> None:
    """Score a model on labelled data, from 0 to 100."""
    check_output(errors, files, trees, *model_inputs(locals()))
    opened, arguments = open_model(locals())
    arguments.pop("soft_heads", None)
    if errors:
        arguments["errors"] = errors
    with SkippedFaults(skip_faults) as faults:
        documents = documents_in(files, format, trees, faults.on_fault, "test", as_gold=True)
        report = opened.evaluate(documents, **arguments, skip_faults=faults.on_fault)
    if faults.count:
        report["skipped"] = faults.count
    if as_json:
        print_json(report)
    else:
        print_report(report)


def predict(
    context: typer.Context,
    model: options.Model,
    files: Inputs = None,
    format: options.Format = None,
    parser: options.Parser = None,
    reparse: Reparse = None,
    soft_heads: options.SoftHeads = None,
    trees: options.Trees = None,
    entities: Entities = None,
    replace_entities: ReplaceEntities = False,
    type_map: TypeMap = None,
    all_pairs: AllPairs = False,
    aliases: options.Aliases = None,
    find_predicates: FindPredicates = False,
    rolesets: options.Rolesets = None,
    min_score: MinScore = 0.0,
    status: Status = False,
    cues: Cues = None,
    to: options.To = "jsonl",
    out: options.Out = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue an interrupted run that wrote to --out.")
    ] = False,
    batch_size: options.BatchSize = 64,
    threshold: Threshold = None,
    device: options.Device = None,
    precision: options.PredictPrecision = None,
    task: options.TaskClass = None,
    skip_faults: options.SkipFaults = False,
) -> None:
    """Annotate documents, and print one JSON line for each, in order."""
    resumable = out and to == "jsonl" and out.suffix == ".jsonl" and not out.is_char_device()
    if resume and not resumable:
        raise InputError("--resume needs --out FILE.jsonl, in the format jsonl")
    check_output(out, files, trees, cues, *model_inputs(locals()))
    marker = status_marker(status, cues) or False
    opened, arguments = open_model(locals())
    if not files and sys.stdin.isatty():
        print("reading from the terminal; end with Ctrl-D", file=sys.stderr)
    with SkippedFaults(skip_faults) as faults:
        documents = documents_in(files or ["-"], format, trees, faults.on_fault, "test")
        arguments |= {"min_score": min_score, "status": marker}
        stream = partial(opened.stream, **arguments, skip_faults=faults.on_fault)
        if not (out and resumable):
            own = {
                "field": field_named(opened.field).fills[-1],
                "negative": opened.processor.negative,
            }
            found = in_bursts(stream, documents, files or ["-"])
            write_to(found, out, context, **own if to == "triples" else {})
            return
        settings = {name: context.params[name] for name in context.params.keys() - _ANY_RUN}
        settings = plain({k: v for k, v in settings.items() if v or k not in _FOR_FIELDS})
        settings["model"] = read_config(model_folder(model)).get("sha256", model)
        named = (model_folder(model), entities, parser)
        settings["models"] = [
            digest_of(Path(name)) for name in named if name and is_model(Path(name))
        ]
        if done := write_resumably(stream, documents, out, settings, resume=resume):
            print(f"the first {done:,} documents were answered before", file=sys.stderr)


def model_inputs(flags: dict[str, Json]) -> list[object]:
    """The files of the models and tables that a command reads."""
    models = [model_files(flags[name]) for name in ("model", "entities", "parser") if flags[name]]
    return [*models, flags.get("aliases"), flags.get("rolesets")]


def _place(task: "Task", device: str | None, precision: str | None) -> None:
    from syntaxre.tasks.precision import HALF, best_device, default_precision

    try:
        task.to(device or best_device())
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"the device {device!r} is not available; try cpu") from error
    task.predict_precision = precision
    if precision is None and default_precision(task.device, task.encoder.dim) == HALF:
        print(f"predicting in {HALF}; see --precision", file=sys.stderr)


def open_model(flags: dict[str, Json]) -> tuple["Task", dict[str, Json]]:
    """A command's task on its device, and the options of its `stream`."""
    model, device = flags["model"], flags["device"]
    if not Path(model).is_dir() and not is_hub_name(model):  # before the imports' seconds
        raise InputError("is not a folder; give the --out of syntaxre train, or a Hub name", model)
    task = syntaxre.load(model, task=flags["task"])
    if isinstance(task, syntaxre.ExportedModel):
        if flags.get("precision"):
            raise InputError("is an export, whose precision is fixed; leave --precision out", model)
        task.to(device or "cpu")
    else:
        _place(task, device, flags.get("precision"))
    if flags.get("threshold") is not None:
        task.decision_threshold = flags["threshold"]
    own = {name: flags[name] for name in _FOR_PAIRS if flags.get(name)}
    if own and not task.processor.reads_entities:
        raise InputError(f"--{min(own).replace('_', '-')} is for relation models, not {task.name}")
    for name in filter(flags.get, _FOR_FIELDS):
        if task.field != _FOR_FIELDS[name]:
            kind = _FOR_FIELDS[name].replace("frames", "roles")
            raise InputError(f"--{name.replace('_', '-')} is for models of {kind}, not {task.name}")
        own[name] = flags[name]
    if flags["soft_heads"] and "heads" in field_named(task.field).fills:
        own["soft_heads"] = flags["soft_heads"]
    if "type_map" in own:
        remedy = "write FROM:TO, such as PERSON:Peop"
        own["type_map"] = dict(options.split_pairs(own["type_map"], "--type-map", remedy))
    trees = TreeSource(
        flags["parser"], soft_heads=None if "soft_heads" in own else flags["soft_heads"]
    )
    shared = {name: flags[name] for name in ("batch_size", "reparse")}
    return task, {**shared, **own, "parser": trees.parser}
