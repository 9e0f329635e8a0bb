"""``syntaxre demo``."""

import sys
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

import syntaxre
from syntaxre.cli.tables import print_report, print_table
from syntaxre.text.annotations import Json

_NEW_SENTENCES = (
    "The <e1>milk</e1> was poured into the <e2>bowl</e2>.",
    "Last winter's <e1>blackout</e1> came from a <e2>fault</e2> in a single substation.",
    "Poor <e1>sleep</e1>, doctors keep telling us, leads to <e2>headaches</e2>.",
    "The <e1>handle</e1> of the old <e2>kettle</e2> had worked loose.",
    "These <e1>baskets</e1> are woven by <e2>farmers</e2> in the off season.",
    "A <e1>heron</e1> stood not far from the <e2>bridge</e2>.",
)


def demo(
    out: Annotated[Path | None, typer.Option(help="Keep the model in this folder.")] = None,
    backbone: Annotated[
        str, typer.Option(help="A Hub name or a folder.")
    ] = "sentence-transformers/all-MiniLM-L6-v2",
) -> None:
    """Parse a small bundled corpus, train A-GCN on it, and predict on raw text."""
    with resources.as_file(resources.files(__package__) / "demo_corpus.tsv") as path:
        corpus = syntaxre.read(path)
    test = corpus[::5]
    rest = [document for i, document in enumerate(corpus) if i % 5]
    print(f"Training on {len(rest)} model-labelled sentences.", file=sys.stderr)
    with TemporaryDirectory() as scratch:
        folder = out or Path(scratch)
        settings: dict[str, Json] = {"epochs": 8, "lr": 2e-4, "batch_size": 16}
        syntaxre.train("relation", rest, folder, val=0.15, test=test, backbone=backbone, **settings)
        model = syntaxre.load(folder)
    print_report(model.reports["test"], f"On {len(test)} held-out sentences,")
    rows = [
        [text, document.relations[0].label, document.relations[0].score]
        for text, document in zip(_NEW_SENTENCES, model.predict(_NEW_SENTENCES), strict=True)
    ]
    print_table(["new text", "relation", "score"], rows)
