"""``syntaxre suggest``."""

import sys
from typing import Annotated

import typer

import syntaxre
from syntaxre.cli import options
from syntaxre.cli.corpora import check_output, documents_in, write_to
from syntaxre.cli.models import Entities, Inputs, TypeMap, model_inputs, open_model
from syntaxre.errors import SkippedFaults


def suggest(
    context: typer.Context,
    model: options.Model,
    files: Inputs = None,
    count: Annotated[int, typer.Option(min=1, help="How many documents to choose.")] = 100,
    annotated: Annotated[
        list[str] | None, typer.Option(help="Files whose texts are left out. May be repeated.")
    ] = None,
    format: options.Format = None,
    parser: options.Parser = None,
    entities: Entities = None,
    type_map: TypeMap = None,
    aliases: options.Aliases = None,
    to: options.To = "jsonl",
    out: options.Out = None,
    batch_size: options.BatchSize = 64,
    device: options.Device = None,
    precision: options.PredictPrecision = None,
    task: options.TaskClass = None,
    skip_faults: options.SkipFaults = False,
) -> None:
    """Choose the unlabelled documents that are most worth annotating, with the model's guesses."""
    check_output(out, files, annotated, *model_inputs(locals()))
    opened, arguments = open_model(locals() | {"soft_heads": None, "reparse": None})
    with SkippedFaults(skip_faults) as faults:
        pool = documents_in(files or ["-"], format, None, faults.on_fault, "test")
        if annotated:
            arguments["annotated"] = documents_in(annotated, None, None, faults.on_fault, "train")
        chosen = syntaxre.suggest(opened, pool, count, **arguments, skip_faults=faults.on_fault)
    if len(chosen) < count:
        print(
            f"the input has only {len(chosen):,} texts that are new to the model", file=sys.stderr
        )
    write_to(chosen, out, context)
