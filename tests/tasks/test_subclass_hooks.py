"""A subclass gets what it wrote."""

import pytest
import torch
import torchmetrics
from torch.nn import functional

import syntaxre
from syntaxre import InputError, InputWarning, Relation, RelationDataModule, RelationTask
from tests import support
from tests.support import corpus, sentence, trainer

LABELS, TYPES = support.TASKS["relation"][1], ["ORG", "PER"]
MARKINGS = ["markers", "punctuation", "mask", "none", "packed", "subject"]


@pytest.mark.parametrize("marking", MARKINGS)
def test_what_forward_adds_to_the_logits_gets_a_gradient(marking):
    class Shifted(RelationTask):
        def forward(self, batch):
            return super().forward(batch) + shift

    shift = torch.zeros(3, requires_grad=True)
    task = Shifted(support.encoder(), LABELS, marking=marking, entity_types=TYPES)
    batch = task.collate([sentence()])
    task.loss(task(batch), batch).backward()
    assert shift.grad[0] < 0 < shift.grad[1:].min()


@pytest.mark.parametrize("marking", MARKINGS)
@pytest.mark.parametrize("name", ["relation", "extraction"])
def test_forward_leaves_the_states_and_what_the_classifier_read(name, marking):
    task = support.task(name, marking=marking, entity_types=TYPES, labels=LABELS)
    batch = task.collate(task.examples(corpus(3)))
    before, logits = {*batch}, task(batch)
    assert {*batch} - before == {"states", "pair_states"}
    weights, bias = task.classifier.weight, task.classifier.bias
    if marking == "subject":
        inverse = task.both_sides.inverse
        weights, bias = torch.cat([weights, inverse.weight], 1) / 2, (bias + inverse.bias) / 2
    pairs = logits.pairs if name == "extraction" else logits
    torch.testing.assert_close(functional.linear(batch["pair_states"], weights, bias), pairs)


def test_a_key_of_the_users_reaches_decode_whatever_its_name():
    class WithStates(syntaxre.RelationProcessor):
        def collate(self, examples):
            return super().collate(examples) | {"us_states": ["Ohio"] * len(examples)}

        def decode(self, logits, batch, threshold):
            return [{state: 1.0} for state in batch["us_states"]]

    class Own(RelationTask):
        processor_class = WithStates

    assert Own(support.encoder(), LABELS).predict(sentence())[0].relations[0].label == "Ohio"


def test_multi_label_is_announced_and_never_forced_on_a_users_loss(
    tmp_path, backbone_folder, capsys
):
    class Own(RelationTask):
        def loss(self, logits, batch):
            assert batch["labels"].dim() == 1
            return functional.cross_entropy(logits, batch["labels"])

    both = sentence(relations=[Relation(0, 1, "leads"), Relation(0, 1, "owns")])
    options = {"backbone": backbone_folder, "accelerator": "cpu", "epochs": 1, "val": 0}
    with pytest.warns(InputWarning, match="set multi_label=true"):
        syntaxre.train(Own, [both, *corpus(8)], tmp_path / "own", **options)
    assert "multi_label" not in capsys.readouterr().err
    syntaxre.train("relation", [both, *corpus(8)], tmp_path / "built-in", model="gcn", **options)
    assert "(multi_label), on the local+global graph" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{}, {"limit": 5, "skip_faults": True}])
def test_the_data_is_adapted_to_and_its_examples_are_built_once(options, tmp_path, backbone_folder):
    class Counting(syntaxre.RelationProcessor):
        def adapt(self, documents):
            calls.append("adapt")
            super().adapt(documents)

        def examples(self, documents, purpose="train"):
            calls.append((purpose, len(documents := [*documents])))
            return super().examples(documents, purpose)

    class Own(RelationTask):
        processor_class = Counting

    calls, splits = [], {"val": corpus(7, 1), "test": corpus(6, 2), **options}
    syntaxre.train(Own, corpus(20), tmp_path, backbone=backbone_folder, epochs=2, **splits)
    once = ["adapt", ("train", 20), ("evaluate", 7), ("evaluate", 6)]
    assert calls[:4] == once
    assert not {*calls[4:]} & {*once}


def test_a_document_that_the_task_refuses_stays_in_the_data_module():
    documents = [*corpus(6), sentence(relations=[Relation(0, 1, "buys")], id="odd")]
    data = RelationDataModule(documents, None, skip_faults=True)
    with pytest.warns(InputWarning, match="left out"):
        trainer(max_steps=1).fit(task := support.task(), data)
    assert (len(data.documents["train"]), len(data.examples(task, "train"))) == (7, 6)


@pytest.mark.parametrize("name", ["extraction", "span-ner"])
def test_a_hand_built_task_takes_its_widths_from_the_data(name, tmp_path):
    wide = sentence(padding=11)
    wide = wide.replace(entities=[syntaxre.Span(0, 12, "PER"), wide.entities[1]])
    task = support.task(name, "plain", labels=LABELS if name == "extraction" else TYPES)
    trainer(max_epochs=1).fit(task, task.data_module([wide, *corpus(5)], None))
    task.save_pretrained(tmp_path)
    for model in (task, syntaxre.load(tmp_path)):
        assert (model.processor.max_width, model.processor.nested) == (12, False)
    assert syntaxre.load(tmp_path).predict(corpus(3)) == task.predict(corpus(3))


