"""The kinds of file that 0.4.0 adds with format 3.

``python -m tests.release.fourth FOLDER`` wrote ``fourth-3``, which is never written again.
"""

import json
import shutil
from contextlib import chdir, suppress
from pathlib import Path

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import syntaxre
from syntaxre import Document, Fact, GraphCollator, Relation, SyntaxGNN, fuse
from tests.release.stored import Interrupt, in_new_folder, outputs, tidy
from tests.release.third import answers
from tests.release.unfinished import SHARED
from tests.support import DEPRELS, DIM, corpus, save_backbone, sentence, story

ONE_PASS = {"extraction": {"model": "agcn+"}, "relation": {"marking": "none", "pairs": "all"}}
DOCUMENTS = [
    sentence(relations=[Relation(0, 1, "leads", 0.5, "negated", "not")]),
    story(sentence()).replace(
        facts=[Fact("Mia", "Zorbo", "leads", 0.5, [0], "hedged", "may", True)]
    ),
    Document(["Firms", "Mia", "runs", "Zorbo"], text="Firms\nMia runs Zorbo", passage_starts=[6]),
]


def stock(folder):
    return AutoModelForSequenceClassification.from_pretrained(folder)


def fused(how):
    return fuse(stock(how))


def adapted():
    return PeftModel.from_pretrained(fused("joint"), "adapter")


@torch.no_grad()
def logits(model):
    collator = GraphCollator(AutoTokenizer.from_pretrained("backbone"), DEPRELS)
    rows = [*map(collator.encode, syntaxre.read("test.jsonl"))]
    return model.eval()(**collator(rows)).logits.tolist()


@torch.no_grad()
def _as_if_trained(model):
    """New weights start without effect, so a load that lost them would pass unseen."""
    for weight in model.parameters():
        if weight.requires_grad:
            weight += 0.1 * torch.randn_like(weight)
    return model


def run(**options):
    """An extractor with so few labels that its mentions are swapped."""
    return syntaxre.train("extraction", "train.jsonl", "run", limit=30, **SHARED, **options)


def study():
    options = {"models": ["gcn"], "primary": "gcn", "seeds": 2, "limit": 20, "resample": True}
    options |= {"control": False, "test_parsers": []}
    tests = {"near": "test.jsonl", "far": "more.jsonl"}
    return syntaxre.compare("ner", "train.jsonl", "study", test=tests, **options, **SHARED)


def write():
    save_backbone("backbone", hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    syntaxre.write(DOCUMENTS, "documents.jsonl")
    for name, size, seed in [("train", 60, 0), ("test", 3, 1), ("more", 6, 2)]:
        documents = [d.replace(id=f"{name} {d.id}") for d in corpus(size, seed)]
        syntaxre.write(documents, f"{name}.jsonl")
    expected = {}
    longer = {**SHARED, "epochs": 20, "lr": 0.01, "new_lr": 0.01}
    for task, options in ONE_PASS.items():
        syntaxre.train(task, "train.jsonl", task, **longer, **options)
        expected[task] = answers(model := syntaxre.load(task))
        syntaxre.export(model, f"{task}-export")
    syntaxre.export(syntaxre.load("extraction"), "extraction-int8", int8=True)

    for how in ("joint", "late"):
        model = _as_if_trained(fuse(stock("backbone"), SyntaxGNN(DIM, DEPRELS, num_layers=1), how))
        model.save_pretrained(how)
        expected[how] = logits(model)
    lora = LoraConfig(task_type="SEQ_CLS", modules_to_save=["fusion"])
    model = _as_if_trained(get_peft_model(fused("joint"), lora))
    model.save_pretrained("adapter")
    Path("adapter/README.md").unlink()
    expected["adapter"] = logits(model)

    with suppress(InterruptedError):
        run(callbacks=[Interrupt()])
    study()
    tidy()
    with chdir(shutil.copytree(".", "finished", ignore=shutil.ignore_patterns("finished"))):
        expected["run"] = outputs(run(resume=True))["words"]
    shutil.rmtree("finished")
    Path("expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    in_new_folder(write)
