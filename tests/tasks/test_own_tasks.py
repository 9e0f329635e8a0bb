"""What a researcher writes outside the package."""

import ast
import json
from pathlib import Path

import pytest
import torch
from pytorch_lightning import Callback
from torchmetrics import MeanSquaredError, MetricCollection
from torchmetrics.classification import MulticlassAccuracy

import syntaxre
from examples import aspect_sentiment
from examples.aspect_sentiment import AspectTask
from syntaxre import (
    DataModule,
    Document,
    InputError,
    InputWarning,
    NERTask,
    RelationDataModule,
    RelationTask,
)
from tests import support
from tests.support import DIM, corpus, review, sentence, trainer

LABELS = support.TASKS["relation"][1]
REVIEWS = [*map(review, corpus(80))]


@pytest.fixture
def quick(backbone_folder):
    rates = {"lr": 5e-3, "new_lr": 5e-3, "batch_size": 8}
    return {"backbone": backbone_folder, "accelerator": "cpu", **rates}


def logits(task):
    return task.eval()(task.collate(corpus(3)))


def test_the_example_is_short_and_uses_public_names_alone():
    source = Path(aspect_sentiment.__file__).read_text()
    nodes = [*ast.walk(ast.parse(source))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    private = {n.attr for n in nodes if isinstance(n, ast.Attribute) and n.attr.startswith("_")}
    assert (modules, private) == ({"syntaxre", "torchmetrics.classification"}, {"__init__"})
    assert len(source.splitlines()) <= 100


def test_the_example_trains_reloads_and_predicts(tmp_path, quick):
    test = [*map(review, corpus(20, seed=1))]
    trained = syntaxre.train(AspectTask, REVIEWS, tmp_path, test=test, graph="local", **quick)
    assert trained.reports["test"]["f1"] > 0.9
    with pytest.raises(InputError, match="task=AspectTask or --task MODULE:AspectTask"):
        syntaxre.load(tmp_path)
    assert "aspect_sentiment" not in (tmp_path / "syntaxre.json").read_text()

    loaded = syntaxre.load(tmp_path, task=AspectTask)
    assert (loaded.processor.graph, loaded.evaluate(test)) == ("local", trained.reports["test"])
    given = review(sentence()).replace(meta={"row": 7})
    [found] = loaded.predict(given)
    assert (found.meta["row"], found.meta["label"]) == (7, "good")
    [picture] = syntaxre.show(loaded, given)
    assert ">good<" in picture.svg

    relabelled = [REVIEWS[0].replace(meta={"label": "good"}), *REVIEWS[1:]]
    assert relabelled != REVIEWS
    with pytest.raises(InputError, match="started on other data"):
        syntaxre.train(AspectTask, relabelled, tmp_path, resume=True, graph="local", **quick)


def test_a_study_of_the_example_counts_its_labels_and_opens_without_the_class(tmp_path, quick):
    arms = {"models": ["gcn"], "vary": {"marking": ["none"]}, "control": False}
    options = {"seeds": 1, "epochs": 1, "keep_models": True, "test_parsers": ["chain"]}
    syntaxre.compare(AspectTask, REVIEWS, tmp_path, **arms, **options, **quick)
    test = syntaxre.read(tmp_path / "test.jsonl")
    for arm in syntaxre.Study(tmp_path).results["arms"]:
        found = syntaxre.load(tmp_path / arm["folder"] / "seed-0", task=AspectTask).predict(test)
        right = [a.meta["label"] == b.meta["label"] for a, b in zip(found, test, strict=True)]
        assert arm["mean"] == pytest.approx(100 * sum(right) / len(test))


def test_a_study_varies_an_argument_that_only_a_subclass_has(tmp_path, quick):
    class Scaled(RelationTask):
        def __init__(self, encoder, labels, scale: float = 1.0, **options):
            super().__init__(encoder, labels, **options)

    options = {"models": ["gcn"], "seeds": 1, "max_runs": 0, "control": False, **quick}
    syntaxre.compare(Scaled, corpus(20), tmp_path, vary={"scale": [2]}, **options)
    names = [arm["name"] for arm in json.loads((tmp_path / "study.json").read_text())["arms"]]
    assert names == ["plain, scale=2", "gcn, scale=2"]
    with pytest.raises(InputError, match="scale must be a number"):
        syntaxre.train(Scaled, corpus(20), tmp_path / "m", scale="2", **quick)


def test_one_marked_target_and_a_label_are_read_but_are_no_relation(tmp_path):
    (tmp_path / "a.csv").write_text(
        "text,label\n<e1>Mia</e1> runs <e2>Zorbo</e2>,leads\nThe <e1>soup</e1> was cold,bad\n"
    )
    lone = syntaxre.read(tmp_path / "a.csv")[1]
    assert ([*map(lone.span_text, lone.entities)], lone.meta) == (["soup"], {"label": "bad"})
    assert DataModule([lone, Document.from_marked("Fine.", "good")]).labels == ["bad", "good"]
    with pytest.raises(InputError, match='"label" in its meta'):
        _ = DataModule(corpus(2)).labels

    task = support.task(model="plain")
    with pytest.raises(InputError, match=r"a.csv:3.*mark <e2>"):
        task.examples([lone])
    with pytest.warns(InputWarning, match="one entity and so no pair"):
        task.predict("The <e1>soup</e1> was cold")
    [fault] = syntaxre.check(tmp_path / "a.csv")["faults"]
    assert "a.csv:3" in fault["where"]


class NeverSteps(Callback):
    def on_train_batch_start(self, *_):
        raise AssertionError("training began")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda task: delattr(task, "metric"), "has no metric"),
        (
            lambda task: setattr(task, "metric", MetricCollection({"hits": MulticlassAccuracy(2)})),
            r"no number 'f1'.*monitor to one of \['hits'\]",
        ),
    ],
)
def test_the_contract_is_checked_before_the_first_step(spoil, message):
    spoil(task := support.task("aspect"))
    fitter = trainer(max_epochs=2, num_sanity_val_steps=0, callbacks=[NeverSteps()])
    with pytest.raises(InputError, match=message):
        fitter.fit(task, DataModule(REVIEWS))


