"""What the command does with no flag but the data and the backbone."""

import random
from pathlib import Path

import pytest
import torch
from pytorch_lightning import Callback

import syntaxre
from syntaxre import Document, InputError, InputWarning, Relation, RelationDataModule
from syntaxre.cli.main import main
from syntaxre.data.budget import batch_size_for, epochs_for
from syntaxre.tasks import precision
from syntaxre.tasks.fitting.optimization import default_rates
from syntaxre.training.recipe import Recipe
from tests import support
from tests.support import corpus, sentence, trainer

FAULTS = Path(__file__).parents[1] / "faults"


@pytest.fixture
def train(tmp_path, backbone_folder):
    def train(task, data, **options):
        return syntaxre.train(task, data, tmp_path / "m", backbone=backbone_folder, **options)

    return train


def test_the_manual_states_the_rule():
    page = (Path(__file__).parents[2] / "docs/training.md").read_text()
    for examples in (100, 3000, 40_000):
        batch = batch_size_for(examples)
        rates = (
            f"{default_rates(dim, batch)['lr']:.1e}".replace("e-0", "e-") for dim in (384, 768)
        )
        assert f"| {examples:,} | {batch} | {epochs_for(examples)} | {' | '.join(rates)} |" in page


def test_settings_follow_from_the_data_and_are_printed_and_stored(train, capsys):
    run = train("relation", corpus(100), val=0).provenance["run"]
    assert (run["trainer"]["epochs"], run["data"]["batch_size"], run["task"]["lr"]) == (30, 4, 1e-4)
    assert (run["encoder"]["model"], run["processor"]["type_pairs"]) == ("plain", [["PER", "ORG"]])
    assert "30 epochs in batches of 4, lr 0.0001" in capsys.readouterr().err


@pytest.mark.parametrize(("stored", "epochs"), [({}, 13), ({"counts_documents": True}, 28)])
def test_a_fact_models_epochs_follow_its_sentences(backbone_folder, stored, epochs):
    documents = [support.story(*corpus(5, seed=seed)) for seed in range(200)]
    given = {"train": documents, "val": 0, "backbone": backbone_folder}
    recipe = Recipe(syntaxre.FactTask, given, stored)
    assert recipe.budget(*recipe.build()) == (epochs, 4)


def test_they_hold_under_ones_own_trainer_and_what_is_given_is_kept():
    task, fitter = support.task(new_lr=0.02), trainer(max_epochs=1)
    fitter.fit(task, RelationDataModule(corpus(40), corpus(30, seed=1)))
    assert (fitter.global_step, task.hparams.lr, task.hparams.new_lr) == (10, 1e-4, 0.02)
    assert (task.processor.type_pairs, task.decision_threshold) == ({("PER", "ORG")}, 0.15)
    assert task.processor.calibration


@pytest.mark.parametrize(("limit", "wanted"), [(None, 0.5), (100, 0.15)])
def test_the_threshold_follows_the_relations_that_a_limit_leaves(limit, wanted):
    task = support.task("relation", "plain")
    trainer(max_steps=1).fit(task, RelationDataModule(corpus(900), None, limit=limit))
    assert task.decision_threshold == wanted


@pytest.mark.parametrize(
    ("native", "dim", "wanted"), [(1, 384, "bf16-mixed"), (0, 384, "32-true"), (1, 16, "32-true")]
)
def test_half_precision_where_the_processor_has_it(monkeypatch, native, dim, wanted):
    monkeypatch.setattr(precision, "_cpu_has_bfloat16", lambda: native)
    assert precision.default_precision(torch.device("cpu"), dim) == wanted


@pytest.mark.parametrize(("size", "epoch"), [(10, 3), (500, 1)])
def test_only_enough_validation_data_chooses_the_epoch(size, epoch):
    class Falling(Callback):
        def on_validation_end(self, trainer, task):
            task.reports["val"]["f1"] = 50.0 - trainer.current_epoch

    task, data = support.task(model="plain"), RelationDataModule(corpus(4), corpus(size, seed=1))
    trainer(max_epochs=3, callbacks=[Falling()], num_sanity_val_steps=0).fit(task, data)
    assert task.reports["val"]["epoch"] == epoch


