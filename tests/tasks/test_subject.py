import random
import warnings

import pytest
import torch
from torch.nn import functional

import syntaxre
from syntaxre import Document, InputError, MaxPooling, Relation, Span
from syntaxre.formats import to_dict
from syntaxre.text.pruning import prune
from tests import support
from tests.support import FAMILIES, assert_alike, corpus, sentence
from tests.tasks.test_extraction import QUICK
from tests.tasks.test_packing import CROWDED, SPANS, logits_by_pair


def subject(model="plain", family="bert", name="relation", **options):
    options = {"entity_types": ["ORG", "PER"], "pairs": "all"} | options
    if name == "extraction":
        del options["pairs"]
    return support.task(name, model, family, marking="subject", **options)


@pytest.mark.parametrize(
    ("model", "family"),
    [*(("agcn+", own) for own in FAMILIES), ("late", "bert"), ("joint", "bert")],
)
def test_an_answer_does_not_depend_on_the_other_objects_of_its_pass(model, family, monkeypatch):
    task = subject(model, family)
    together, examples = logits_by_pair(task, [CROWDED, sentence(id="short")])
    assert len(task.collate(examples)["input_ids"]) == 4 + 2
    monkeypatch.setattr("syntaxre.processing.markings.subject._ENTITIES_AN_EXAMPLE", 2)
    apart, examples = logits_by_pair(task, [CROWDED])
    assert (len(examples), len(apart)) == (6, 12)
    torch.testing.assert_close(apart, {k: together[k] for k in apart}, atol=1e-4, rtol=1e-4)
    assert len({round(row[0].item(), 4) for row in apart.values()}) == 12


def test_the_subject_is_marked_in_the_text_and_objects_stand_at_their_words():
    task, document = subject(), sentence(relations=[Relation(1, 0)])
    batch = task.collate(task.examples([document], "predict"))
    assert [support.tokenizer().decode(row[1:-3]) for row in batch["input_ids"]] == [
        "mia runs the @ zorbo @",
        "@ mia @ runs the zorbo",
    ]
    assert batch["sides"].tolist() == [[0, 1]]
    places = batch["marker_pieces"]
    assert batch["positions"].gather(1, places).tolist() == [[4, 10, 1, 1], [1, 3, 6, 6]]
    ids = batch["added_ids"].gather(1, places)[0] - len(support.tokenizer())
    assert [task.encoder.marker_names[i] for i in ids] == [
        *("<subject-start:ORG>", "<subject-end:ORG>", "<object-start>", "<object-end>")
    ]
    assert batch["object_types"].tolist() == [1, 0]


def test_each_side_has_the_pruned_tree_of_its_pair():
    task = subject("agcn")
    batch = task.collate(task.examples([CROWDED], "predict"))
    graph, words = batch["graph"], len(CROWDED.words)
    arcs = {*zip(graph.targets.tolist(), graph.sources.tolist(), strict=True)}
    assert len(batch["pair_rows"]) == 12
    for view, (a, b, c, d) in zip(batch["pair_rows"], batch["marker_words"].tolist(), strict=True):
        heads = prune(CROWDED.heads, Span(a, b + 1), Span(c, d + 1))
        own = {(i % words, j % words) for i, j in arcs if i // words == view and i != j}
        kept = [(word, head) for word, head in enumerate(heads) if head is not None]
        assert own == {*kept, *(arc[::-1] for arc in kept)}
    with pytest.raises(InputError, match="cannot prune the tree"):
        subject("late", graph="local")


def test_the_sides_log_probabilities_are_added_and_each_has_its_loss():
    task = subject()
    document = CROWDED.replace(relations=[Relation(0, 1, "owns"), Relation(3, 2, "leads")])
    [example] = task.examples([document])
    batch = task.collate([example])
    states = task.pair_features(*task.encoder(batch), batch)
    ends = {(s.start, s.end - 1): i for i, s in enumerate(SPANS)}
    side = {
        (ends[a, b], ends[c, d]): state
        for (a, b, c, d), state in zip(batch["marker_words"].tolist(), states, strict=True)
    }
    forward = torch.stack([task.classifier(side[p.head, p.tail]) for p in example.targets])
    inverse = torch.stack([task.both_sides.inverse(side[p.tail, p.head]) for p in example.targets])
    logits = task(batch)
    added = forward.log_softmax(1) + inverse.log_softmax(1)
    torch.testing.assert_close(logits.softmax(1), (added / 2).softmax(1))

    typed = [(state, {0: 1, 1: 0, 2: 1}[other]) for (_, other), state in side.items() if other < 3]
    types = -sum(task.both_sides.object_type(state).log_softmax(0)[k] for state, k in typed) / 12
    labels = sum(functional.cross_entropy(own, batch["labels"]) for own in (forward, inverse))
    torch.testing.assert_close(task.loss(logits, batch), labels + types)


@pytest.mark.filterwarnings("ignore:.*more text than fits")
@pytest.mark.parametrize("words", [100, 120, 123, 400])
def test_every_pair_is_answered_however_little_room_there_is(words):
    starts = random.Random(0).sample(range(words), 6)
    document = Document(["very"] * words, entities=[Span(i, i + 1) for i in starts])
    assert len(logits_by_pair(subject(features=MaxPooling()), [document])[0]) == 30


@pytest.mark.parametrize("words", range(118, 128))
def test_no_row_outgrows_the_backbone(words):
    document = Document(["very"] * words, entities=[Span(9 * i, 9 * i + 1) for i in range(9)])
    task = subject()
    with warnings.catch_warnings(record=True) as windows:
        warnings.simplefilter("always")
        examples = task.examples([document], "predict")
    assert task.collate(examples)["input_ids"].shape[1] <= 130
    assert bool(windows) == (words + 4 > 128)


def test_a_batch_of_prediction_counts_passes_and_not_sentences():
    task, rows = subject(), []
    task.encoder.register_forward_pre_hook(lambda _, own: rows.append(len(own[0]["input_ids"])))
    task.predict([CROWDED] * 12, batch_size=4)
    assert sum(rows) == 48
    assert max(rows) <= 8


@pytest.mark.parametrize(
    ("name", "model"), [("relation", "agcn+"), ("extraction", "plain"), ("extraction", "agcn")]
)
def test_it_learns_and_its_folder_and_export_answer_alike(name, model, backbone_folder, tmp_path):
    options = {"backbone": backbone_folder, "model": model, "epochs": 40, "val": None, **QUICK}
    task = syntaxre.train(name, corpus(32), tmp_path / "model", marking="subject", **options)
    assert task.evaluate(corpus(12, seed=1))["f1"] > 80
    task = syntaxre.load(tmp_path / "model")
    assert task.evaluate(corpus(12, seed=1))["f1"] > 80
    assert syntaxre.show(task, [CROWDED, sentence(entities=(), relations=())])
    documents = [CROWDED.replace(entities=SPANS[:3]), *corpus(3, seed=2)]
    wanted = [*map(to_dict, task.predict(documents))]
    for other in (syntaxre.load(tmp_path / "model"), syntaxre.export(task, tmp_path / "export")):
        assert_alike([*map(to_dict, other.predict(documents))], wanted)
