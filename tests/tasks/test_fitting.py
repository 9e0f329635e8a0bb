import numpy as np
import pytest
import torch
from pytorch_lightning import Callback
from torch.utils.data import DataLoader

from syntaxre import InputError, NERDataModule, RelationDataModule, RelationTask, SRLDataModule
from tests import support
from tests.support import corpus, trainer

DATA = {"relation": RelationDataModule, "srl": SRLDataModule, "ner": NERDataModule}


@pytest.mark.parametrize(
    ("name", "model"), [("relation", "agcn+"), ("srl", "late"), ("ner", "joint")]
)
def test_each_task_learns(name, model):
    data = DATA[name](corpus(120), test=corpus(21, seed=1), batch_size=8)
    task = support.task(name, model, labels=data.labels, lr=5e-3, new_lr=5e-3)
    fitter = trainer(max_epochs=6)
    fitter.fit(task, data)
    [logged] = fitter.test(task, data, verbose=False)
    assert logged["test_f1"] > 90
    assert task.reports["test"] == task.evaluate(data.documents["test"])
    [records] = fitter.predict(task, data)
    assert [record["id"] for record in records] == [str(i) for i in range(21)]


def test_fit_ends_with_the_best_epoch_and_trains_with_dropout():
    class Rigged(Callback):
        def on_train_batch_start(self, trainer, task, *_):
            assert all(module.training for module in task.modules())

        def on_validation_end(self, trainer, task):
            task.reports["val"]["f1"] = [10.0, 30.0, 20.0][trainer.current_epoch]
            weights.append(task.classifier.weight.clone())

    weights, task = [], support.task(keep_best=True)
    trainer(max_epochs=3, callbacks=[Rigged()], num_sanity_val_steps=0).fit(
        task, RelationDataModule(corpus(20))
    )
    assert [torch.equal(task.classifier.weight, w) for w in weights] == [False, True, False]
    assert task.reports["val"]["epoch"] == 2


def test_rates_warm_up_and_fall_and_new_weights_have_their_own():
    class Rates(Callback):
        def on_train_batch_start(self, trainer, task, *_):
            rate = {id(p): g["lr"] for g in trainer.optimizers[0].param_groups for p in g["params"]}
            old = task.encoder.backbone.get_input_embeddings().weight
            seen.append([rate[id(old)], rate[id(task.encoder.markers)]])

    seen, task = [], support.task(marking="markers", lr=1e-4, new_lr=1e-2, warmup=0.34)
    trainer(max_epochs=2, callbacks=[Rates()]).fit(
        task, RelationDataModule(corpus(6), None, batch_size=2)
    )
    shares = [0.5, 1, 1, 0.75, 0.5, 0.25]
    np.testing.assert_allclose(seen, np.outer(shares, [1e-4, 1e-2]))


def test_a_plain_dataloader_and_a_subclass_train():
    class Smoothed(RelationTask):
        def loss(self, logits, batch):
            sizes.append(len(logits))
            return torch.nn.functional.cross_entropy(logits, batch["labels"], label_smoothing=0.1)

    sizes, task = [], Smoothed(support.encoder(), support.TASKS["relation"][1])
    trainer(max_epochs=1).fit(task, DataLoader(corpus(6), 4, collate_fn=task.collate))
    assert sizes == [4, 2]


@pytest.mark.parametrize("precision", ["bf16-mixed", "bf16-true"])
@pytest.mark.parametrize("name", DATA)
def test_lightnings_half_precision_with_clipping(name, precision):
    fitter = trainer(max_epochs=1, precision=precision, gradient_clip_val=1.0)
    fitter.fit(support.task(name), DATA[name](corpus(10)))
    assert fitter.callback_metrics["train_loss"].isfinite()


def test_missing_trees_are_named_before_training():
    documents = [*corpus(5), support.sentence(heads=None, deprels=None, source="a.jsonl:6")]
    with pytest.raises(InputError, match=r"a.jsonl:6.*SpacyParser"):
        trainer(max_epochs=1).fit(support.task(), RelationDataModule(corpus(9), test=documents))


@pytest.mark.parametrize("name", DATA)
def test_a_training_label_that_the_task_lacks_is_refused(name):
    with pytest.raises(InputError, match="lacks the label"):
        support.task(name, labels=["other"]).examples([support.sentence()])


def test_collating_strings_is_refused_with_a_remedy():
    task = support.task("ner", "plain")
    for collate in (task.collate, task.encoder.collate):
        with pytest.raises(InputError, match="expected a list of Documents, got 'Mia runs'; make"):
            collate(["Mia runs"])
