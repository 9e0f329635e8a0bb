"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

from syntaxre.cli.config import apply_config, number_or_text
from syntaxre.text import annotations


def flag(panel: str, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **settings)


Format = Annotated[str | None, typer.Option(help="The input's format; by default it is detected.")]
Parser = Annotated[
    str | None,
    typer.Option(
        help="The parser: a spaCy pipeline, a folder of 'train parsing', or random or chain."
    ),
]
SoftHeads = Annotated[
    int | None,
    typer.Option(
        min=0, help="Keep this many likely heads a word, as soft edges (trained parsers only)."
    ),
]
Trees = Annotated[
    list[str] | None,
    typer.Option(help="A CoNLL-U file with the trees of these sentences. May be repeated."),
]
To = Annotated[
    str,
    typer.Option(
        help="The output format: jsonl, triples, csv, tsv, label-studio, doccano, prodigy, brat, "
        "semeval, conll or conll2005."
    ),
]
Out = Annotated[
    Path | None, typer.Option(help="A file to write in place of stdout; for brat, a folder.")
]
PredictPrecision = Annotated[
    str | None,
    typer.Option(
        help="32-true, bf16-mixed or 16-mixed; by default bf16-mixed if the device has it."
    ),
]
Aliases = Annotated[
    Path | None,
    typer.Option(help="A CSV file with the columns alias and id, to group mentions by."),
]
Rolesets = Annotated[
    Path | None, typer.Option(help="A folder of PropBank's frame files, to describe the roles by.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
SkipFaults = Annotated[
    bool, typer.Option("--skip-faults", help="Name each bad record, leave it out, and go on.")
]
TaskClass = Annotated[str | None, typer.Option(help="MODULE:CLASS, for a task of your own.")]
Model = Annotated[str, typer.Argument(help="A model folder, or a Hub name.")]
Device = Annotated[
    str | None,
    typer.Option(help="The device, such as cpu or cuda:1; by default a GPU if there is one."),
]
BatchSize = Annotated[int, typer.Option(min=1, help="Examples in a batch.")]
Config = Annotated[
    Path | None,
    typer.Option(help="YAML with values for these flags.", callback=apply_config, is_eager=True),
]

Train = Annotated[
    list[str], typer.Option(help="Training data: a file or folder, or 'semeval'. May be repeated.")
]
Val = Annotated[
    list[str] | None,
    typer.Option(help="Validation files, or the share of --train to hold out (0.1)."),
]
Reparse = Annotated[
    bool, typer.Option("--reparse", help="Parse documents again that already have trees.")
]
Treebank = Annotated[
    list[str] | None,
    typer.Option(
        help="Trees that the backbone also learns to parse: en or pt to download a treebank, a "
        "CoNLL-U file, or 'parser' for the parser's trees of --train."
    ),
]
Limit = Annotated[int | None, typer.Option(help="Train on a sample of this many examples.")]

Backbone = Annotated[
    str | None,
    flag("Model", "The pretrained transformer: a Hub name or a folder (FacebookAI/roberta-base)."),
]
NumLayers = Annotated[
    int | None, flag("Model", "The number of graph layers (2; 4 for late and joint).")
]
Graph = Annotated[
    str | None,
    flag("Model", "The arcs that a pair sees: full, local, global, local+global or path+K."),
]
Marking = Annotated[
    str | None,
    flag(
        "Model",
        "How the backbone sees a pair: punctuation (the default), markers, mask, subject, "
        "packed, or none (extraction's default).",
    ),
]
Context = Annotated[
    int | None,
    flag(
        "Model",
        "Also show the neighbouring sentences, up to this many wordpieces.",
        "--context",
        min=0,
    ),
]
Threshold = Annotated[
    str | None,
    flag("Model", "Decision threshold: lower raises recall, higher precision. 'auto' tunes it."),
]
Settings = Annotated[
    list[str] | None,
    flag("Model", "NAME=VALUE for any argument of the data, task, encoder or layer.", "--set"),
]

Epochs = Annotated[
    int | None, flag("Training", "Passes over the training data; by default chosen from its size.")
]
Patience = Annotated[
    int | None, flag("Training", "Stop after this many epochs without a better validation score.")
]
Accumulate = Annotated[
    int | None, flag("Training", "Add up the gradients of this many batches for each step (1).")
]
Lr = Annotated[
    float | None,
    flag("Training", "Peak learning rate of the backbone; by default chosen from its width."),
]
NewLr = Annotated[
    float | None, flag("Training", "Peak learning rate of the head and graph layers (1e-3).")
]
TrainBatch = Annotated[
    int | None,
    flag("Training", "Examples in a batch on each device; by default chosen from the data's size."),
]
Seed = Annotated[int, flag("Training", "Seeds the weights, dropout and the batches.")]
CheckpointMinutes = Annotated[
    float | None, flag("Training", "Minutes between checkpoints within an epoch (30).", min=0)
]
Overwrite = Annotated[bool, flag("Training", "Replace what --out holds.", "--overwrite")]
Accelerator = Annotated[
    str | None,
    flag("Training", "The kind of device, such as cpu or cuda; by default a GPU if there is one."),
]
Precision = Annotated[
    str | None, flag("Training", "By default bf16-mixed where the hardware has it, else 32-true.")
]

_PAIRS = "Candidate pairs (relation)"
Negative = Annotated[
    str | None, flag(_PAIRS, "The label for 'no relation'; by default found by name.")
]
Pairs = Annotated[
    str | None,
    flag(_PAIRS, "Classify the 'listed' pairs or 'all'; listed if the data lists negative pairs."),
]
NegativeRate = Annotated[
    float | None, flag(_PAIRS, "The share of generated negatives to train on (1).")
]
Symmetric = Annotated[
    list[str] | None, flag(_PAIRS, "A label that holds both ways. May be repeated.")
]
TypePairs = Annotated[
    list[str] | None,
    flag(
        _PAIRS,
        "The entity types to pair, as HEAD:TAIL; 'all'; or 'seen' in training (the default).",
    ),
]
SentenceGap = Annotated[
    int | None, flag(_PAIRS, "How many sentences apart entities may be (0).", min=0)
]


def training_arguments(flags: dict[str, annotations.Json]) -> dict[str, annotations.Json]:
    """The flags that were given, as the Python API takes them."""
    flags = {
        k: v for k, v in flags.items() if k not in ("context", "config", "settings", "as_json")
    }
    flags["context"] = flags.pop("context_pieces", None)
    if flags.get("threshold"):
        flags["threshold"] = number_or_text(flags["threshold"])
    flags["type_pairs"] = type_pairs(flags.get("type_pairs"))
    for split in ("train", "treebank", "val", "test"):
        if len(flags.get(split) or ()) == 1:
            [only] = flags[split]
            is_file = split not in ("val", "test") or Path(only).exists()
            flags[split] = only if is_file else number_or_text(only)
    return {name: value for name, value in flags.items() if value not in (None, [], ())}


def type_pairs(given: list[str] | None) -> list[tuple[str, str]] | str | None:
    """The value of ``--type-pairs`` as the Python API takes it."""
    if not given:
        return None
    if [*given] in (["seen"], ["all"]):
        return given[0]
    return split_pairs(
        given, "--type-pairs", "write HEAD:TAIL, such as PER:ORG, or 'seen' or 'all'"
    )


def split_pairs(given: list[str], flag: str, remedy: str) -> list[tuple[str, str]]:
    if any(pair.count(":") != 1 for pair in given):
        raise typer.BadParameter(remedy, param_hint=flag)
    return [(pair.partition(":")[0], pair.partition(":")[2]) for pair in given]
