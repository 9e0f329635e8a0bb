import pytest
import torch

import syntaxre
from syntaxre import (
    AttachmentScore,
    BiaffineParser,
    Document,
    Graph,
    InputError,
    InputWarning,
    ParsingTask,
    Span,
)
from syntaxre.nn import cpu_kernels
from syntaxre.text.pruning import pruned
from syntaxre.training import jackknifing
from tests import support
from tests.support import DEPRELS, MODELS, corpus, sentence

POS = {"nsubj": "PROPN", "obj": "PROPN", "det": "DET", "root": "VERB"}
SOFT = sentence(
    soft_heads=[
        [(1, "nsubj", 0.75), (2, "det", 0.25)],
        [(None, "root", 1.0)],
        [(3, "det", 0.5), (0, "obj", 0.5)],
        [(1, "obj", 0.875), (2, "obj", 0.125)],
    ]
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, backbone_folder):
    treebank = [d.replace(pos=[POS[label] for label in d.deprels]) for d in corpus(120)]
    out = tmp_path_factory.mktemp("parser")
    options = {"epochs": 5, "lr": 5e-3, "new_lr": 5e-3, "batch_size": 8, "accelerator": "cpu"}
    syntaxre.train("parsing", treebank, out, backbone=backbone_folder, **options)
    return out


def test_attachment_scores_ignore_subtypes():
    metric = AttachmentScore(["nsubj", "obj"])
    metric.update(
        [[(1, "nsubj:pass"), (None, "root")], [(1, "obj"), (0, "obj")]],
        [[(1, "nsubj"), (None, "root")], [(1, "nsubj"), (None, "obj")]],
    )
    assert (metric.report()["uas"], metric.report()["las"]) == (75, 50)


def test_the_parser_learns(folder):
    assert syntaxre.load(folder).evaluate(corpus(20, seed=1))["las"] > 95


def test_gradients_and_batching():
    task = ParsingTask(support.encoder("plain"), DEPRELS, pos_tags=["X", "Y"]).eval()
    batch = task.collate([sentence(pos=["X"] * 4), sentence(padding=5)])
    together = task(batch)
    task.loss(together, batch).backward()
    assert all(p.grad.isfinite().all() for p in task.parameters())
    torch.testing.assert_close(
        task(task.collate([sentence()]))[0].arcs[0],
        together[0].arcs[0, :4, :4],
        atol=1e-4,
        rtol=1e-4,
    )


def test_raw_text_gets_a_tree_a_sentence_and_the_cache_keeps_it(folder, tmp_path):
    text = "<e1>Mia</e1> runs the <e2>Zorbo</e2>\n\nOde owns the Hexa"
    [found] = BiaffineParser(folder, soft_heads=3, cache=tmp_path)([text])
    assert found.heads == (1, None, 3, 1, 5, None, 7, 5)
    assert (found.pos[5], found.entities[1]) == ("VERB", Span(3, 4))
    assert tuple(arcs[0].head for arcs in found.soft_heads) == found.heads
    assert all(0.5 < sum(arc.probability for arc in arcs) < 1.001 for arcs in found.soft_heads)

    again = BiaffineParser(folder, soft_heads=3, cache=tmp_path)
    assert again([text]) == [found]
    assert "task" not in vars(again)
    assert BiaffineParser(folder, cache=tmp_path)([text])[0].soft_heads is None


def test_a_sentence_beyond_the_backbone_gets_one_tree(folder):
    [found] = syntaxre.load(folder).predict(Document(sentence().words * 12))
    assert found.heads.count(None) == 1


def test_soft_heads_are_weighted_edges_and_survive_json(tmp_path):
    syntaxre.write([SOFT], tmp_path / "a.jsonl")
    assert syntaxre.read(tmp_path / "a.jsonl") == [SOFT]
    assert Graph.from_documents([SOFT], DEPRELS).to_dense()[0].tolist() == [
        [1, 0.75, 0.75, 0],
        [0.75, 1, 0, 0.875],
        [0.75, 0, 1, 0.625],
        [0, 0.875, 0.625, 1],
    ]


@pytest.mark.parametrize("arcs", [[(0, "x", 0.5)], [(9, "x", 0.5)], [(1, "x", 1.5)], [(1, 0.5)], 3])
def test_bad_soft_heads_are_refused(arcs):
    with pytest.raises(InputError):
        sentence(soft_heads=[arcs, [], [], []])


def test_pruning_follows_the_best_tree():
    kept = pruned(SOFT, Span(0, 1), Span(3, 4), "global").soft_heads
    assert kept == (*SOFT.soft_heads[:2], (), SOFT.soft_heads[3])


@pytest.mark.parametrize("name", ["relation", "srl"])
@pytest.mark.parametrize("model", MODELS[1:])
def test_every_model_honours_soft_edges(name, model, monkeypatch):
    task, hard = support.task(name, model), sentence()
    certain = [[(h, label, 1.0)] for h, label in zip(hard.heads, hard.deprels, strict=True)]
    plain, ones, soft = (
        task(task.collate([d])) for d in (hard, sentence(soft_heads=certain), SOFT)
    )
    assert torch.equal(ones, plain)
    assert not torch.allclose(soft, plain, atol=1e-5)
    monkeypatch.setattr(cpu_kernels, "can_run", lambda *_: False)  # two words now share two edges
    torch.testing.assert_close(task(task.collate([SOFT])), soft, atol=1e-4, rtol=1e-4)


def test_roles_train_and_predict_on_soft_edges(folder, backbone_folder, tmp_path):
    options = {"parser": folder, "soft_heads": 3, "reparse": True, "backbone": backbone_folder}
    syntaxre.train("srl", corpus(10), tmp_path, model="late", epochs=1, predicates=False, **options)
    task = syntaxre.load(tmp_path)
    [found] = task.predict("Mia runs the Zorbo")
    assert (len(found.soft_heads), [frame.predicate for frame in found.frames]) == (4, [1])
    with pytest.warns(InputWarning, match="no soft heads"):
        task.predict(sentence(), reparse=False)


def test_jackknifing_parses_with_parsers_that_did_not_see_the_sentence(monkeypatch):
    class Remembering:
        def to(self, device):
            return self

        def __init__(self, task, documents, *_, **__):
            self.seen = {d.words for d in documents}

        def predict(self, documents, soft_heads):
            assert self.seen == {d.words for d in treebank} - {d.words for d in documents}
            return [d.replace(deprels=["new"] * len(d.words)) for d in documents]

    treebank = corpus(30) * 2
    monkeypatch.setattr(jackknifing, "train", Remembering)
    parsed = syntaxre.jackknife(treebank, folds=3)
    assert parsed == [d.replace(deprels=["new"] * len(d.words)) for d in treebank]