def test_a_metric_that_falls_as_the_model_improves_keeps_its_lowest_epoch():
    class Erring(AspectTask):
        monitor = "error"

        def score(self, predictions, batch):
            self.metric.update(torch.tensor([[3.0, 1.0, 2.0][self.current_epoch]]), torch.zeros(1))

    task = Erring(support.encoder(), ["bad", "good"], keep_best=True)
    task.metric = MeanSquaredError()
    trainer(max_epochs=3).fit(task, DataModule(REVIEWS[:10]))
    assert task.reports["val"] == {"metric": "MeanSquaredError", "error": 1.0, "epoch": 2}


class FirstWords(syntaxre.NERProcessor):
    def targets(self, document):
        return (own._replace(spans=own.spans[:1]) for own in super().targets(document))

    def annotate(self, document, answers):
        return super().annotate(document, answers).replace(meta={"seen": True})


def test_a_built_in_task_with_a_processor_of_ones_own(tmp_path):
    class Own(NERTask):
        processor_class = FirstWords

    task = Own(support.encoder(), ["PER"])
    assert task.collate([sentence()])["labels"].tolist() == [[1, 0, 0, 0]]
    task.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="pass that class"):
        syntaxre.load(tmp_path)
    assert syntaxre.load(tmp_path, task=Own).predict(sentence())[0].meta == {"seen": True}


@pytest.mark.parametrize("named", ["relation", "aspect"])
def test_a_setting_that_is_changed_on_the_processor_is_saved(named, tmp_path):
    task = support.task(named)
    task.processor.graph = "global"
    task.save_pretrained(tmp_path)
    assert syntaxre.load(tmp_path, task=type(task)).processor.graph == "global"
    assert syntaxre.load(tmp_path, task=type(task), graph="local").processor.graph == "local"


def test_a_subclass_with_defaults_of_its_own_reloads_what_it_was_given(tmp_path):
    class Marked(RelationTask):
        def __init__(self, encoder, labels, **options):
            super().__init__(encoder, labels, **{"marking": "markers", **options})

    class Bare(RelationTask):
        def __init__(self, encoder, labels):
            super().__init__(encoder, labels)

    for task in (
        Marked(support.encoder(), LABELS, marking="none"),
        Bare(support.encoder(), LABELS),
    ):
        task.decision_threshold = 0.2
        task.save_pretrained(tmp_path, overwrite=True)
        loaded = type(task).from_pretrained(tmp_path)
        assert loaded.decision_threshold == 0.2
        torch.testing.assert_close(logits(loaded), logits(task))


