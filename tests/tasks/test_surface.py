"""Stored models that have a surface model. No new one gets it."""

import pytest
import torch

import syntaxre
from syntaxre import Document, InputError, Relation, RelationDataModule, Span
from syntaxre.processing.surface import BIAS, BUCKETS, WIDTH
from tests import support
from tests.support import assert_alike, corpus, sentence

pytestmark = pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")


def fitted(name="relation", **options):
    task = support.task(name, "plain", **{"surface_share": 0.5} | options)
    task.surface_scores.weights = torch.randn(BUCKETS, len(task.labels)) / 4
    return task


def ids_of(task, document):
    return task.collate([document])["surface_ids"][0].tolist()


def test_the_answer_is_the_weighted_geometric_mean_of_the_two_models():
    task = fitted(surface_share=0.3)
    batch = task.collate([sentence()])
    network, surface = task(batch).softmax(1), task.surface_scores(batch["surface_ids"]).softmax(1)
    mean = network**0.7 * surface**0.3
    (answer,) = task.predict([sentence()])[0].relations
    assert answer.score == pytest.approx((mean.max() / mean.sum()).item(), abs=1e-5)


def test_a_pair_against_the_order_of_the_text_gets_the_flipped_label():
    def directed(verb, label, ends=(0, 1)):
        return sentence(verb=verb, relations=[Relation(*ends, label)])

    labels = ["Other", "Leads(e1,e2)", "Leads(e2,e1)"]
    task = fitted(labels=labels, surface_share=1)
    task.surface_scores.weights[BIAS, 1] = 50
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


def test_neither_a_new_model_nor_a_trained_child_has_one(tmp_path):
    fitted().save_pretrained(tmp_path / "parent")
    child = syntaxre.train(
        "relation", corpus(9), tmp_path / "child", start_from=tmp_path / "parent", epochs=1
    )
    support.trainer(max_steps=1).fit(new := support.task(), RelationDataModule(corpus(9)))
    for task in (child, new):
        assert "surface_scores.weights" not in task.state_dict()


def test_a_share_that_cannot_be_used_is_refused():
    with pytest.raises(InputError, match="surface_share must be from 0 to 1"):
        support.task(surface_share=2)
    task = support.task("relation", "plain", surface_share=0.5)
    with pytest.raises(InputError, match="has no surface model"):
        support.trainer(max_steps=1).fit(task, RelationDataModule(corpus(4), None))
    with pytest.raises(InputError, match="has no surface model"):
        task.predict(corpus(1))
