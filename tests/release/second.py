"""The kinds of file that 0.2.0 adds to format 1.

``python -m tests.release.second FOLDER`` wrote ``second-1``, which is never written again.
"""

import json
import shutil
from contextlib import chdir, suppress
from pathlib import Path

import syntaxre
from tests.release.stored import in_new_folder, outputs, tidy
from tests.release.unfinished import SHARED
from tests.support import Kill, corpus, save_backbone, sentence

MODELS = {
    "extraction-plain": {"threshold": 0.3, "context": 24},
    "ner-plain": {"spans": True},
    "relation-plain": {"marking": "packed"},
}
DOCUMENTS = [sentence(id="with meta", meta={"source": "Ünä", "pages": [1, 2]})]


def run(**options):
    options |= {"accumulate": 2, "checkpoint_minutes": 0, "patience": 3, "model": "plain"}
    return syntaxre.train("ner", "train.jsonl", "run", **SHARED, **options)


def study():
    options = {"models": ["plain"], "sizes": [8, 16], "seeds": 1}
    return syntaxre.compare("srl", "train.jsonl", "study", **options, **SHARED)


def write():
    save_backbone("backbone", hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    syntaxre.write(DOCUMENTS, "documents.jsonl")
    syntaxre.write(corpus(60), "train.jsonl")
    syntaxre.write(corpus(3, seed=1), "test.jsonl")
    expected = {}
    longer = {**SHARED, "epochs": 8, "lr": 0.01, "new_lr": 0.01}
    for name, options in MODELS.items():
        task, model = name.split("-")
        syntaxre.train(task, "train.jsonl", name, model=model, **longer, **options)
        expected[name] = outputs(syntaxre.load(name))
    syntaxre.export(syntaxre.load("extraction-plain"), "export")
    with suppress(InterruptedError):
        run(callbacks=[Kill(1, 3)])
    study()
    tidy()

    with chdir(shutil.copytree(".", "finished", ignore=shutil.ignore_patterns("finished"))):
        expected["run"] = outputs(run(resume=True))["words"]
    shutil.rmtree("finished")
    Path("expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    in_new_folder(write)