def test_a_subclass_that_fixes_an_argument_reloads(tmp_path, quick):
    class Full(RelationTask):
        def __init__(self, encoder, labels, **options):
            super().__init__(encoder, labels, graph="full", multi_label=False, **options)

    class Keep(Callback):
        def on_train_end(self, trainer, task):
            trainer.save_checkpoint(tmp_path / "a.ckpt")

    task = syntaxre.train(Full, corpus(9), tmp_path, epochs=1, val=0, callbacks=[Keep()], **quick)
    for cls in (Full, RelationTask):
        for loaded in (
            cls.from_pretrained(tmp_path),
            cls.load_from_checkpoint(tmp_path / "a.ckpt"),
        ):
            assert (type(loaded), loaded.processor.graph, loaded.hparams.lr) == (cls, "full", 5e-3)
            torch.testing.assert_close(logits(loaded), logits(task))
    with pytest.raises(TypeError, match="graph"):
        Full.from_pretrained(tmp_path, graph="local")


def test_an_extra_head_reads_the_word_states_and_starts_from_a_base_models_folder(tmp_path):
    class TwoHeads(RelationTask):
        def __init__(self, encoder, labels, **options):
            super().__init__(encoder, labels, **options)
            self.inside = torch.nn.Linear(DIM, 1)

        def loss(self, logits, batch):
            inside = self.inside(batch["states"]).squeeze(2)
            return (
                super().loss(logits, batch) + (inside - batch["head_mask"].float()).square().sum()
            )

    base = support.task()
    base.save_pretrained(tmp_path / "base")
    with pytest.warns(InputWarning, match="no weights for inside"):
        task = TwoHeads.from_pretrained(tmp_path / "base")
    torch.testing.assert_close(logits(task), logits(base))
    before = task.inside.weight.clone()
    trainer(max_epochs=1).fit(task, RelationDataModule(corpus(8), val=None))
    assert not torch.equal(task.inside.weight, before)

    task.save_pretrained(tmp_path / "two")
    torch.testing.assert_close(logits(syntaxre.load(tmp_path / "two")), logits(task))
    again = TwoHeads.from_pretrained(tmp_path / "two")
    assert torch.equal(again.inside.weight, task.inside.weight)


@pytest.mark.parametrize(("saved", "asked"), [(True, False), (False, True)])
def test_weights_that_a_built_in_class_lacks_or_leaves_are_refused(tmp_path, saved, asked):
    support.task("ner", crf=saved).save_pretrained(tmp_path)
    with pytest.raises(InputError, match=r"do not fit.*crf"):
        syntaxre.load(tmp_path, crf=asked)


class Brackets(syntaxre.Marking):
    def tokens(self):
        return ["[", "]"]

    def around(self, role, span):
        return [self.ids["["]], [self.ids["]"]]


class FirstPiece(syntaxre.PairFeatures):
    def width(self, dim):
        return dim

    def forward(self, words, pieces, batch):
        return pieces[:, 0]


def test_a_marking_and_features_are_objects_that_are_passed_again(tmp_path):
    own = {"marking": Brackets(), "features": FirstPiece()}
    task = support.task(**own)
    batch = task.collate([sentence()])
    opening, closing = task.encoder.add_markers(["[", "]"])
    assert [i for i in batch["input_ids"][0].tolist() if i >= opening] == [opening, closing] * 2
    torch.testing.assert_close(task(batch), task.classifier(task.encoder(batch).pieces[:, 0]))

    task.save_pretrained(tmp_path)
    for name in own:
        with pytest.raises(InputError, match=f"pass one again as {name}="):
            syntaxre.load(tmp_path, **{k: v for k, v in own.items() if k != name})
    torch.testing.assert_close(logits(syntaxre.load(tmp_path, **own)), logits(task))


def test_a_subclass_that_names_some_arguments_or_took_a_name_first(tmp_path):
    class Narrow(syntaxre.RelationTask):
        def __init__(self, encoder, labels, lr=1e-4, features=()):
            super().__init__(encoder, labels, lr=lr)
            self.features = features

    Narrow(support.encoder(), ["a", "NA"], 0.5, ["pos"]).save_pretrained(tmp_path)
    own, base = Narrow.from_pretrained(tmp_path), syntaxre.load(tmp_path)
    assert (own.hparams["lr"], own.features, own.processor.graph) == (0.5, ["pos"], "local+global")
    assert own.predict(support.sentence()) == base.predict(support.sentence())
