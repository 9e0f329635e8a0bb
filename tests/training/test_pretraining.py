import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForMaskedLM

import syntaxre
from syntaxre import InputError, InputWarning, Treebank, TreeControl
from syntaxre.formats import downloads
from syntaxre.tasks.auxiliary.masked_words import MaskedWords
from syntaxre.training.pretraining import TreebankPretraining
from tests import support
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
        auxiliaries=[Treebank(TREEBANK, 0.3, batch_size=4)],
    )
    train("untaught", seed=3)
    assert not train("taught", treebank=TREEBANK, seed=3).auxiliaries
    by_hand, untaught, taught = (weights(tmp_path / n) for n in ("by hand", "untaught", "taught"))
    torch.testing.assert_close(taught, by_hand, rtol=0, atol=0)
    assert taught.keys() == untaught.keys()
    assert any(not torch.equal(taught[name], untaught[name]) for name in taught)
    assert "6 sentences" in (tmp_path / "taught/README.md").read_text()


@pytest.mark.parametrize(
    ("task", "model", "masked"),
    [("relation", "joint", False), ("srl", "plain", False), ("ner", "plain", True)],
)
def test_it_is_taught_once_and_resumes_exactly(train, tmp_path, capsys, task, model, masked):
    options = {"task": task, "model": model, "treebank": TREEBANK, "treebank_masked": masked}
    train("whole", **options)
    with pytest.raises(InterruptedError):
        train("cut", **options, callbacks=[Interrupt()])
    with pytest.raises(InputError, match="another treebank"):
        train("cut", **options, treebank_parser="random", resume=True)
    train("cut", **options, resume=True)
    assert capsys.readouterr().err.count(", once, into") == 1
    torch.testing.assert_close(
        weights(tmp_path / "cut"), weights(tmp_path / "whole"), rtol=0, atol=0
    )


def test_other_trees_rates_or_backbones_are_taught_anew(train, tmp_path):
    for options in ({}, {"seed": 1, "model": "gcn"}, {"treebank_parser": "random"}, {"lr": 1e-3}):
        last = train("m", treebank=TREEBANK, epochs=1, overwrite=True, **options).encoder
    train("m", treebank=TREEBANK, overwrite=True, backbone=last.backbone, tokenizer=last.tokenizer)
    assert len([*tmp_path.glob("cache/taught/*/model.safetensors")]) == 4


def test_the_control_learns_the_words_and_nothing_of_the_trees(train, tmp_path):
    banks = {"trees": TREEBANK, "chains": TreeControl("chain")(TREEBANK), "words": corpus(6)}
    banks["chains"] = [
        d.replace(deprels=t.deprels) for d, t in zip(banks["chains"], TREEBANK, strict=True)
    ]
    for name, bank in banks.items():
        train(name, treebank=bank, treebank_masked=True)
    assert "Taught masked words" in (tmp_path / "words/README.md").read_text()
    trees, chains, words = (weights(tmp_path / name) for name in banks)
    torch.testing.assert_close(trees, chains, rtol=0, atol=0)
    assert any(not torch.equal(trees[name], words[name]) for name in trees)


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "modernbert"])
def test_the_controls_loss_is_that_of_the_checkpoints_own_head(family, tmp_path):
    whole = AutoModelForMaskedLM.from_config(support.backbone(family).config).eval()
    whole.save_pretrained(tmp_path)
    encoder = syntaxre.WordEncoder(tmp_path, tokenizer=support.tokenizer()).eval()
    (control := MaskedWords(TREEBANK)).build(encoder)
    assert not any(own.requires_grad for own in control.parameters())
    batch, shown = encoder.collate(TREEBANK), []
    table = encoder.backbone.get_input_embeddings()
    table.register_forward_pre_hook(lambda _, ids: shown.append(ids[0]))
    torch.manual_seed(3)
    loss = control.eval().loss(encoder, batch)

    torch.manual_seed(3)
    order = torch.rand(2, *shown[0].shape)[0].masked_fill(batch["word_ids"] < 0, -1)
    count = round(0.15 * (batch["word_ids"] >= 0).sum().item())
    asked = order >= order.flatten().sort().values[-count]
    assert torch.equal(shown[0][~asked], batch["input_ids"][~asked])
    assert (shown[0][asked] == support.tokenizer().unk_token_id).float().mean() > 0.5
    labels = batch["input_ids"].masked_fill(~asked, -100)
    torch.testing.assert_close(loss, whole(shown[0], batch["attention_mask"], labels=labels).loss)


@pytest.mark.parametrize(("name", "file"), [("en", "en_ewt"), ("PT_Bosque", "pt_bosque")])
def test_a_treebank_is_fetched_by_name_or_language(name, file, tmp_path, monkeypatch):
    syntaxre.write(TREEBANK, bank := tmp_path / "bank.jsonl")
    monkeypatch.setattr(downloads, "fetch", {f"{file}:train": bank}.__getitem__)
    monkeypatch.chdir(tmp_path)
    assert len(TreebankPretraining(syntaxre.TreebankOptions(name), {}, None).sentences) == 6
    syntaxre.write(TREEBANK[:2], tmp_path / name, "jsonl")  # a file of that name comes first
    assert len(TreebankPretraining(syntaxre.TreebankOptions(name), {}, None).sentences) == 2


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
        ({"treebank": "de_gsd"}, "nor one of the treebanks en, en_ewt, pt"),
        ({"treebank": TREEBANK, "treebank_masked": "flase"}, "true or false"),
        ({"treebank": TREEBANK, "treebank_mask": True}, "did you mean treebank_masked"),
        ({"treebank": []}, "has no sentences"),
        ({"treebank": TREEBANK, "lr": 0.0}, "frozen backbone"),
        ({"treebank": TREEBANK, "treebank_epochs": 0, "treebank_weight": 0}, "not both 0"),
        ({"treebank_parser": "random"}, "there is no treebank"),
    ],
)
def test_refusals(train, options, message):
    with pytest.raises(InputError, match=message):
        train("m", **options)
