"""The kinds of file that 0.3.0 adds with format 2.

``python -m tests.release.third FOLDER`` wrote ``third-2``, which is never written again.
"""

import json
import shutil
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path

import syntaxre
from syntaxre import Fact, Frame, Span
from syntaxre.text.annotations import Unplaced
from tests.release.stored import Interrupt, in_new_folder, tidy
from tests.release.unfinished import SHARED
from tests.support import corpus, save_backbone, sentence, stories, story

# Each has a task, a file to train on, and what is new about it.
MODELS = {
    "facts": ("facts", "stories.jsonl", {"model": "agcn+"}),
    "subject": ("extraction", "train.jsonl", {"marking": "subject", "model": "agcn+"}),
    "roles": ("srl", "train.jsonl", {"shared": True, "predicates": True}),
    "surface": ("relation", "train.jsonl", {"surface_share": 0.5}),
}
DOCUMENTS = [
    story(sentence()).replace(facts=[Fact("Mia", "Zorbo", "leads", 0.5, [0])]),
    sentence(
        enhanced=[[(1, "nsubj"), (3, "nmod")], [(None, "root")], [(3, "det")], [(1, "obj")]],
        frames=[Frame(1, [Span(0, 1, "ARG0")], "run.01", 0.75, [("ARG0", "operator")])],
        unplaced=[Unplaced("relations", "owns", [Span(0, 1)], [Span(3, 4)])],
    ),
]


def answers(model):
    """On bare words, but for the entities that a model is given."""
    documents = [d.replace(frames=(), relations=(), facts=()) for d in syntaxre.read("test.jsonl")]
    return [*map(syntaxre.formats.to_dict, model.predict(documents))]


def child(**options):
    options |= {k: v for k, v in SHARED.items() if k != "backbone"}
    return syntaxre.train("relation", "more.jsonl", "child", start_from="surface", **options)


def study():
    options = {"treebank": "train.jsonl", "seeds": 1, "against": "plain"}
    return syntaxre.compare("ner", "train.jsonl", "study", **options, **SHARED)


def _with_sense(document):
    [frame] = document.frames
    sense = f"{document.words[frame.predicate].removesuffix('s')}.01"
    return document.replace(frames=[replace(frame, sense=sense)])


def write():
    save_backbone("backbone", hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    syntaxre.write(DOCUMENTS, "documents.jsonl")
    syntaxre.write(map(_with_sense, corpus(60)), "train.jsonl")
    syntaxre.write(corpus(30, seed=2), "more.jsonl")
    syntaxre.write(stories(60), "stories.jsonl")
    syntaxre.write(stories(2, seed=1), "test.jsonl")
    expected = {}
    longer = {**SHARED, "epochs": 12, "lr": 0.01, "new_lr": 0.01}
    for name, (task, data, options) in MODELS.items():
        syntaxre.train(task, data, name, **longer, **options)
        expected[name] = answers(model := syntaxre.load(name))
        syntaxre.export(model, f"{name}-export")
    with suppress(InterruptedError):
        child(callbacks=[Interrupt()])
    study()
    tidy()

    with chdir(shutil.copytree(".", "finished", ignore=shutil.ignore_patterns("finished"))):
        expected["child"] = answers(child(resume=True))
    shutil.rmtree("finished")
    Path("expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    in_new_folder(write)
