import errno
import json
from pathlib import Path

import numpy as np
import pytest
import torch

import syntaxre
from syntaxre import InputError, RelationDataModule, RelationTask, SRLTask, WordEncoder
from syntaxre.processing.description import record_of
from syntaxre.tasks.storing import weights
from tests import support
from tests.support import DIM, backbone, corpus, tokenizer, trainer

LABELS = support.TASKS["relation"][1]


def logits(task):
    return task.eval()(task.collate(corpus(3)))


def checkpoint(task, path):
    fitter = trainer(max_epochs=1)
    fitter.fit(task, RelationDataModule(corpus(10)))
    fitter.save_checkpoint(path)
    return path


@pytest.mark.parametrize("model", ["agcn", "joint"])
def test_a_checkpoint_loads_safely_with_no_arguments(model, tmp_path):
    task = support.task(
        model=model, lr=np.float32(0.01), symmetric={"owns"}, labels=np.array(LABELS)
    )
    path = checkpoint(task, tmp_path / "a.ckpt")
    loaded = RelationTask.load_from_checkpoint(path, weights_only=True)
    torch.testing.assert_close(logits(loaded), logits(task))
    assert loaded.processor.preparation.deprels == support.DEPRELS


class Own(torch.nn.Linear):
    def forward(self, x, graph):
        return super().forward(graph.to_dense() @ x)


def test_a_users_layer_is_passed_again_and_the_error_says_so(tmp_path):
    def encoder():
        return WordEncoder(backbone(), Own(DIM, DIM), tokenizer=tokenizer())

    task = RelationTask(encoder(), LABELS)
    path = checkpoint(task, tmp_path / "a.ckpt")
    task.save_pretrained(tmp_path)
    for load, source in [(syntaxre.load, tmp_path), (RelationTask.load_from_checkpoint, path)]:
        with pytest.raises(InputError, match=r"Own.*encoder="):
            load(source)
        torch.testing.assert_close(logits(load(source, encoder=encoder())), logits(task))


def test_a_subclass_loads_as_its_base_only_if_it_predicts_alike(tmp_path):
    class Smoothed(RelationTask):
        def __init__(self, encoder, labels, smoothing=0.1):
            super().__init__(encoder, labels, graph="full")
            self.smoothing = smoothing

    class Doubled(Smoothed):
        def forward(self, batch):
            return 2 * super().forward(batch)

    Smoothed(support.encoder(), LABELS, 0.3).save_pretrained(tmp_path / "a")
    assert syntaxre.load(tmp_path / "a").processor.graph == "full"
    assert Smoothed.from_pretrained(tmp_path / "a").smoothing == 0.3
    Doubled(support.encoder(), LABELS).save_pretrained(tmp_path / "b")
    with pytest.raises(InputError, match=r"Doubled\.from_pretrained"):
        syntaxre.load(tmp_path / "b")


@pytest.fixture
def folder(tmp_path):
    support.task().save_pretrained(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["model.safetensors", "syntaxre.json", "tokenizer.json"])
def test_a_truncated_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-40])
    with pytest.raises(InputError, match=f"{name}: is missing, cut short"):
        syntaxre.load(folder)


def test_a_newer_format_asks_for_an_upgrade(folder):
    config = json.loads((folder / "syntaxre.json").read_text())
    (folder / "syntaxre.json").write_text(json.dumps({**config, "format": 99}))
    with pytest.raises(InputError, match="upgrade syntaxre"):
        syntaxre.load(folder)


def test_the_wrong_class_or_folder_is_refused(folder):
    with pytest.raises(InputError, match="holds a relation model"):
        SRLTask.from_pretrained(folder)
    with pytest.raises(InputError, match="not a model folder"):
        syntaxre.load(folder / "nothing")


def test_a_model_is_overwritten_only_when_asked(folder):
    with pytest.raises(InputError, match="overwrite=True"):
        support.task("ner").save_pretrained(folder)
    support.task("ner").save_pretrained(folder, overwrite=True)
    assert syntaxre.load(folder).name == "ner"


def test_a_full_disk_leaves_the_last_model_whole(folder, monkeypatch):
    def fill_up(task, path):
        Path(path).write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = {path: path.read_bytes() for path in folder.iterdir()}
    monkeypatch.setattr(weights, "save_model", fill_up)
    with pytest.raises(InputError, match="No space left"):
        support.task("ner").save_pretrained(folder, overwrite=True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("moves", range(4))
def test_dying_between_two_files_leaves_one_whole_model(folder, moves, monkeypatch):
    def replace(path, target, replace=Path.replace):
        if next(count) == moves:
            raise KeyboardInterrupt
        return replace(path, target)

    count = iter(range(9))
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(KeyboardInterrupt):
        support.task("ner", "late").save_pretrained(folder, overwrite=True)
    assert syntaxre.load(folder).name == "ner"
    support.task("srl").save_pretrained(folder, overwrite=True)
    assert len([*folder.iterdir()]) == 4


def test_the_card_shows_labels_as_text(tmp_path):
    support.task(labels=["<b>`x`", "no_relation"]).save_pretrained(tmp_path)
    assert "- Labels: `` <b>`x`, no_relation ``" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize("name", ["relation", "extraction", "span-ner", "facts", "srl"])
def test_a_new_task_takes_from_a_checkpoint_what_training_settled(name, tmp_path):
    documents = support.stories(8) if name == "facts" else corpus(12)
    trained, new, untouched = (support.task(name, "plain") for _ in range(3))
    data, fitter = trained.data_module(documents, documents), trainer(max_steps=1)
    fitter.fit(trained, data)
    fitter.save_checkpoint(tmp_path / "last.ckpt")
    trainer().validate(new, data, ckpt_path=tmp_path / "last.ckpt", verbose=False)
    assert record_of(new.processor) == record_of(trained.processor)
    assert new.processor.settings() != untouched.processor.settings()


def test_a_checkpoint_with_fewer_widths_than_a_new_task_leaves_room_for_goes_on(tmp_path):
    data, fitter = syntaxre.NERDataModule(corpus(8), None), trainer(max_epochs=1)
    fitter.fit(support.task("span-ner", "plain", max_width=10), data)
    fitter.save_checkpoint(tmp_path / "last.ckpt")
    task = support.task("span-ner", "plain")
    trainer(max_epochs=2).fit(task, data, ckpt_path=tmp_path / "last.ckpt")
    assert len(task.classifier.widths) == task.processor.max_width == 10
