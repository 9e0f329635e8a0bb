"""``syntaxre jackknife``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import syntaxre
from syntaxre.cli import options
from syntaxre.cli.config import parse_settings
from syntaxre.cli.corpora import Files, documents_in
from syntaxre.errors import SkippedFaults


def jackknife(
    context: typer.Context,
    files: Files,
    format: options.Format = None,
    trees: options.Trees = None,
    skip_faults: options.SkipFaults = False,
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
    reading = ("files", "format", "trees", "skip_faults")
    training = {name: value for name, value in arguments.items() if name not in reading}
    with SkippedFaults(skip_faults) as faults:
        documents = [*documents_in(files, format, trees, faults.on_fault)]
    parsed = syntaxre.jackknife(documents, **training, **parse_settings(context, settings or ()))
    syntaxre.write(parsed, sys.stdout)
