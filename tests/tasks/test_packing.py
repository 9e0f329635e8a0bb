import random
from itertools import product

import pytest
import torch

import syntaxre
from syntaxre import Document, InputError, MaxPooling, Relation, RelationTask, Span
from tests import support
from tests.support import FAMILIES, sentence

SPANS = [Span(0, 1, "PER"), Span(2, 5, "ORG"), Span(3, 4, "PER"), Span(12, 14, "new")]
CROWDED = sentence(padding=10, entities=SPANS, relations=())


def packed(model="plain", family="bert", **options):
    options |= {"marking": "packed", "entity_types": ["ORG", "PER"], "pairs": "all"}
    return support.task("relation", model, family, **options)


def logits_by_pair(task, documents):
    examples = task.examples(documents, "predict")
    pairs = [(e.document.id, *pair[:2]) for e in examples for pair in e.targets]
    return dict(zip(pairs, task(task.collate(examples)), strict=True)), examples


@pytest.mark.parametrize(("model", "family"), list(product(["agcn+", "late", "joint"], FAMILIES)))
def test_an_answer_does_not_depend_on_the_pairs_that_share_its_pass(model, family, monkeypatch):
    task = packed(model, family)
    together, examples = logits_by_pair(task, [CROWDED, sentence(id="short")])
    assert len(examples) == 2
    monkeypatch.setattr("syntaxre.processing.markings.packed._PAIRS_A_PASS", 1)
    apart, examples = logits_by_pair(task, [CROWDED])
    assert (len(examples), len(apart)) == (6, 12)
    torch.testing.assert_close(apart, {k: together[k] for k in apart}, atol=1e-4, rtol=1e-4)
    assert len({round(row[0].item(), 4) for row in apart.values()}) == 12


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_text_is_read_as_without_markers(family, attention):
    task = packed(family=family)
    task.encoder.backbone.set_attn_implementation(attention)
    words = task.encoder(task.collate(task.examples([CROWDED], "predict"))).words
    expected = task.encoder(task.encoder.collate([CROWDED])).words
    torch.testing.assert_close(words, expected, atol=1e-4, rtol=1e-4)


def test_markers_stand_at_their_entities_and_name_their_types():
    task, document = packed(), sentence(relations=[Relation(1, 0)])  # mia runs the z ##o ##r ...
    batch = task.collate(task.examples([document], "predict"))
    [places] = batch["marker_pieces"]
    assert batch["positions"][0, places].tolist() == [4, 4, 1, 1]
    names = [
        task.encoder.marker_names[i - len(support.tokenizer())]
        for i in batch["added_ids"][0, places]
    ]
    assert names == [
        "<second-start:ORG>",
        "<second-end:ORG>",
        "<first-start:PER>",
        "<first-end:PER>",
    ]


@pytest.mark.filterwarnings("ignore:.*more text than fits")
@pytest.mark.parametrize("words", [100, 120, 400])
def test_every_pair_is_answered_however_little_room_there_is(words):
    starts = random.Random(0).sample(range(words), 6)
    document = Document(["very"] * words, entities=[Span(i, i + 1) for i in starts])
    assert len(logits_by_pair(packed(features=MaxPooling()), [document])[0]) == 30


@pytest.mark.parametrize(
    ("family", "settings"),
    [("deberta-v2", {"relative_attention": True, "position_biased_input": False}), ("mpnet", {})],
)
def test_a_backbone_that_goes_by_order_is_refused(family, settings):
    backbone = support.backbone(family, **settings)
    encoder = syntaxre.WordEncoder(backbone, tokenizer=support.tokenizer())
    with pytest.raises(InputError, match="does not place pieces by their position ids"):
        RelationTask(encoder, ["a"], marking="packed")


def test_check_advises_a_shared_pass_for_crowded_sentences():
    crowded = CROWDED.replace(relations=[Relation(0, 1, "owns")])
    advice = [
        syntaxre.check([d], type_pairs="all")["candidates"].get("marking")
        for d in (sentence(), crowded)
    ]
    assert advice == [None, "subject"]


def test_the_last_feature_is_the_maximum_between_the_entities():
    task = packed()
    examples = task.examples([CROWDED, sentence()], "predict")
    batch = task.collate(examples)
    words, pieces = task.encoder(batch)
    features = task.pair_features(words, pieces, batch)[:, -task.encoder.dim :]
    wanted = []
    for row, example in enumerate(examples):
        for pair in example.targets:
            a, b = sorted((example.document.entities[i] for i in pair[:2]), key=lambda s: s.start)
            between = words[row, a.end : b.start]
            wanted.append(between.amax(0) if len(between) else torch.zeros(task.encoder.dim))
    assert {bool(row.any()) for row in wanted} == {True, False}
    torch.testing.assert_close(features, torch.stack(wanted))