@pytest.mark.parametrize("seed", range(5))
def test_every_label_is_held_out_in_its_share_but_never_its_only_example(seed):
    labels = ["a"] * 60 + ["b"] * 20 + ["NA"] * 19 + ["lone"]
    documents = [sentence(f"w{i}", relations=[Relation(0, 1, k)]) for i, k in enumerate(labels)]
    held = RelationDataModule(random.Random(0).sample(documents, 100), seed=seed).documents["val"]
    assert sorted(d.relations[0].label for d in held) == ["NA"] * 2 + ["a"] * 6 + ["b"] * 2


def test_validation_data_with_nothing_to_find_is_refused(train):
    with pytest.raises(InputError, match="validation data has no relations to find"):
        train("relation", corpus(9), val=[sentence(verb="sees")])


def test_a_run_that_learnt_nothing_fails_with_its_cause(train, tmp_path, backbone_folder, capsys):
    with pytest.raises(InputError, match=r"learnt nothing: lr=1e-09 is probably too low"):
        train("extraction", corpus(20), lr=1e-9, new_lr=1e-9)
    with pytest.warns(InputWarning, match=r"learnt nothing: it took too few steps \(5\)"):
        train("extraction", corpus(20), val=0, epochs=1, overwrite=True)
    syntaxre.write(corpus(20), data := tmp_path / "a.jsonl")
    command = f"train extraction --train {data} --out {tmp_path}/n --backbone {backbone_folder}"
    with pytest.raises(SystemExit, match="2"):
        main([*command.split(), "--epochs=1"])
    assert "learnt nothing" in capsys.readouterr().err.splitlines()[-1]


def test_possessives_are_found_in_raw_text_as_evaluate_says(train):
    task = train("extraction", FAULTS / "possessives.jsonl", val=0, lr=5e-3, new_lr=5e-3)
    assert task.evaluate(FAULTS / "possessives.jsonl")["f1"] == 100
    [row] = syntaxre.to_records(task.predict("Ilse is Tessel's founder."))
    assert (row["head"], row["tail"], row["sentence"]) == (
        "Ilse",
        "Tessel",
        "Ilse is Tessel's founder.",
    )


def test_thai_can_be_reached_but_not_by_a_backbone_that_cannot_read_it(train):
    assert syntaxre.check(FAULTS / "thai.jsonl")["placed"] == {"entities": 100}
    with pytest.raises(InputError, match=r"cannot read 100%.*xlm-roberta-base"):
        train("ner", FAULTS / "thai.jsonl")


def test_nor_by_one_that_spells_it_in_bytes(tmp_path):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({letter: i for i, letter in enumerate(letters)}, []))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    parts = {
        "backbone": support.backbone(vocab_size=256),
        "tokenizer": PreTrainedTokenizerFast(tokenizer_object=backend),
    }
    with pytest.raises(InputError, match="cannot read 100%"):
        syntaxre.train("ner", FAULTS / "thai.jsonl", tmp_path, **parts)


def test_one_other_among_relations_leaves_unlisted_pairs_negative(train):
    with pytest.warns(InputWarning, match="'Other' is a relation"):
        task = train("relation", FAULTS / "one-other.jsonl", val=0, lr=5e-3, new_lr=5e-3, epochs=8)
    assert (task.processor.pairs, task.processor.negative) == ("all", "no_relation")
    documents = syntaxre.read(FAULTS / "one-other.jsonl")[:20]
    found = task.predict([document.replace(relations=()) for document in documents])
    assert sum(len(document.relations) for document in found) == 20
    assert syntaxre.check(FAULTS / "one-other.jsonl")["candidates"]["pairs"] == "all"


def test_the_english_parser_is_not_assumed(train):
    with pytest.raises(InputError, match=r"language 'zh'.*--parser"):
        train("ner", FAULTS / "chinese.jsonl", model="agcn")
    german = """Gestern hat die neue Leiterin der kleinen Firma ihren ersten
    langen Bericht vorgelegt, und viele von uns waren sehr froh, weil sie darin endlich auch
    über alle offenen Fragen spricht,
    die schon seit dem letzten Winter niemand mehr stellen wollte."""
    with pytest.raises(InputError, match="language 'de'"):
        support.task("ner").predict(german)


def test_check_says_when_every_sentence_holds_a_relation():
    related = [d for d in corpus(40) if d.relations[0].label != "no_relation"]
    advice = [
        syntaxre.check(own)["warnings"] for own in (related, [*related, *[Document(["a"])] * 9])
    ]
    assert ["nearly every sentence" in " ".join(own) for own in advice] == [True, False]
