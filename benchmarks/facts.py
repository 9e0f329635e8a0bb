"""A fact model on CDR's test set, against two baselines, and from raw text.

FACTS is the folder of `train facts`, and ENTITIES that of `train ner`. The sentence-level model is
trained here, on the same abstracts: a pair of mentions is related if their concepts are. The
validation abstracts choose its threshold, for its merged answers.
"""

import sys
from collections import Counter
from collections.abc import Iterable
from itertools import product
from tempfile import TemporaryDirectory

from common import MINILM, arguments

import syntaxre
from syntaxre import Document, Fact, FactF1, Relation, Span

folders = [sys.argv.pop(1) for _ in sys.argv[1:3] if not _.startswith("-")]
args = arguments(__doc__, epochs=4)
*training, test = (
    syntaxre.read(args.data / "cdr" / f"CDR_{name}Set.PubTator.txt.gz")
    for name in ("Training", "Development", "Test")
)


def show(name: str, report: dict) -> None:
    names = ("precision", "recall", "f1", "within_f1", "across_f1")
    print(
        f"{name:34}" + "".join(f"  {k} {report[k]:.1f}" for k in names if k in report), flush=True
    )


def scored(found: Iterable[Iterable[Fact]], gold: list[Document]) -> dict:
    metric = FactF1(["CID"])
    metric.update([*found], gold)
    return metric.report()


def facts(head: Span, tail: Span) -> list[Fact]:
    fits = (head.label, tail.label) == ("Chemical", "Disease")
    return [Fact(*ids, "CID") for ids in product(head.concepts, tail.concepts) if fits]


def by_sentence(document: Document) -> Document:
    """With each chemical and disease of a sentence as a listed pair."""
    relations = []
    for sentence in document.sentences:
        own = [
            p for p in enumerate(document.entities) if sentence.start <= p[1].start < sentence.end
        ]
        for (i, head), (j, tail) in product(own, own):
            if stated := {*facts(head, tail)}:
                relations.append(
                    Relation(i, j, "CID" if stated & {*document.facts} else "no_relation")
                )
    return document.replace(relations=relations, facts=(), unplaced=())


def merged(documents: list[Document], threshold: float) -> list[list[Fact]]:
    return [
        [
            fact
            for link in d.relations
            if (link.score if link.label == "CID" else 1 - link.score) > threshold
            for fact in facts(d.entities[link.head], d.entities[link.tail])
        ]
        for d in documents
    ]


def sentence_level() -> dict:
    splits = syntaxre.FactDataModule([d for own in training for d in own], 0.15).documents
    options = {"marking": "packed", "pairs": "listed", "epochs": args.epochs, "threshold": 0.5}
    with TemporaryDirectory() as out:
        pairs = [*map(by_sentence, splits["train"])]
        model = syntaxre.train("relation", pairs, out, val=0, backbone=MINILM, **options)
    val, found = (model.predict(map(by_sentence, own)) for own in (splits["val"], test))
    thresholds = [0.01, 0.02, 0.05, *(k / 10 for k in range(1, 10)), 0.95, 0.98, 0.99]
    best = max(thresholds, key=lambda own: scored(merged(val, own), splits["val"])["f1"])
    return scored(merged(found, best), test)


known: dict[str, Counter] = {}
for document in (d for own in training for d in own):
    for span in (own for own in document.entities if len(own.concepts) == 1):
        known.setdefault(document.span_text(span), Counter()).update(span.concepts)
aliases = {name: ids.most_common(1)[0][0] for name, ids in known.items()}

every = ([f for pair in product(d.entities, d.entities) for f in facts(*pair)] for d in test)
show("Every chemical, every disease", scored(every, test))
if args.epochs:
    show("Sentences, merged", sentence_level())
if folders:
    model = syntaxre.load(folders[0])
    show("facts", model.evaluate(test))
    show("facts, from raw text", model.evaluate(test, entities=folders[1]))
    show(
        "The same, with training's aliases",
        model.evaluate(test, entities=folders[1], aliases=aliases),
    )
