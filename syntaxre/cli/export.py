"""``syntaxre export``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import syntaxre
from syntaxre.cli import options
from syntaxre.cli.corpora import documents_in
from syntaxre.cli.tables import print_json, print_report
from syntaxre.errors import InputError, SkippedFaults
from syntaxre.storage.model_folder import check_spares


def export(
    model: options.Model,
    out: Annotated[Path, typer.Option(help="The folder to write.")],
    int8: Annotated[
        bool,
        typer.Option(
            "--int8", help="Quantise the weights, to run faster at a quarter of the size."
        ),
    ] = False,
    val: Annotated[
        list[str] | None, typer.Option(help="Labelled files to score both models on.")
    ] = None,
    task: options.TaskClass = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an export.")] = False,
    skip_faults: options.SkipFaults = False,
    as_json: options.Json = False,
) -> None:
    """Write a model for ONNX Runtime, which predicts without torch."""
    check_spares(out, val)
    with SkippedFaults(skip_faults) as faults:
        documents = [*documents_in(val or [], None, None, faults.on_fault, "test", as_gold=True)]
    original = syntaxre.load(model, task=task)
    if isinstance(original, syntaxre.ExportedModel):
        raise InputError("is an export already; give the folder of syntaxre train", model)
    exported = syntaxre.export(original, out, int8=int8, val=documents or None, overwrite=overwrite)
    print(f"the export is in {out}", file=sys.stderr)
    own = exported.reports
    reports = {"model": own["val, before export"], "export": own["val"]} if documents else {}
    if as_json:
        print_json(reports)
        return
    for name, report in reports.items():
        print_report(report, name, labels=False)
