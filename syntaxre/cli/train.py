"""``syntaxre train``."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import syntaxre
from syntaxre.cli import options
from syntaxre.cli.config import apply_config, number_or_text, parse_settings
from syntaxre.cli.tables import print_report


def _flag(panel: str, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **settings)


def train(
    context: typer.Context,
    task: Annotated[str, typer.Argument(help="relation, srl, ner or parsing.")],
    train: Annotated[
        list[str], typer.Option(help="A file or folder, or 'semeval'. May be repeated.")
    ],
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    val: Annotated[
        list[str] | None, typer.Option(help="Files, or the share of --train to hold out (0.1).")
    ] = None,
    test: Annotated[
        list[str] | None, typer.Option(help="Files to score the saved model on.")
    ] = None,
    format: options.Format = None,
    parser: options.Parser = None,
    soft_heads: options.SoftHeads = None,
    reparse: Annotated[
        bool, typer.Option("--reparse", help="Replace the data's own trees.")
    ] = False,
    trees: options.Trees = None,
    limit: Annotated[
        int | None, typer.Option(help="Train on a sample of this many examples.")
    ] = None,
    model: Annotated[
        str | None, _flag("Model", "plain, gcn, gat, agcn (the default), agcn+, late or joint.")
    ] = None,
    backbone: Annotated[str, _flag("Model", "A Hub name or a folder.")] = "FacebookAI/roberta-base",
    num_layers: Annotated[
        int | None, _flag("Model", "Graph layers (2; 4 for late and joint).")
    ] = None,
    graph: Annotated[
        str | None, _flag("Model", "full, local, global, local+global or path+K.")
    ] = None,
    marking: Annotated[str | None, _flag("Model", "markers, punctuation, mask or none.")] = None,
    settings: Annotated[
        list[str] | None,
        _flag("Model", "NAME=VALUE for any argument of the data, task, encoder or layer.", "--set"),
    ] = None,
    negative: options.Negative = None,
    pairs: options.Pairs = None,
    negative_rate: Annotated[
        float | None, _flag(options.PAIRS, "The share of generated negatives to train on (1).")
    ] = None,
    type_pairs: options.TypePairs = None,
    symmetric: Annotated[
        list[str] | None, _flag(options.PAIRS, "A label that holds both ways. May be repeated.")
    ] = None,
    sentence_gap: options.SentenceGap = None,
    epochs: Annotated[int, _flag("Training", "Passes over the data.")] = 5,
    lr: Annotated[float, _flag("Training", "The backbone's peak learning rate.")] = 3e-5,
    new_lr: Annotated[float, _flag("Training", "That of the new weights.")] = 5e-4,
    batch_size: Annotated[int, _flag("Training", "Examples in a batch, on each device.")] = 32,
    seed: Annotated[int, _flag("Training", "Seeds the weights, dropout and the batches.")] = 0,
    devices: Annotated[int, _flag("Training", "Processes on each machine.")] = 1,
    nodes: Annotated[int, _flag("Training", "Machines.")] = 1,
    accelerator: Annotated[str, _flag("Training", "Such as cpu or cuda.")] = "auto",
    precision: Annotated[str, _flag("Training", "Such as bf16-mixed.")] = "32-true",
    resume: Annotated[
        bool, _flag("Training", "Go on from the last epoch saved.", "--resume")
    ] = False,
    overwrite: Annotated[
        bool, _flag("Training", "Replace what --out holds.", "--overwrite")
    ] = False,
    config: Annotated[
        Path | None,
        typer.Option(
            help="YAML with values for these flags.", callback=apply_config, is_eager=True
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Train a model, and save its best validation epoch."""
    flags = {
        k: v for k, v in locals().items() if k not in ("context", "config", "settings", "as_json")
    }
    flags |= {"type_pairs": options.type_pairs(type_pairs), "train": _one_or_many(train)}
    flags["test"] = _one_or_many(test)
    if isinstance(only := _one_or_many(val), str):
        flags["val"] = only if Path(only).exists() else number_or_text(only)
    arguments = {name: value for name, value in flags.items() if value not in (None, [], ())}
    trained = syntaxre.train(**arguments, **parse_settings(context, settings or ()))
    if trained.global_rank != 0:
        return
    print(f"the model is in {out}", file=sys.stderr)
    if as_json:
        print(json.dumps(trained.reports))
        return
    for split, report in trained.reports.items():
        print_report(report, split, labels=split == [*trained.reports][-1])


def _one_or_many(values: list[str] | None) -> str | list[str] | None:
    return values[0] if values and len(values) == 1 else values
