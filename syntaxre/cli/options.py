"""Options that several commands take."""

from typing import Annotated

import typer

Format = Annotated[str | None, typer.Option(help="The input's format; by default it is detected.")]
Parser = Annotated[
    str | None,
    typer.Option(
        help="A spaCy pipeline, a folder of 'train parsing', or a control such as random."
    ),
]
SoftHeads = Annotated[
    int | None, typer.Option(min=0, help="Have a trained parser give each word this many heads.")
]
Trees = Annotated[
    list[str] | None,
    typer.Option(help="A CoNLL-U file whose trees go to the same sentences. May be repeated."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
Model = Annotated[str, typer.Argument(help="A model folder.")]
Device = Annotated[str | None, typer.Option(help="Such as cpu or cuda:1; by default a GPU if any.")]
BatchSize = Annotated[int, typer.Option(min=1, help="Examples in a batch.")]

PAIRS = "Candidate pairs (relation)"
Negative = Annotated[
    str | None,
    typer.Option(
        help="The label for 'no relation'; by default found by name.", rich_help_panel=PAIRS
    ),
]
Pairs = Annotated[
    str | None,
    typer.Option(
        help="listed or all; by default listed if the data has the negative label.",
        rich_help_panel=PAIRS,
    ),
]
TypePairs = Annotated[
    list[str] | None,
    typer.Option(
        help="HEAD:TAIL entity types that may be related, or 'seen' for those in the training "
        "data. May be repeated.",
        rich_help_panel=PAIRS,
    ),
]
SentenceGap = Annotated[
    int | None,
    typer.Option(
        min=0, help="How many sentences apart entities may be (0).", rich_help_panel=PAIRS
    ),
]


def type_pairs(given: list[str] | None) -> list[tuple[str, str]] | str | None:
    """The value of ``--type-pairs`` as the Python API takes it."""
    if not given:
        return None
    if [*given] == ["seen"]:
        return "seen"
    if any(pair.count(":") != 1 for pair in given):
        raise typer.BadParameter(
            "write HEAD:TAIL, such as PER:ORG, or 'seen'", param_hint="--type-pairs"
        )
    return [(pair.partition(":")[0], pair.partition(":")[2]) for pair in given]
