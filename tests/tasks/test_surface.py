import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.special import logsumexp

import syntaxre
from syntaxre import Document, InputError, Relation, RelationDataModule, Span
from syntaxre.processing.surface import BIAS, UNUSED, WIDTH
from syntaxre.tasks import pairs
from syntaxre.tasks.storing.description import processor_settings as settled
from tests import support
from tests.support import assert_alike, corpus, sentence

pytestmark = pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")


def fitted(name="relation", documents=None, **options):
    """Its network is untrained, so whatever it knows, the surface model has learnt."""
    task = support.task(name, "plain", **{"surface_share": 0.5} | options)
    task.fit_surface(task.examples(documents or corpus(40)))
    return task


def ids_of(task, document):
    return task.collate([document])["surface_ids"][0].tolist()


def test_the_weights_are_those_of_a_penalised_logistic_regression():
    task = fitted(documents=corpus(12))
    batch = task.collate(corpus(12))
    ids, gold = batch["surface_ids"].numpy(), batch["labels"].numpy()
    seen = np.setdiff1d(ids, [UNUSED])
    counts = (ids[:, :, None] == seen).sum(1)

    def objective(flat):
        logits = counts @ flat.reshape(-1, 3)
        return (logsumexp(logits, 1) - logits[range(len(gold)), gold]).sum() + flat @ flat / 20

    best = minimize(objective, np.zeros(3 * len(seen))).x.reshape(-1, 3)
    weights = task.surface_scores.weights.numpy()
    assert weights[seen] == pytest.approx(best, abs=0.01)
    assert not np.delete(weights, seen, 0).any()


def test_the_answer_is_the_weighted_geometric_mean_of_the_two_models():
    task = fitted(surface_share=0.3)
    batch = task.collate([sentence()])
    network, surface = task(batch).softmax(1), task.surface_scores(batch["surface_ids"]).softmax(1)
    mean = network**0.7 * surface**0.3
    (answer,) = task.predict([sentence()])[0].relations
    assert answer.score == pytest.approx((mean.max() / mean.sum()).item(), abs=1e-5)


@pytest.mark.parametrize("marking", ["punctuation", "mask", "packed", "subject"])
@pytest.mark.parametrize("multi_label", [False, True])
def test_it_learns_from_the_words_between(marking, multi_label):
    options = {"marking": marking, "entity_types": ["ORG", "PER"], "multi_label": multi_label}
    assert fitted(surface_share=1, **options).evaluate(corpus(30, seed=1))["f1"] == 100


def test_a_pair_against_the_order_of_the_text_gets_the_flipped_label():
    def directed(verb, label, ends=(0, 1)):
        return sentence(verb=verb, relations=[Relation(*ends, label)])

    labels = ["Other", "Leads(e1,e2)", "Leads(e2,e1)"]
    documents = [directed("runs", "Leads(e2,e1)", (1, 0)), directed("sees", "Other")]
    task = fitted(documents=documents, labels=labels, surface_share=1)
    found = task.predict([directed("runs", None), directed("runs", None, (1, 0))])
    assert [own.relations[0].label for own in found] == labels[1:]


def test_it_sees_no_name_or_type_that_the_marking_hides():
    retyped = sentence(entities=[Span(0, 1, "ORG"), Span(3, 4, "PER")])
    for marking, sees_names, sees_types in [
        ("punctuation", True, True),
        ("markers", True, False),
        ("mask", False, True),
    ]:
        task = fitted(marking=marking, entity_types=["ORG", "PER"])
        usual = ids_of(task, sentence())
        assert (ids_of(task, sentence("Ode", firm="Hexa")) != usual) == sees_names
        assert (ids_of(task, retyped) != usual) == sees_types


def test_every_placing_of_two_entities_gives_a_row_of_one_width():
    task, words = fitted(), [f"w{i}" for i in range(16)]
    spans = [Span(start, end) for start in range(16) for end in (start + 1, 16)]
    for other in spans:
        row = ids_of(
            task, Document(words, None, None, [Span(1, 3), other], [Relation(0, 1, "owns")])
        )
        assert (len(row), row[0]) == (WIDTH, BIAS)


def test_the_hashes_of_stored_models_do_not_change():
    assert sum(ids_of(fitted(), sentence())) == 244668


@pytest.mark.parametrize(("limit", "share"), [(5, 0.5), (20, 0.25), (None, 0.0)])
def test_the_share_falls_with_the_relations_that_are_learnt(limit, share, monkeypatch):
    monkeypatch.setattr(pairs, "_SURFACE_SHARES", {10: 0.5, 30: 0.25})
    task = support.task("relation", "plain")
    support.trainer(max_steps=1).fit(task, RelationDataModule(corpus(90), 0, limit=limit))
    assert task.processor.surface_share == share
    assert ("surface_scores.weights" in task.state_dict()) == bool(share)


def test_the_network_trains_as_without_it():
    def trained(share):
        task = support.task("relation", "plain", surface_share=share)
        support.trainer(max_steps=3).fit(task, RelationDataModule(corpus(20), 0))
        return task.classifier.weight

    assert torch.equal(trained(0.5), trained(0))


@pytest.mark.parametrize("name", ["relation", "extraction"])
def test_a_folder_an_export_and_a_child_answer_as_the_model(name, tmp_path):
    task, documents = fitted(name, marking="packed", entity_types=["ORG", "PER"]), corpus(3, 1)
    if name == "extraction":
        task.spans.classifier.bias.data[0] = -1

    def answers(model):
        found = model.predict(documents)
        return [(r.head, r.tail, r.label, r.score) for d in found for r in d.relations]

    task.save_pretrained(tmp_path / "model")
    more = [*corpus(5), sentence(relations=[Relation(0, 1, "buys")])]
    child = syntaxre.train(name, more, tmp_path / "child", start_from=tmp_path / "model", epochs=0)
    expected = answers(task)
    assert expected
    assert_alike(answers(syntaxre.load(tmp_path / "model")), expected)
    assert_alike(answers(syntaxre.export(task, tmp_path / "export")), expected)
    assert_alike(answers(child), expected, 0.01)
    task.processor.surface_share = 0
    assert answers(task) != expected


@pytest.mark.parametrize("name", ["relation", "extraction", "facts", "srl"])
def test_a_new_task_takes_from_a_checkpoint_what_training_settled(name, tmp_path):
    documents = support.stories(8) if name == "facts" else corpus(12)
    trained, new = (support.task(name, "plain") for _ in range(2))
    data, trainer = trained.data_module(documents, documents), support.trainer(max_steps=1)
    trainer.fit(trained, data)
    trainer.save_checkpoint(tmp_path / "last.ckpt")
    trained.decision_threshold = 0.5
    support.trainer().validate(new, data, ckpt_path=tmp_path / "last.ckpt", verbose=False)
    assert settled(new) == settled(trained) != settled(support.task(name, "plain"))
    assert new.state_dict().keys() == trained.state_dict().keys()


def test_a_share_that_cannot_be_used_is_refused():
    with pytest.raises(InputError, match="surface_share must be from 0 to 1"):
        support.task(surface_share=2)
    task = support.task("relation", "plain", surface_share=0.5)
    loader = torch.utils.data.DataLoader(corpus(4), 2, collate_fn=task.collate)
    with pytest.raises(InputError, match="surface model has no data"):
        support.trainer(max_steps=1).fit(task, loader)
