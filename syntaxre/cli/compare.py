"""``syntaxre compare``."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

import syntaxre
from syntaxre.cli import options
from syntaxre.cli.config import configured, parse_settings, parse_value
from syntaxre.cli.options import flag
from syntaxre.cli.tables import print_json, print_table
from syntaxre.errors import InputError
from syntaxre.text.annotations import Json

_AXES = {"graphs": "graph", "depths": "num_layers", "backbones": "backbone", "parsers": "parser"}
Names = list[str] | None


def compare(
    context: typer.Context,
    task: Annotated[
        str, typer.Argument(help="relation, srl, ner, extraction, facts or MODULE:CLASS.")
    ],
    train: options.Train,
    out: Annotated[
        Path, typer.Option(help="The study folder. A study that is there is continued.")
    ],
    val: options.Val = None,
    test: Annotated[
        list[str] | None,
        typer.Option(
            help="Test files, NAME=FILE for each of several test sets, or the share of --train to "
            "hold out (0.2)."
        ),
    ] = None,
    format: options.Format = None,
    parser: options.Parser = None,
    soft_heads: options.SoftHeads = None,
    reparse: options.Reparse = False,
    trees: options.Trees = None,
    treebank: options.Treebank = None,
    limit: options.Limit = None,
    skip_faults: options.SkipFaults = False,
    models: Annotated[
        Names, flag("Arms", "The models to compare, such as gcn,late or MODULE:FUNCTION (agcn+).")
    ] = None,
    graphs: Annotated[
        Names, flag("Arms", "The prunings to compare, such as full,local+global.")
    ] = None,
    depths: Annotated[Names, flag("Arms", "Numbers of graph layers, such as 1,2,3.")] = None,
    backbones: Annotated[
        Names, flag("Arms", "The backbones to compare, as Hub names or folders.")
    ] = None,
    parsers: Annotated[
        Names,
        flag("Arms", "The sources of trees to compare, such as gold,en_core_web_sm,damaged:80."),
    ] = None,
    vary: Annotated[
        Names, flag("Arms", "NAME=A,B compares values of any setting. May be repeated.")
    ] = None,
    arms: Annotated[
        Names,
        flag(
            "Arms", "One more arm, as NAME={model: agcn, ...}. May be repeated.", "--arm", "--arms"
        ),
    ] = None,
    sizes: Annotated[Names, flag("Arms", "Numbers of training examples, such as 250,1000.")] = None,
    resample: Annotated[
        bool, flag("Arms", "With --sizes or --limit, each seed draws its own sample.", "--resample")
    ] = False,
    baseline: Annotated[bool, flag("Arms", "Also train the plain model, to compare with.")] = True,
    control: Annotated[
        bool, flag("Arms", "Also train each arm without real syntax, as its control.")
    ] = True,
    control_for: Annotated[
        Names, flag("Arms", "Add a control for this arm only. May be repeated.")
    ] = None,
    against: Annotated[
        Names, flag("Arms", "Test all arms against this one too. May be repeated.")
    ] = None,
    primary: Annotated[
        str | None,
        flag("Arms", "The arm whose comparison is tested alone; by default the only model."),
    ] = None,
    test_parsers: Annotated[
        Names, flag("Arms", "Also test on these parsers' trees (damaged:85,damaged:60), or none.")
    ] = None,
    seeds: Annotated[
        Names,
        flag("Training", "The number of seeds (5), or a list with commas, such as '3,4' or '7,'."),
    ] = None,
    max_runs: Annotated[int | None, flag("Training", "Stop after this many runs.", min=0)] = None,
    keep_models: Annotated[
        bool, flag("Training", "Keep each run's model.", "--keep-models")
    ] = False,
    backbone: options.Backbone = None,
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
    accelerator: options.Accelerator = None,
    precision: options.Precision = None,
    checkpoint_minutes: options.CheckpointMinutes = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Find out whether syntax helps on a corpus. Run it again to resume, or to add to it."""
    arguments = options.training_arguments(locals())
    arguments["vary"] = _axes(arguments)
    arguments["arms"] = dict(map(_arm, arms or ()))
    if any(map(_is_named, test or ())):
        arguments["test"] = _test_sets(test or [])
    if models:
        arguments["models"] = _split(models)
    if sizes:
        arguments["sizes"] = [*map(parse_value, _split(sizes))]
    if test_parsers:
        arguments["test_parsers"] = _split(test_parsers)
    if seeds:
        listed = [*map(parse_value, _split(seeds))]
        is_list = len(listed) > 1 or "," in seeds[0] or configured(context, "seeds") == listed
        arguments["seeds"] = listed if is_list else listed[0]
    study = syntaxre.compare(**arguments, **parse_settings(context, settings or ()))
    print(f"the report is in {out / 'report.html'}", file=sys.stderr)
    if as_json:
        print_json(study.results)
        return
    print(study.verdict)
    # A terminal has no room for all columns, and the verdict has given the comparisons.
    left_out = "Against", "Words/s"
    kept = [i for i, name in enumerate(study.table[0]) if not name.startswith(left_out)]
    header, *rows = ([row[i] for i in kept] for row in study.table)
    if rows:
        print_table(header, rows)


def _split(values: list[str]) -> list[str]:
    return [part.strip() for value in values for part in value.split(",") if part.strip()]


def _axes(arguments: dict[str, Json]) -> dict[str, list[Json]]:
    axes = {name: arguments.pop(key) for key, name in _AXES.items() if key in arguments}
    for text in arguments.get("vary", ()):
        name, equals, values = text.partition("=")
        if not equals or not values:
            raise InputError(f"--vary takes NAME=A,B, such as types=true,false; got {text!r}")
        axes[name.replace("-", "_")] = [values.removeprefix("[").removesuffix("]")]
    return {name: [parse_value(text, name) for text in _split(own)] for name, own in axes.items()}


def _is_named(test: str) -> bool:
    return "=" in test and not Path(test).exists()


def _test_sets(given: list[str]) -> dict[str, list[str]]:
    """The files of each name. Those of a config file come as JSON."""
    test_sets: dict[str, list[str]] = {}
    for text in given:
        name, _, value = text.partition("=")
        if not (_is_named(text) and name and value):
            raise InputError(f"name every test set or none, as in --test news=FILE; got {text!r}")
        files = parse_value(value) if value[0] in '"[' and not Path(value).exists() else value
        test_sets.setdefault(name, []).extend(
            map(str, files if isinstance(files, list) else [files])
        )
    return test_sets


def _arm(text: str) -> tuple[str, dict[str, Json]]:
    found = re.fullmatch(r"(.+?)=\s*(\{.*)", text, re.DOTALL)
    if not found or not isinstance(settings := parse_value(found[2]), dict):
        raise InputError(f"an arm is NAME={{model: agcn, num_layers: 3}}; got {text!r}")
    return found[1], settings
