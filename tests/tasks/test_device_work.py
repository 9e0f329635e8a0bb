"""What a CPU can show of the way that a GPU would be fed."""

import pickle
from contextlib import nullcontext

import pytest
import torch
from pytorch_lightning import Callback
from pytorch_lightning.utilities import move_data_to_device
from torch.utils._python_dispatch import TorchDispatchMode

import syntaxre
from syntaxre import InputError, NERDataModule, lift_graph
from syntaxre.nn import cpu_kernels
from syntaxre.nn.layer import EdgeTypes
from syntaxre.study.run import runner
from syntaxre.training import run
from tests import support
from tests.release.stored import Interrupt
from tests.support import corpus, sentence

WAITING = {"_local_scalar_dense", "nonzero", "masked_select", "is_nonzero", "equal", "_unique2"}


def test_logging_never_waits_for_the_device(tmp_path, backbone_folder, monkeypatch):
    monkeypatch.setattr(cpu_kernels, "can_run", lambda *_: False)
    monkeypatch.setattr(EdgeTypes, "check", lambda *_: None)  # both are for the CPU alone
    waits = []

    class Watching(TorchDispatchMode, Callback):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            name = operation.overloadpacket.__name__
            # Lightning counts its steps in integers on the host.
            if name == "nonzero" or (name in WAITING and args[0].is_floating_point()):
                waits.append(operation)
            return operation(*args, **kwargs or {})

        def on_train_batch_start(self, trainer, task, batch, number):
            if number in (1, 3):
                self.__enter__() if number == 1 else self.__exit__(None, None, None)

    options = {"backbone": backbone_folder, "accelerator": "cpu", "epochs": 1, "batch_size": 2}
    syntaxre.train("srl", corpus(9), tmp_path, model="agcn", callbacks=[Watching()], **options)
    assert waits == []


def test_known_sizes_lift_the_same_graph_without_a_wait():
    batch = support.task("relation", "late").collate([sentence("Ravi"), sentence(padding=3)])
    parts = graph, word_ids, real = batch["graph"], batch["word_ids"], batch["attention_mask"]
    words, counted = len(graph.rows), lift_graph(*parts)
    sizes = words, int((word_ids >= 0).sum()) - words, int(real.sum()), len(graph.types) - words
    compiled = torch.compile(lift_graph, backend="eager", fullgraph=True)  # as the CPU just counts
    torch.testing.assert_close(compiled(*parts, sizes), counted)
    with pytest.raises(RuntimeError, match="changed after it was made"):
        compiled(graph, word_ids, real.tril(), sizes)
    assert lift_graph(*move_data_to_device(parts, "meta"), sizes).types.shape == counted.types.shape


def test_workers_last_and_get_no_weights():
    task, data = support.task("ner"), NERDataModule(corpus(9), None, num_workers=1)
    trainer = support.trainer(max_epochs=2)
    trainer.fit(task, data)
    assert trainer.train_dataloader.persistent_workers
    assert b"torch" not in pickle.dumps(trainer.train_dataloader.dataset)


def test_gold_is_not_searched_for_tensors():
    batch = support.task().collate(corpus(2))
    assert move_data_to_device(batch, "cpu")["gold"] is batch["gold"]


def test_prediction_in_half_precision():
    task, dtypes = support.task(), []
    task.classifier.register_forward_hook(lambda _, __, logits: dtypes.append(logits.dtype))
    for task.predict_precision in (None, "bf16-mixed"):
        task.predict(sentence())
    assert dtypes == [torch.float32, torch.bfloat16]
    task.predict_precision = "bf16"
    with pytest.raises(InputError, match="prediction runs in 32-true, bf16-mixed"):
        task.predict(sentence())


@pytest.mark.parametrize(("first", "then"), [("bf16-mixed", "32-true"), ("32-true", "bf16-mixed")])
def test_a_run_and_a_study_keep_the_precision_that_they_began_in(
    first, then, tmp_path, backbone_folder, monkeypatch, capsys
):
    used = []

    class Noting(Callback):
        def on_train_start(self, trainer, task):
            used.append(trainer.precision)

    options = {"backbone": backbone_folder, "accelerator": "cpu", "epochs": 2}
    for usual, seeds, stop in ((first, 1, [Interrupt()]), (then, 2, [])):
        for module in (run, runner):
            monkeypatch.setattr(module, "default_precision", lambda *_, usual=usual: usual)
        with pytest.raises(InterruptedError) if stop else nullcontext():
            callbacks = [Noting(), *stop]
            syntaxre.train(
                "ner", corpus(9), tmp_path / "m", resume=True, callbacks=callbacks, **options
            )
        study = syntaxre.compare(
            "ner", corpus(9), tmp_path / "s", models="plain", seeds=seeds, **options
        )
    assert used == [first, first]
    assert study.results["shared"].get("precision", "32-true") == first
    assert (", in bf16-mixed" in capsys.readouterr().err) == (first == "bf16-mixed")
    syntaxre.train(
        "ner", corpus(9), tmp_path / "n", precision="32-true", callbacks=[Noting()], **options
    )
    assert used[-1] == "32-true"
