"""``syntaxre demo``."""

import sys
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

import syntaxre
from syntaxre.cli.tables import print_report, print_table
from syntaxre.text.annotations import Span
from syntaxre.text.document import Document
from syntaxre.text.trees import shortest_path, span_head

_NEW_SENTENCES = (
    "The <e1>milk</e1> was poured into the <e2>bowl</e2>.",
    "Last winter's <e1>blackout</e1> came from a <e2>fault</e2> in a single substation.",
    "Poor <e1>sleep</e1>, doctors keep telling us, leads to <e2>headaches</e2>.",
    "The <e1>handle</e1> of the old <e2>kettle</e2> had worked loose.",
    "These <e1>baskets</e1> are woven by <e2>farmers</e2> in the off season.",
    "A <e1>heron</e1> stood not far from the <e2>bridge</e2>.",
)
# The last two are put less plainly, so the scores show the model's doubt.
_NEW_TEXT = (
    "The storm caused a blackout. The cook poured the soup into a flask. "
    "The handle of the kettle was loose. "
    "The delay was blamed on fog. The village owes its bread to one baker."
)
_ADVICE = (
    "On your own data, keep train's default backbone, or for a small one give "
    "--backbone distilbert/distilroberta-base. Both learn much more from few labels than MiniLM."
)
_EPOCHS = 3  # only to be quick; the default trains for longer


def demo(
    out: Annotated[Path | None, typer.Option(help="Keep the model in this folder.")] = None,
    backbone: Annotated[
        str, typer.Option(help="A Hub name or a folder.")
    ] = "sentence-transformers/all-MiniLM-L6-v2",
) -> None:
    """Train a graph layer on a small bundled corpus, and turn plain text into triples."""
    with resources.as_file(resources.files(__package__) / "demo_corpus.tsv") as path:
        corpus = syntaxre.read(path)
    test = corpus[::5]
    rest = [document for i, document in enumerate(corpus) if i % 5]
    print(f"Training A-GCN on {len(rest)} model-labelled sentences.", file=sys.stderr)
    with TemporaryDirectory() as scratch:
        folder = out or Path(scratch)
        settings: dict[str, Any] = {"model": "agcn+", "backbone": backbone, "epochs": _EPOCHS}
        syntaxre.train("relation", rest, folder, test=test, **settings)
        model = syntaxre.load(folder)
    print_report(model.reports["test"], f"On {len(test)} held-out sentences,")
    rows = [
        [text, _path(document), document.relations[0].label, document.relations[0].score]
        for text, document in zip(_NEW_SENTENCES, model.predict(_NEW_SENTENCES), strict=True)
    ]
    print_table(["new text", "path in its tree", "relation", "score"], rows)
    shuffled = model.evaluate(test, parser=syntaxre.TreeControl("random"), reparse=True)
    print(f"With random trees in place of the parser's, the held-out F1 is {shuffled['f1']:.2f}.")

    print("Now to find the entities too.", file=sys.stderr)
    pretrained = {"backbone": model.encoder.backbone, "tokenizer": model.encoder.tokenizer}
    with TemporaryDirectory() as scratch:
        settings = {"epochs": _EPOCHS, **pretrained}
        extractor = syntaxre.train("extraction", [*map(_typed, corpus)], scratch, **settings)
    print(_NEW_TEXT)
    columns = ["head", "label", "tail", "score"]
    triples = syntaxre.to_records(extractor.predict(_NEW_TEXT))
    print_table(columns, ([triple[name] for name in columns] for triple in triples))
    print(_ADVICE, file=sys.stderr)


def _path(document: Document) -> str:
    heads = document.heads or ()
    first, last = (span_head(heads, span) for span in document.entities)
    return " - ".join(document.words[word] for word in shortest_path(heads, first, last))


def _typed(document: Document) -> Document:
    return document.replace(entities=[Span(e.start, e.end, "thing") for e in document.entities])
