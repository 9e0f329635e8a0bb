"""What users store, at a tiny size.

``python -m tests.release.stored FOLDER`` writes the samples of a new format. Those of an old one
are never written again.
"""

import json
import shutil
import sys
from contextlib import chdir, suppress
from pathlib import Path

import torch
from pytorch_lightning import Callback

import syntaxre
from syntaxre import Document, Frame, Relation, SoftHead, Span
from tests.support import corpus, save_backbone, sentence

SHARED = {"backbone": "backbone", "accelerator": "cpu", "lr": 0.01, "new_lr": 0.01, "batch_size": 8}
# Every task, encoder, layer and marking, as each has weights or options of its own.
MODELS = {
    "relation-agcn": {"marking": "markers"},
    "relation-gcn": {"marking": "mask", "graph": "path+1", "pooling": "mean"},
    "relation-gat": {"marking": "punctuation", "multi_label": True},
    "ner-agcn+": {"crf": False},
    "ner-late": {"types": True, "num_layers": 1},
    "srl-joint": {"num_layers": 1},
    "parsing-plain": {},
}
DOCUMENTS = [
    sentence(
        id="every field",
        text="Mia runs the Zorbo",
        pos=["PROPN", "VERB", "DET", "PROPN"],
        sentence_starts=[0],
        soft_heads=[
            [SoftHead(1, "nsubj", 0.75), SoftHead(3, "det", 0.25)],
            [SoftHead(None, "root", 1.0)],
            [SoftHead(3, "det", 1.0)],
            [SoftHead(1, "obj", 1.0)],
        ],
        relations=[Relation(0, 1, "leads", 0.5), Relation(1, 0)],
        frames=[Frame(1, [Span(0, 1, "ARG0", 0.25)])],
    ),
    Document(["(", "Ünä"], text="-LRB- Ünä", offsets=[(0, 5), (6, 9)]),
    Document.from_marked("<e1>Lev</e1> owns <e2>Hexa</e2>.", "owns"),
]


def run(**options):
    options |= {"model": "agcn", "marking": "markers", "epochs": 2}
    return syntaxre.train("relation", "train.jsonl", "run", **SHARED, **options)


def study():
    options = {"models": ["agcn"], "seeds": 3, "epochs": 8, "test_parsers": ["damaged:60"]}
    return syntaxre.compare(
        "relation", "train.jsonl", "study", marking="markers", **options, **SHARED
    )


def outputs(task):
    """The predictions, and the word states, which show a change that predictions can hide."""
    documents = syntaxre.read("test.jsonl")
    with torch.no_grad():
        words = task.eval().encoder(task.collate(documents[:1])).words
    predictions = [*map(syntaxre.formats.to_dict, task.predict(documents))]
    return {"predictions": predictions, "words": words[0].tolist()}


class Interrupt(Callback):
    def on_train_epoch_start(self, trainer, pl_module):
        if trainer.current_epoch:
            raise InterruptedError


def tidy():
    """Removes what is scratch or can be drawn again, and the paths that Lightning keeps."""
    shutil.rmtree("study/plots", ignore_errors=True)
    for path in [*Path().rglob("*.lock"), *Path().rglob("report.html")]:
        path.unlink()
    for path in Path().rglob("last.ckpt"):
        checkpoint = torch.load(path)
        for state in checkpoint["callbacks"].values():
            for key, value in state.items():
                if isinstance(value, str):
                    state[key] = value.removeprefix(f"{Path.cwd()}/")
        torch.save(checkpoint, path)


def write():
    save_backbone("backbone")
    syntaxre.write(DOCUMENTS, "documents.jsonl")
    syntaxre.write(corpus(60), "train.jsonl")
    syntaxre.write(corpus(3, seed=1), "test.jsonl")
    expected = {}
    for name, options in MODELS.items():
        task, model = name.split("-")
        syntaxre.train(task, "train.jsonl", name, model=model, epochs=3, **SHARED, **options)
        expected[name] = outputs(syntaxre.load(name))

    with suppress(InterruptedError):
        run(callbacks=[Interrupt()])
    expected["run"] = outputs(syntaxre.RelationTask.load_from_checkpoint("run/last.ckpt"))
    Path("expected.json").write_text(json.dumps(expected) + "\n")

    study()
    tidy()


def in_new_folder(write):
    Path(sys.argv[1]).mkdir()
    with chdir(sys.argv[1]):
        write()


if __name__ == "__main__":
    in_new_folder(write)
