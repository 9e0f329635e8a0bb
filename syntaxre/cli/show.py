"""``syntaxre show``."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

import syntaxre
from syntaxre.cli import options
from syntaxre.cli.corpora import documents_in
from syntaxre.cli.models import (
    AllPairs,
    Entities,
    FindPredicates,
    Inputs,
    Reparse,
    ReplaceEntities,
    TypeMap,
    model_inputs,
    open_model,
)
from syntaxre.errors import InputError, SkippedFaults
from syntaxre.files import replace_file
from syntaxre.guard import check_apart


def show(
    model: options.Model,
    files: Inputs = None,
    out: Annotated[Path | None, typer.Option(help="The HTML page to write.")] = None,
    svg: Annotated[Path | None, typer.Option(help="A folder for each picture as SVG.")] = None,
    layer: Annotated[
        int | None, typer.Option(help="Draw this layer's attention, from 0; by default the mean.")
    ] = None,
    max_documents: Annotated[int, typer.Option(min=1, help="The most documents to draw.")] = 100,
    format: options.Format = None,
    parser: options.Parser = None,
    reparse: Reparse = None,
    soft_heads: options.SoftHeads = None,
    trees: options.Trees = None,
    entities: Entities = None,
    replace_entities: ReplaceEntities = False,
    type_map: TypeMap = None,
    all_pairs: AllPairs = False,
    find_predicates: FindPredicates = False,
    rolesets: options.Rolesets = None,
    batch_size: options.BatchSize = 64,
    device: options.Device = None,
    task: options.TaskClass = None,
    skip_faults: options.SkipFaults = False,
) -> None:
    """Draw a model's predictions on their trees, with its attention."""
    if out is None and svg is None:
        raise InputError("give --out PAGE.html, --svg FOLDER, or both")
    if out is not None and out.suffix.lower() not in (".html", ".htm"):
        raise InputError("is the page to write, so its name must end in .html", str(out))
    check_apart(
        [out, *(svg.glob("*.svg") if svg else ())], files or "-", trees, *model_inputs(locals())
    )
    opened, arguments = open_model(locals())
    from syntaxre.study.report.pages import render

    with SkippedFaults(skip_faults) as faults:
        given = documents_in(files or ["-"], format, trees, faults.on_fault, "test")
        documents = [*islice(given, max_documents + 1)]
        if len(documents) > max_documents:
            print(f"only the first {max_documents} are drawn; see --max-documents", file=sys.stderr)
        arguments["skip_faults"] = faults.on_fault
        pictures = syntaxre.show(opened, documents[:max_documents], layer=layer, **arguments)
    if out is not None:
        replace_file(out, render("pictures.html", pictures=pictures))
    if svg is not None:
        for number, picture in enumerate(pictures, 1):
            replace_file(svg / f"{number}.svg", picture.svg + "\n")
        if (older := svg / f"{len(pictures) + 1}.svg").exists():
            print(f"{older} and those after it are left from before", file=sys.stderr)
    print(f"the pictures ({len(pictures)}) are in {out or svg}", file=sys.stderr)
