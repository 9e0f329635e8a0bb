"""``syntaxre jackknife``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import syntaxre
from syntaxre.cli import options
from syntaxre.cli.config import parse_settings
from syntaxre.cli.corpora import Files, documents_in


def jackknife(
    context: typer.Context,
    files: Files,
    format: options.Format = None,
    trees: options.Trees = None,
    folds: Annotated[int, typer.Option(help="How many parsers to train.")] = 5,
    soft_heads: options.SoftHeads = None,
    out: Annotated[Path | None, typer.Option(help="Keep the parsers here, and resume.")] = None,
    backbone: Annotated[
        str, typer.Option(help="A Hub name or a folder.")
    ] = "FacebookAI/roberta-base",
    epochs: Annotated[int, typer.Option(help="Passes over the data.")] = 5,
    lr: Annotated[float, typer.Option(help="The backbone's peak learning rate.")] = 3e-5,
    batch_size: options.BatchSize = 32,
    seed: Annotated[int, typer.Option(help="Seeds the parsers' training.")] = 0,
    settings: Annotated[
        list[str] | None, typer.Option("--set", help="NAME=VALUE for any argument of training.")
    ] = None,
) -> None:
    """Print a corpus with gold trees as JSON lines, parsed by parsers that did not see it."""
    training = {
        "backbone": backbone,
        "epochs": epochs,
        "lr": lr,
        "batch_size": batch_size,
        "seed": seed,
    }
    parsed = syntaxre.jackknife(
        documents_in(files, format, trees),
        folds=folds,
        soft_heads=soft_heads or 0,
        out=out,
        **training | parse_settings(context, settings or ()),
    )
    syntaxre.write(parsed, sys.stdout)