def rates_of(task):
    trainer(max_steps=0).fit(task, RelationDataModule(corpus(4), None))
    [optimizer], _ = task.configure_optimizers()
    rates = {p: group["initial_lr"] for group in optimizer.param_groups for p in group["params"]}
    return {name: rates.get(weights) for name, weights in task.named_parameters()}


def by_part(rates):
    parts = "embeddings.", "layer.0.", "layer.1.", "classifier."
    return [{rate for name, rate in rates.items() if part in name} for part in parts]


def test_each_layer_learns_at_a_share_of_the_rate_above():
    rates = rates_of(support.task(model="plain", lr=0.8, new_lr=2, layer_decay=0.5))
    assert by_part(rates) == [{0.2}, {0.4}, {0.8}, {2}]


@pytest.mark.parametrize(("freeze", "parts"), [(False, 0), ("embeddings", 1), (1, 2), (True, 3)])
def test_frozen_parts_do_not_learn(freeze, parts):
    rates = rates_of(support.task(model="plain", lr=2, new_lr=2, freeze=freeze))
    assert by_part(rates) == [{None}] * parts + [{2}] * (4 - parts)


@pytest.mark.parametrize("options", [{"freeze": 3}, {"freeze": "top"}, {"layer_decay": 0}])
def test_impossible_rates_are_refused(options):
    with pytest.raises(InputError, match=f"{min(options)} must be"):
        support.task(**options)


def test_a_mixins_arguments_are_saved_and_no_constructor_is_tried(tmp_path):
    class Scaling:
        def __init__(self, encoder, labels, scale=1.0, **options):
            calls.append(scale)
            super().__init__(encoder, labels, graph="full", **options)

    class Own(Scaling, RelationTask):
        pass

    calls = []
    Own(support.encoder(), LABELS, 3.0).save_pretrained(tmp_path)
    assert Own.from_pretrained(tmp_path).hparams.scale == 3.0
    assert calls == [3.0, 3.0]


def test_the_first_validation_batches_have_a_score_of_their_own():
    stories = [support.story(*(sentence(padding=k) for k in (0, 3, 6, 9))) for _ in range(6)]
    task, counted = support.task("ner"), []
    task.metric.compare = lambda found, gold: counted.extend(gold)
    data = syntaxre.NERDataModule(stories, stories, batch_size=8)
    trainer(limit_val_batches=1).validate(task, data, verbose=False)
    assert len(counted) == 2


@pytest.mark.parametrize("name", ["relation", "extraction", "srl"])
def test_overfit_batches_repeats_the_same_batches(name):
    task, seen = support.task(name), []
    task.on_train_batch_start = lambda batch, _: seen.append(batch["input_ids"].tolist())
    data = task.data_module(corpus(40), batch_size=4)
    trainer(overfit_batches=2, max_epochs=3).fit(task, data)
    assert seen == seen[:2] * 3
    assert seen[0] != seen[1]
    assert "f1" in task.reports["val"]


def test_an_object_in_place_of_a_default_must_be_passed_again(tmp_path):
    class Squashed(RelationTask):
        def __init__(self, encoder, labels, squash=torch.tanh, **options):
            super().__init__(encoder, labels, **options)
            self.squash = squash

    Squashed(support.encoder(), LABELS).save_pretrained(tmp_path / "usual")
    assert Squashed.from_pretrained(tmp_path / "usual").squash is torch.tanh

    backbone = support.save_backbone(tmp_path / "backbone")
    own, folder = {"squash": torch.relu, "epochs": 1, "val": 0}, tmp_path / "own"
    syntaxre.train(Squashed, corpus(8), folder, backbone=backbone, **own)
    with pytest.raises(InputError, match="pass one again as squash="):
        Squashed.from_pretrained(folder)
    assert Squashed.from_pretrained(folder, squash=torch.relu).squash is torch.relu
    child = syntaxre.train(Squashed, corpus(8), tmp_path / "child", start_from=folder, **own)
    assert child.squash is torch.relu


def test_score_may_put_other_gold_in_the_batch():
    class Lenient(RelationTask):
        def score(self, predictions, batch):
            gold = [(("owns",), True, []) for _ in predictions]
            super().score([{"owns": 1.0} for _ in predictions], batch | {"gold": gold})

    assert Lenient(support.encoder(), LABELS).evaluate(corpus(8))["f1"] == 100


def test_a_metric_that_is_updated_under_another_name_is_reported():
    class Counting(RelationTask):
        def __init__(self, *args, **options):
            super().__init__(*args, **options)
            self.seen = torchmetrics.SumMetric()
            self.metric = torchmetrics.MetricCollection({"f1": self.seen})

        def score(self, predictions, batch):
            self.seen.update(len(predictions))

    task = Counting(support.encoder(), LABELS)
    trainer(max_epochs=1).fit(task, RelationDataModule(corpus(8), corpus(6, 5)))
    assert task.reports["val"]["f1"] == len(task.examples(corpus(6, 5), "evaluate"))


def test_score_takes_what_decode_gives_in_extraction():
    task = support.task("extraction").eval()
    batch = task.collate(corpus(4))
    task.score(task.decode(task(batch), batch), batch)
    assert task.metric.report()["f1"] == task.evaluate(corpus(4))["f1"]


def test_a_model_whose_subclass_changes_the_pairs_logits_says_so():
    class Sharp(RelationTask):
        def pair_logits(self, *args):
            return 5 * super().pair_logits(*args)

    assert Sharp(support.encoder(), LABELS).description()["subclass"].endswith("Sharp")
