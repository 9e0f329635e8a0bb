import pytest
import torch
from safetensors.torch import load_file

import syntaxre
from syntaxre import InputError, InputWarning, Treebank, TreeControl
from syntaxre.training.pretraining import TreebankPretraining
from tests.release.stored import Interrupt
from tests.support import corpus, sentence

TREEBANK = [sentence(verb="has", padding=n) for n in range(6)]


@pytest.fixture
def train(tmp_path, backbone_folder, monkeypatch):
    monkeypatch.setenv("SYNTAXRE_CACHE", str(tmp_path / "cache"))

    def train(out, task="ner", data=None, **options):
        quick = {"backbone": backbone_folder, "accelerator": "cpu", "model": "plain", "epochs": 2}
        return syntaxre.train(task, data or corpus(9), tmp_path / out, **quick | options)

    return train


def weights(folder):
    return load_file(folder / "model.safetensors")


def test_it_is_the_task_on_a_parsers_backbone(train, tmp_path):
    rates = {"lr": 1e-4, "new_lr": 2e-3, "batch_size": 16}
    parser = train("parser", "parsing", TREEBANK, val=None, epochs=1, **rates).encoder
    train(
        "by hand",
        backbone=parser.backbone,
        tokenizer=parser.tokenizer,
        seed=3,
        auxiliaries=[Treebank(TREEBANK, 0.3)],
    )
    train("untaught", seed=3)
    assert not train("taught", treebank=TREEBANK, seed=3).auxiliaries
    by_hand, untaught, taught = (weights(tmp_path / n) for n in ("by hand", "untaught", "taught"))
    torch.testing.assert_close(taught, by_hand, rtol=0, atol=0)
    assert taught.keys() == untaught.keys()
    assert any(not torch.equal(taught[name], untaught[name]) for name in taught)
    assert "6 sentences" in (tmp_path / "taught/README.md").read_text()


@pytest.mark.parametrize(("task", "model"), [("relation", "joint"), ("srl", "plain")])
def test_it_is_taught_once_and_resumes_exactly(train, tmp_path, capsys, task, model):
    options = {"task": task, "model": model, "treebank": TREEBANK}
    train("whole", **options)
    with pytest.raises(InterruptedError):
        train("cut", **options, callbacks=[Interrupt()])
    with pytest.raises(InputError, match="another treebank"):
        train("cut", **options, treebank_parser="random", resume=True)
    train("cut", **options, resume=True)
    assert capsys.readouterr().err.count("learning to parse") == 1
    torch.testing.assert_close(
        weights(tmp_path / "cut"), weights(tmp_path / "whole"), rtol=0, atol=0
    )


def test_other_trees_rates_or_backbones_are_taught_anew(train, tmp_path):
    for options in ({}, {"seed": 1, "model": "gcn"}, {"treebank_parser": "random"}, {"lr": 1e-3}):
        last = train("m", treebank=TREEBANK, epochs=1, overwrite=True, **options).encoder
    train("m", treebank=TREEBANK, overwrite=True, backbone=last.backbone, tokenizer=last.tokenizer)
    assert len([*tmp_path.glob("cache/taught/*/model.safetensors")]) == 4


def test_the_parser_teaches_each_training_text_once():
    splits = {"train": [sentence(), sentence(), sentence("Ode")], "val": [sentence("Una")]}
    teacher = TreebankPretraining(syntaxre.TreebankOptions("parser"), splits, TreeControl("chain"))
    assert [(s.words[0], s.heads) for s in teacher.sentences] == [
        (name, (None, 0, 1, 2)) for name in ("Mia", "Ode")
    ]


def test_a_training_step_that_leaves_the_treebank_out_is_named(train):
    class Own(syntaxre.NERTask):
        def training_step(self, batch, batch_idx):
            return self.loss(self(batch), batch)

    with pytest.warns(InputWarning, match="your training_step must call"):
        train("m", Own, treebank=TREEBANK, treebank_epochs=0)


def test_an_overlap_is_reported(train):
    with pytest.warns(InputWarning, match="1 of the 3 test sentences are in the treebank"):
        train("m", treebank=TREEBANK, test=[TREEBANK[0], TREEBANK[3], sentence()], epochs=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"treebank": [sentence(heads=None, deprels=None)]}, "no labelled tree to teach with"),
        ({"treebank": []}, "has no sentences"),
        ({"treebank": TREEBANK, "lr": 0.0}, "frozen backbone"),
        ({"treebank": TREEBANK, "treebank_epochs": 0, "treebank_weight": 0}, "not both 0"),
        ({"treebank_parser": "random"}, "need a treebank"),
    ],
)
def test_refusals(train, options, message):
    with pytest.raises(InputError, match=message):
        train("m", **options)
