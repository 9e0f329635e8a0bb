"""A step's size is bounded however dense or long a sentence is, and a fault stays its own."""

import pytest

import syntaxre
from syntaxre import (
    Document,
    ExtractionDataModule,
    InputError,
    Relation,
    RelationDataModule,
    Span,
    SpanNERTask,
    limits,
)
from syntaxre.data.batches import LengthBuckets
from tests import support
from tests.support import corpus

pytestmark = pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")


def dense(count):
    spans = [Span(2 * i, 2 * i + 1, ("PER", "ORG")[i % 2]) for i in range(count)]
    links = [Relation(i, i + 1, "leads") for i in range(0, count - 1, 2)]
    return Document(["mia", "runs"] * count, entities=spans, relations=links)


@pytest.mark.parametrize(
    ("name", "module", "options"),
    [
        ("extraction", ExtractionDataModule, {}),
        ("relation", RelationDataModule, {"marking": "packed", "pairs": "all"}),
        ("relation", RelationDataModule, {"marking": "subject", "pairs": "all"}),
    ],
)
def test_a_denser_sentence_makes_more_steps_and_no_larger_ones(name, module, options):
    def largest(count):
        task = support.task(name, "plain", **options)
        data = module([dense(count), *corpus(8)], val=None, batch_size=32)
        (trainer := support.trainer(max_steps=0)).fit(task, data)
        batches = trainer.datamodule.train_dataloader()
        return max(batch["input_ids"].numel() for batch in batches)

    assert largest(120) <= 1.25 * largest(60) <= 2 * 128 * 32


def test_costly_examples_come_once_each_in_smaller_batches():
    costs = [10] * 50 + [3000, 1000, 1000, 500]
    batches = [*(buckets := LengthBuckets([10] * 54, 16, costs=costs))]
    assert (len(batches), sorted(i for b in batches for i in b)) == (len(buckets), [*range(54)])
    assert all(len(b) == 1 or len(b) * max(costs[i] for i in b) <= 2048 for b in batches)


def test_text_without_punctuation_takes_work_in_proportion():
    processor = support.task("extraction", "plain").processor

    def words_read(count):
        examples = processor.examples([Document(["mia", "runs", "the"] * count)], "predict")
        return [
            own.size for one in examples for own, _ in processor._windows(one.targets[0].tagging)
        ]

    assert max(words_read(4000)) == max(words_read(400))
    assert sum(words_read(4000)) <= 11 * sum(words_read(400))


def test_a_document_over_a_limit_is_skipped_with_the_other_faults(
    tmp_path, backbone_folder, monkeypatch
):
    monkeypatch.setattr(limits, "DOCUMENT_PAIRS", 100)
    options = {"backbone": backbone_folder, "epochs": 1, "pairs": "all", "val": corpus(4)}
    with pytest.raises(InputError, match="over the limit"):
        syntaxre.train("relation", [*corpus(8), dense(40)], tmp_path, **options)
    test = [*corpus(3), dense(40)]
    task = syntaxre.train(
        "relation", [*corpus(8), dense(40)], tmp_path, test=test, skip_faults=True, **options
    )
    assert task.reports["test"]["skipped"] == 1


def test_nested_gold_is_learnt_as_spans(tmp_path, backbone_folder):
    nested = [d.replace(entities=[*d.entities, Span(0, 2, "ACT")]) for d in corpus(8)]
    task = syntaxre.train("ner", nested, tmp_path, backbone=backbone_folder, epochs=1)
    assert isinstance(task, SpanNERTask)
    assert {*task.labels} == {"ACT", "ORG", "PER"}
