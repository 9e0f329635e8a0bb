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
    backbone: options.Backbone = None,
    settings: options.Settings = None,
    epochs: options.Epochs = None,
    lr: options.Lr = None,
    new_lr: options.NewLr = None,
    batch_size: options.TrainBatch = None,
    seed: options.Seed = 0,
    accelerator: options.Accelerator = None,
    precision: options.Precision = None,
    overwrite: options.Overwrite = False,
    config: options.Config = None,
) -> None:
    """Print a corpus with gold trees as JSON lines, parsed by parsers that did not see it."""
    arguments = options.training_arguments(locals())
    training = {k: v for k, v in arguments.items() if k not in ("files", "format", "trees")}
    documents = documents_in(files, format, trees)
    parsed = syntaxre.jackknife(documents, **training, **parse_settings(context, settings or ()))
    syntaxre.write(parsed, sys.stdout)
