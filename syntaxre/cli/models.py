"""``syntaxre evaluate`` and ``predict``: the commands that run a saved model."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import syntaxre
from syntaxre.cli import options
from syntaxre.cli.corpora import documents_in
from syntaxre.cli.tables import print_report
from syntaxre.errors import InputError
from syntaxre.tasks.hub import is_hub_name
from syntaxre.tasks.parsers import load_parser

Reparse = Annotated[
    bool | None, typer.Option(help="Replace the input's own trees; by default as in training.")
]
Inputs = Annotated[
    list[str] | None, typer.Argument(help="Text or any corpus format; by default stdin.")
]
Entities = Annotated[
    str | None, typer.Option(help="For input without entities: a NER model's folder, or 'parser'.")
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
    batch_size: options.BatchSize = 64,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on labelled data, from 0 to 100."""
    task, arguments = open_model(model, parser, soft_heads, batch_size, device)
    report = task.evaluate(
        documents_in(files, format, trees, split="test"), reparse=reparse, **arguments
    )
    if as_json:
        print(json.dumps(report))
    else:
        print_report(report)


def predict(
    model: options.Model,
    files: Inputs = None,
    format: options.Format = None,
    parser: options.Parser = None,
    reparse: Reparse = None,
    soft_heads: options.SoftHeads = None,
    trees: options.Trees = None,
    entities: Entities = None,
    all_pairs: AllPairs = False,
    to: options.To = "jsonl",
    batch_size: options.BatchSize = 64,
    device: options.Device = None,
) -> None:
    """Annotate documents, and print one JSON line for each, in order."""
    task, arguments = open_model(model, parser, soft_heads, batch_size, device)
    arguments |= pair_options(task, entities, all_pairs)
    if task.name == "parsing":
        arguments["soft_heads"] = soft_heads or 0
    if not files and sys.stdin.isatty():
        print("reading from the terminal; end with Ctrl-D", file=sys.stderr)
    documents = documents_in(files or ["-"], format, trees, split="test")
    syntaxre.write(task.stream(documents, reparse=reparse, **arguments), sys.stdout, to)


def pair_options(task: Any, entities: str | None, all_pairs: bool) -> dict[str, Any]:
    """The options of prediction that only relation models take."""
    if task.name == "relation":
        return {"entities": entities, "all_pairs": all_pairs}
    if entities or all_pairs:
        raise InputError(f"--entities and --all-pairs are for relation models, not {task.name}")
    return {}


def open_model(
    model: str, parser: str | None, soft_heads: int | None, batch_size: int, device: str | None
) -> tuple[Any, dict[str, Any]]:
    """The task on its device, and the options of its `predict` and `evaluate`."""
    if not Path(model).is_dir() and not is_hub_name(model):  # before the imports' seconds
        raise InputError("is no folder; give the --out of syntaxre train, or a Hub name", model)
    import torch

    try:
        target = torch.zeros(1, device=device or ("cuda" if torch.cuda.is_available() else "cpu"))
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"the device {device!r} is not available; try cpu") from error
    task = syntaxre.load(model).to(target.device)
    if task.name == "parsing":
        soft_heads = None  # the model's own, not its tokenizer's
    elif soft_heads and not parser:
        raise InputError("--soft-heads needs --parser")
    return task, {
        "batch_size": batch_size,
        "parser": load_parser(parser, soft_heads) if parser else None,
    }
