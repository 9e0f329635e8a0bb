"""``syntaxre train``."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

import syntaxre
from syntaxre.cli import options
from syntaxre.cli.config import parse_settings
from syntaxre.cli.options import flag
from syntaxre.cli.tables import print_json, print_report
from syntaxre.errors import InputError


def train(
    context: typer.Context,
    task: Annotated[
        str, typer.Argument(help="relation, srl, ner, parsing, extraction, facts or MODULE:CLASS.")
    ],
    train: options.Train,
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    val: options.Val = None,
    test: Annotated[
        list[str] | None, typer.Option(help="Files to score the saved model on.")
    ] = None,
    format: options.Format = None,
    parser: options.Parser = None,
    soft_heads: options.SoftHeads = None,
    reparse: options.Reparse = False,
    trees: options.Trees = None,
    treebank: options.Treebank = None,
    limit: options.Limit = None,
    skip_faults: options.SkipFaults = False,
    model: Annotated[
        str | None,
        flag(
            "Model",
            "plain (the default), gcn, gat, agcn, agcn+, late, joint or MODULE:FUNCTION.",
        ),
    ] = None,
    backbone: options.Backbone = None,
    start_from: Annotated[
        str | None,
        flag("Model", "A trained model to go on from, in place of a backbone.", "--from"),
    ] = None,
    num_layers: options.NumLayers = None,
    graph: options.Graph = None,
    marking: options.Marking = None,
    context_pieces: options.Context = None,
    threshold: options.Threshold = None,
    settings: options.Settings = None,
    negative: options.Negative = None,
    pairs: options.Pairs = None,
    negative_rate: options.NegativeRate = None,
    type_pairs: options.TypePairs = None,
    symmetric: options.Symmetric = None,
    sentence_gap: options.SentenceGap = None,
    epochs: options.Epochs = None,
    lr: options.Lr = None,
    new_lr: options.NewLr = None,
    batch_size: options.TrainBatch = None,
    accumulate: options.Accumulate = None,
    patience: options.Patience = None,
    max_time: Annotated[
        str | None, flag("Training", "Stop after this long, such as 45m or 1h30m.")
    ] = None,
    logger: Annotated[
        list[str] | None, flag("Training", "csv, tensorboard, wandb or mlflow. May be repeated.")
    ] = None,
    seed: options.Seed = 0,
    devices: Annotated[int, flag("Training", "Processes on each machine.")] = 1,
    nodes: Annotated[int, flag("Training", "The number of machines.")] = 1,
    accelerator: options.Accelerator = None,
    precision: options.Precision = None,
    checkpoint_minutes: options.CheckpointMinutes = None,
    resume: Annotated[
        bool, flag("Training", "Continue from the last checkpoint.", "--resume")
    ] = False,
    overwrite: options.Overwrite = False,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Train a model, and save its best validation epoch."""
    arguments = options.training_arguments(locals())
    with warnings.catch_warnings(), _stdout_to_stderr() if as_json else nullcontext():
        warnings.filterwarnings("ignore", ".*has learnt nothing")  # it is this command's error
        trained = syntaxre.train(**arguments, **parse_settings(context, settings or ()))
    if failure := trained.provenance.get("failure"):
        raise InputError(failure, str(out))
    if trained.global_rank != 0:
        return
    print(f"the model is in {out}", file=sys.stderr)
    if as_json:
        print_json(trained.reports)
        return
    for split, report in trained.reports.items():
        print_report(report, split, labels=split == [*trained.reports][-1])


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Keep stdout for the JSON. It goes by descriptor, since torch's Gloo prints from C++."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(stdout, 1)
        os.close(stdout)
