"""How much of A-GCN's attention a word gives to itself, before and after training on SemEval."""

from tempfile import TemporaryDirectory

import torch
from common import BERT, MINILM, arguments, semeval

import syntaxre
from syntaxre.text.labels import label_set

args = arguments(__doc__, examples=500, epochs=3, sentences=50)
train, test = semeval(args)[: args.examples], semeval(args, "test")[: args.sentences]
LAYERS = {"agcn, scale=1": {"model": "agcn", "scale": 1}, "agcn": {"model": "agcn"}}
LAYERS["agcn+"] = {"model": "agcn+"}


@torch.no_grad()
def report(name: str, encoder: syntaxre.Encoder) -> None:
    batch = encoder.eval().collate(test)
    own = encoder.attention_weights(batch).diagonal(dim1=2, dim2=3)[:, batch["word_mask"]]
    even = (1 / batch["graph"].targets.bincount()).mean()
    print(
        f"{name:36}", *(f"{share:6.0%}" for share in own.mean(1)), f"  even: {even:.0%}", flush=True
    )


for name, options in LAYERS.items():
    deprels = label_set(train, "deprels")
    report(
        f"{name}, new, BERT-base", syntaxre.build_encoder(backbone=BERT, deprels=deprels, **options)
    )
    report(
        f"{name}, new, MiniLM", syntaxre.build_encoder(backbone=MINILM, deprels=deprels, **options)
    )
    with TemporaryDirectory() as out:
        settings = {"backbone": MINILM, "graph": "full", "val": 0, "epochs": args.epochs}
        task = syntaxre.train("relation", train, out, **options, **settings)
    report(f"{name}, trained, MiniLM", task.encoder)
