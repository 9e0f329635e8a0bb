"""A subclass's arguments and ours do not get in each other's way, and none is lost."""

from dataclasses import dataclass

import pytest
import torch

import syntaxre
from syntaxre import ExtractionTask, RelationDataModule, RelationTask
from tests import support
from tests.support import corpus, trainer

LABELS = support.TASKS["relation"][1]


@pytest.fixture
def train(tmp_path, backbone_folder):
    def trained(cls, name="model", **options):
        options = {"val": corpus(6, 5), "epochs": 1, "accelerator": "cpu"} | options
        if "start_from" not in options:
            options["backbone"] = str(backbone_folder)
        return syntaxre.train(cls, corpus(12), tmp_path / name, **options)

    return trained


def peak_rates(task):
    fitting = trainer(max_steps=1)
    fitting.fit(task, RelationDataModule(corpus(8), None))
    return {group["initial_lr"] for group in fitting.optimizers[0].param_groups}


def test_the_optimiser_takes_what_a_subclass_passed_on():
    class Scaled(RelationTask):
        def __init__(self, encoder, labels, lr=0.5, new_lr=None, layer_decay=0.1):
            super().__init__(encoder, labels, lr=lr / 4, new_lr=new_lr or 0.25)

    assert peak_rates(Scaled(support.encoder(), LABELS)) == {0.125, 0.25}


def test_a_rate_that_was_set_after_the_constructor_stays():
    task = RelationTask(support.encoder(), LABELS)
    task.hparams.lr = 0.125  # as Lightning's Tuner does
    assert peak_rates(task) == {0.125, 1e-3}


def test_freeze_does_not_reach_another_task_on_the_backbone():
    encoder = support.encoder()
    own, *others = encoder.backbone.parameters()
    own.requires_grad = False
    frozen = RelationTask(encoder, LABELS, freeze=True)
    free = RelationTask(encoder, LABELS)
    for task in (frozen, free):
        peak_rates(task)
        assert {weights.requires_grad for weights in others} == {task is free}
        assert not own.requires_grad


def test_train_keeps_a_subclasss_defaults(train):
    class Wide(ExtractionTask):
        def __init__(self, encoder, labels, multi_label=True, max_width=6, **options):
            options |= {"multi_label": multi_label, "max_width": max_width}
            super().__init__(encoder, labels, **options)

    processor = train(Wide).processor
    assert (processor.multi_label, processor.max_width) == (True, 6)


def test_a_marking_that_a_subclass_chooses_gets_the_entity_types(train):
    class Typed(RelationTask):
        def __init__(self, encoder, labels, **options):
            super().__init__(encoder, labels, marking="subject", **options)

    assert [*train(Typed).processor.marking.entity_types] == ["ORG", "PER"]


def test_a_child_has_its_parents_buffers_and_settings(train, tmp_path):
    @dataclass
    class Floored(syntaxre.RelationProcessor):
        floor: float = 0.0

    class Normed(RelationTask):
        processor_class = Floored

        def __init__(self, encoder, labels, **options):
            super().__init__(encoder, labels, **options)
            self.norm = torch.nn.BatchNorm1d(len(labels))

    parent = Normed(support.encoder(), LABELS)
    parent.norm.running_mean += 3
    parent.processor.floor = 0.7
    parent.save_pretrained(tmp_path / "parent")
    child = train(Normed, start_from=tmp_path / "parent", epochs=0)
    assert (child.norm.running_mean.tolist(), child.processor.floor) == ([3, 3, 3], 0.7)


def test_a_child_of_a_built_in_model_gets_its_required_argument(train, tmp_path):
    class Weighted(RelationTask):
        def __init__(self, encoder, labels, weight, **options):
            super().__init__(encoder, labels, **options)

    RelationTask(support.encoder(), LABELS).save_pretrained(tmp_path / "parent")
    assert train(Weighted, start_from=tmp_path / "parent", weight=0.3).hparams.weight == 0.3


def test_a_resumed_run_does_not_mix_up_its_options_and_a_subclasss(train):
    class Seeded(RelationTask):
        def __init__(self, encoder, labels, seed=7, limit=5, **options):
            super().__init__(encoder, labels, **options)
            self.received = seed, limit

    with pytest.raises(InterruptedError):
        train(Seeded, epochs=2, callbacks=[support.Kill(1, 0)])
    task = train(Seeded, epochs=2, resume=True)
    assert (task.received, task.trainer.datamodule.limit) == ((7, 5), None)


def test_a_second_fit_keeps_the_width_of_the_first():
    task = syntaxre.SpanNERTask(support.encoder(), ["ORG", "PER"])
    for width in (4, 1):
        entities = [syntaxre.Span(0, width, "PER")]
        documents = [d.replace(entities=entities, relations=()) for d in corpus(4)]
        trainer(max_steps=1).fit(task, syntaxre.NERDataModule(documents, None))
    assert task.processor.max_width == 4


def test_a_graph_that_is_set_later_loads_or_is_refused(tmp_path):
    task = RelationTask(support.encoder("agcn"), LABELS, marking="none", graph="local")
    task.processor.graph = "full"
    task.save_pretrained(tmp_path / "model")
    assert syntaxre.load(tmp_path / "model").predict(corpus(3)) == task.predict(corpus(3))
    task = RelationTask(support.encoder("agcn"), LABELS, marking="none")
    task.processor.graph = "local"
    with pytest.raises(syntaxre.InputError, match="cannot prune"):
        task.predict(corpus(3))
