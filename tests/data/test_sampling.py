from collections import Counter

import pytest

from syntaxre import Frame, Relation, Span
from tests.support import sentence, task

COUNTS = {"common": 60, "some": 30, "rare": 10}


def labelled(name, label, number):
    document = sentence(f"Ida{number}", id=label)
    if name == "relation":
        return document.replace(relations=[Relation(0, 1, label)])
    if name == "srl":
        return document.replace(frames=[Frame(1, [Span(0, 1, label)])])
    return document.replace(entities=[Span(0, 1, label)], relations=[])


@pytest.mark.parametrize("name", ["relation", "srl", "ner"])
def test_each_sample_seed_draws_other_examples_with_every_labels_share(name):
    labels = [*Counter(COUNTS).elements()]
    documents = [labelled(name, label, number) for number, label in enumerate(labels)]
    usual = task(name)
    options = {"pairs": "listed"} if name == "relation" else {}
    model = type(usual)(usual.encoder, sorted(COUNTS), **options)

    def sample(seed):
        data = model.data_module(documents, None, limit=10, sample_seed=seed)
        return [example.document for example in data.examples(model, "train")]

    samples = [sample(seed) for seed in range(5)]
    for drawn in samples:
        assert Counter(d.id for d in drawn) == {"common": 6, "some": 3, "rare": 1}
    assert len({frozenset(d.words for d in drawn) for drawn in samples}) == 5
    assert sample(0) == samples[0]
