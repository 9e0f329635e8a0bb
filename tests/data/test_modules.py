import random
from types import SimpleNamespace

import pytest

import syntaxre
from syntaxre import (
    Document,
    Example,
    InputError,
    InputWarning,
    Relation,
    RelationDataModule,
    Span,
    SRLDataModule,
)
from syntaxre.data.batches import LengthBuckets, scored_loader
from tests import support
from tests.support import corpus, sentence


def labelled(*labels):
    return [sentence(relations=[Relation(0, 1, label)]) for label in labels]


def test_a_label_spelled_two_ways_is_named_with_both_places(tmp_path):
    syntaxre.write(labelled("owns", "Other"), tmp_path / "train.jsonl")
    syntaxre.write(labelled("owns", "owns", "other"), tmp_path / "dev.jsonl")
    with pytest.raises(InputError, match=r"dev.jsonl:3.*'other' looks like 'Other'.*train.jsonl:2"):
        _ = RelationDataModule(tmp_path / "train.jsonl", tmp_path / "dev.jsonl").labels


def test_a_test_label_that_training_lacks_is_a_miss():
    data = RelationDataModule(corpus(9), test=labelled("new"))
    task = support.task(labels=data.labels)
    support.trainer().test(task, data, verbose=False)
    assert "new" not in data.labels
    assert task.reports["test"]["labels"]["(unseen)"]["gold"] == 1


def test_validation_shares_no_sentence_with_training():
    documents = RelationDataModule(corpus(50) * 2, val=0.2).documents
    train, val = ({d.words for d in documents[split]} for split in ("train", "val"))
    assert train.isdisjoint(val)
    assert len(val) == round(0.2 * len(train | val))
    assert len(documents["train"]) + len(documents["val"]) == 100


def test_the_parser_gets_only_documents_without_trees_unless_asked():
    def parser(documents):
        calls.append(len(documents))
        return [d.replace(heads=[None, 0, 0, 0], deprels=["x"] * 4) for d in documents]

    calls, mixed = [], [sentence(), sentence(heads=None, deprels=None)]
    assert RelationDataModule(mixed, None, parser=parser).deprels == [*support.DEPRELS, "x"]
    assert RelationDataModule(mixed, None, parser=parser, reparse=True).deprels == ["x"]
    assert calls == [1, 2]


def test_trees_are_attached_and_the_unmatched_reported():
    bare = [sentence(name, heads=None, deprels=None, id=name) for name in ("Mia", "Ode")]
    with pytest.warns(InputWarning, match="1 of 2 documents.*'Ode'"):
        first, second = SRLDataModule(bare, None, trees=[sentence()]).documents["train"]
    assert (first.heads, second.heads) == (sentence().heads, None)


def test_dicts_serve_as_data():
    rows = (
        {"text": f"<e1>Mia</e1> {verb} <e2>Zorbo</e2>", "label": verb} for verb in ("runs", "owns")
    )
    assert RelationDataModule(rows).labels == ["owns", "runs"]


def test_data_of_another_task_is_refused():
    with pytest.raises(InputError, match="no labelled roles"):
        _ = SRLDataModule([sentence(frames=())]).labels


@pytest.mark.parametrize("processes", [1, 2, 3])
@pytest.mark.parametrize("count", [1, 5, 64, 700])
def test_processes_take_equal_steps_and_evaluate_each_example_once(count, processes):
    sizes = random.Random(0).choices(range(50), k=count)
    samplers = [
        LengthBuckets(sizes, 4, shuffle=True, rank=r, processes=processes) for r in range(processes)
    ]
    assert {len([*sampler]) for sampler in samplers} == {len(samplers[0])}
    assert {i for sampler in samplers for batch in sampler for i in batch} == {*range(count)}

    documents = [Document(["w"]) for _ in range(count // 2 + 2)]
    examples = [Example(documents[i // 2], Span(0, 1), size, [i]) for i, size in enumerate(sizes)]
    processor, scored = SimpleNamespace(cost=lambda _: 0, collate=lambda _: {}), {}
    loaders = [
        scored_loader(documents, examples, processor, 4, r, processes) for r in range(processes)
    ]
    assert {len(loader) for loader in loaders} == {len(loaders[0])}
    for sheet in (batch["sheet"] for loader in loaders for batch in loader if batch):
        for document, answers in sheet.filled([-e.targets[0] for e in sheet.examples.values()]):
            assert id(document) not in scored
            scored[id(document)] = answers
    assert [a for d in documents for a in scored[id(d)]] == [(i, -i) for i in range(count)]


def test_buckets_pad_little_and_change_each_epoch():
    sizes = random.Random(0).choices(range(5, 80), k=5000)
    sampler = LengthBuckets(sizes, 32, shuffle=True)
    first = [*sampler]
    assert sum(len(batch) * max(sizes[i] for i in batch) for batch in first) < 1.05 * sum(sizes)
    sampler.set_epoch(1)
    assert not {*map(frozenset, first)} & {*map(frozenset, sampler)}


def test_a_parser_with_nothing_to_do_is_reported():
    with pytest.warns(InputWarning, match="ask to reparse"):
        assert RelationDataModule(corpus(3), None, parser=list).deprels == support.DEPRELS
    with pytest.warns(InputWarning, match="ask to reparse"):
        support.task().evaluate(corpus(9), parser=list)


def test_mixed_schemes_are_reported_and_the_commoner_is_the_models():
    def parser(documents):
        return [sentence(deprels=["nsubj", "ROOT", "det", "dobj"])]

    data = RelationDataModule([*corpus(3), sentence(heads=None, deprels=None)], None, parser=parser)
    with pytest.warns(InputWarning, match=r"train data.*some here are ClearNLP"):
        assert "dobj" in data.deprels
    assert data.scheme_deprels == support.DEPRELS


def test_seen_type_pairs_follow_the_named_negative_label():
    data = RelationDataModule(labelled("Other"), None)
    assert (data.type_pairs(), data.type_pairs("nothing")) == ([], [("PER", "ORG")])


def test_the_name_semeval_stands_for_each_splits_download(monkeypatch):
    monkeypatch.setattr("syntaxre.data.base.stream", lambda name, *_, **__: [sentence(id=name)])
    corpus = RelationDataModule("semeval", None, "semeval").corpus
    assert [d.id for d in corpus["train"] + corpus["test"]] == ["semeval:train", "semeval:test"]


def test_variants_of_a_document_stay_on_its_side_of_the_split():
    documents = [sentence(f"p{i}", padding=n, id=str(i)) for i in range(20) for n in range(3)]
    splits = RelationDataModule(documents, 0.3).documents
    train, val = ({document.id for document in splits[name]} for name in ("train", "val"))
    assert (len(train), len(val), train & val) == (14, 6, set())
    one_id = [document.replace(id="report") for document in documents]
    assert len(RelationDataModule(one_id, 0.3).documents["val"]) == 18
