"""The marking none: the backbone reads a sentence once, for its entities and all their pairs."""

import json
import random

import pytest
import torch

import syntaxre
from syntaxre import Document, Relation, Span
from syntaxre.data.batches import LengthBuckets, batch_loader
from syntaxre.formats import to_dict
from syntaxre.nn.heads.span_pairs import range_maxima
from syntaxre.nn.heads.spans import summed_loss
from tests import support
from tests.support import assert_alike, corpus, sentence

pytestmark = pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")
TYPES, LABELS = ["ORG", "PER"], ["leads", "owns", "no_relation"]


def one_pass(name="extraction", model="plain", family="bert", **options):
    """Untrained, but bold enough to find entities and relations."""
    options = {"marking": "none", "entity_types": TYPES, "labels": LABELS} | options
    options |= {"pairs": "all"} if name == "relation" else {"max_width": 2}
    task = support.task(name, model, family, **options)
    if name == "extraction":
        task.spans.classifier.bias.data[0] = 0
    task.classifier.bias.data[2] = -9
    return task


def test_the_maxima_of_ranges_are_those_of_slices():
    torch.manual_seed(0)
    x = torch.randn(140, 3, requires_grad=True)
    ranges = [(i, j) for i in range(0, 141, 7) for j in range(max(i - 2, 0), min(i + 129, 141))]
    found = range_maxima(x, *torch.tensor(ranges).T)
    wanted = torch.stack([x[i:j].amax(0) if i < j else x[0] * 0 for i, j in ranges])
    torch.testing.assert_close(found, wanted)
    gradients = [torch.autograd.grad(own.square().sum(), x)[0] for own in (found, wanted)]
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-3)


def test_a_pairs_features_are_its_equation():
    task = one_pass("relation")
    spans = [Span(0, 2, "PER"), Span(5, 6, "ORG"), Span(1, 2, "new")]
    batch = task.collate(task.examples([corpus(1)[0], sentence(padding=3, entities=spans)]))
    task(batch)
    head, x = task.pair_features, batch["states"][1]
    roles, found = head.ends(x).chunk(4, 1), batch["pair_states"][batch["pair_rows"] == 1]
    # Each pair with its types' ids, the words between, and its bin of distance and order.
    cases = {
        0: ((0, 1), (2, 1), x[2:5], 9),
        1: ((0, 2), (2, 0), None, 1),
        2: ((1, 0), (1, 2), x[2:5], 8),
    }
    for row, ((i, j), types, between, gap) in cases.items():
        a, b = spans[i], spans[j]
        first = roles[0][a.start] + roles[1][a.end - 1] + head.head_types[types[0]]
        second = roles[2][b.start] + roles[3][b.end - 1] + head.tail_types[types[1]]
        z = first + second + head.product(first * second) + head.gaps[gap]
        z = z if between is None else z + head.between(between).amax(0)
        torch.testing.assert_close(found[row], torch.nn.functional.gelu(head.norm(z)))


@pytest.mark.parametrize("name", ["extraction", "relation"])
def test_the_backbone_reads_each_sentence_once(name):
    task, documents, rows = one_pass(name), corpus(5), []
    task.encoder.backbone.register_forward_hook(lambda _, __, out: rows.append(len(out[0])))
    assert all(document.relations for document in task.predict(documents))
    assert sum(rows) == 5
    task.step_loss(task.collate(task.examples(documents)), 0)
    assert sum(rows) == 10


@pytest.mark.parametrize("options", [{}, {"context": 30}])
@pytest.mark.parametrize("model", ["plain", "agcn+", "late"])
def test_the_second_stage_gives_the_logits_of_training(model, options):
    task = one_pass(model=model, type_pairs="all", **options)
    [found] = task.predict(support.story(sentence(padding=2), sentence("Una", "owns")))
    batch = task.collate(task.examples([found]))
    chances = task(batch).pairs.softmax(1).amax(1)
    task.processor.calibration = None
    scores = [link.score for link in task.predict(found)[0].relations]
    assert len(scores) > 4
    assert sorted(scores) == pytest.approx(sorted(chances.tolist()), abs=1e-5)


def test_entities_of_a_sentence_beyond_the_backbone_are_paired_in_windows():
    task, rng = one_pass(), random.Random(0)
    task.spans.classifier.bias.data[0] = 0.6
    words = rng.choices(["mia", "runs", "the", "very"], k=300)
    [found] = task.predict(Document(words, sentence_starts=[0]))
    assert max(found.entities[link.head].start for link in found.relations) > 200
    task.step_loss(task.collate(task.examples([found])), 0).backward()


@pytest.mark.parametrize("family", ["deberta-v2", "mpnet"])
def test_it_needs_no_position_ids(family):
    assert one_pass(family=family).predict(sentence())[0].relations


def test_a_graph_layer_acts_on_all_that_the_head_reads():
    task = one_pass("relation", "gcn")
    task.encoder.gnn.register_forward_hook(lambda _, __, states: states * 0)
    logits = [task(task.collate([sentence(person)])) for person in ("Mia", "Una")]
    torch.testing.assert_close(*logits)


@pytest.mark.parametrize("options", [{"graph": "local"}, {"encode_once": False}])
@pytest.mark.parametrize("name", ["extraction", "relation"])
def test_each_pair_can_still_have_its_own_pass_and_tree(name, options, tmp_path):
    (task := one_pass(name, "gcn", **options)).save_pretrained(tmp_path)
    assert isinstance(task.pair_features, syntaxre.MaxPooling)
    assert syntaxre.load(tmp_path).predict(corpus(2)) == task.predict(corpus(2))


def test_an_extractor_of_format_2_keeps_a_pass_for_each_pair(tmp_path):
    (task := one_pass(encode_once=False)).save_pretrained(tmp_path)
    config = json.loads((path := tmp_path / "syntaxre.json").read_text())
    for name in ("encode_once", "entity_threshold", "swap"):
        del config["arguments"][name], config["processor"][name]
    task.processor.entity_threshold = 0.5
    config["provenance"] = config.pop("preparation") | {"calibration": config.pop("calibration")}
    path.write_text(json.dumps(config | {"format": 2}))
    assert syntaxre.load(tmp_path).predict(corpus(2)) == task.predict(corpus(2))


def test_a_pairs_answer_does_not_depend_on_the_other_entities():
    task, few = one_pass("relation"), sentence(padding=3, relations=[Relation(0, 1)])
    many = few.replace(entities=[*few.entities, Span(2, 3, "PER")], relations=())
    [alone], among = (document.relations for document in task.predict([few, many]))
    assert alone.score == pytest.approx(among[0].score, abs=1e-6)


@pytest.mark.parametrize("int8", [False, True])
def test_an_export_answers_alone_as_in_a_batch(int8, tmp_path):
    task, documents = one_pass(model="agcn+"), corpus(6)
    exported, runs = syntaxre.export(task, tmp_path, int8=int8), []
    run = exported.run
    exported.run = lambda batch: runs.append("earlier_states" in batch) or run(batch)
    together = [*map(to_dict, exported.predict(documents))]
    assert runs == [False, True]
    assert [i.name for i in exported._sessions[1].get_inputs() if "ids" in i.name] == []
    assert_alike([to_dict(exported.predict(document)[0]) for document in documents], together)
    if not int8:
        assert_alike(together, [*map(to_dict, task.predict(documents))])


def test_it_learns(tmp_path, backbone_folder):
    options = {
        "lr": 5e-3,
        "new_lr": 5e-3,
        "batch_size": 8,
        "epochs": 12,
        "dropout": 0.0,
        "accelerator": "cpu",
        "freeze": False,  # this backbone's embeddings are random
    }
    syntaxre.train(
        "extraction", corpus(100), tmp_path, backbone=backbone_folder, marking="none", **options
    )
    assert syntaxre.load(tmp_path).evaluate(corpus(20, seed=1))["f1"] > 95


@pytest.mark.parametrize("options", [{}, {"freeze": False}, {"marking": "packed"}])
def test_extraction_reads_once_on_frozen_embeddings_by_default(tmp_path, backbone_folder, options):
    given = {"backbone": backbone_folder, "epochs": 1, "val": None, **options}
    task = syntaxre.train("extraction", corpus(4), tmp_path, **given)
    assert task.processor.marking.reads_once == ("marking" not in options)
    assert task.encoder.backbone.get_input_embeddings().weight.requires_grad == bool(options)
    assert task.processor.swap == (0.5 if task.processor.marking.reads_once else 0)


@pytest.mark.parametrize("smoothing", [0.0, 0.2])
def test_an_entity_shares_its_label_with_the_spans_around_it(smoothing):
    torch.manual_seed(0)
    logits, labels = torch.randn(2, 5, 3, 3), torch.zeros(2, 5, 3, dtype=torch.long)
    labels[0, 0, 0], labels[0, 1, 1], labels[0, 2, 2], labels[1, 2, 0] = 1, 2, 1, 2
    labels[0, 3, 2] = labels[0, 4, 1:] = labels[1, 3:] = labels[1, 2, 1:] = labels[1, 1, 2] = -100
    wanted = 0
    for row, cells in enumerate(labels.tolist()):
        spans = {(i, i + w): k for i, own in enumerate(cells) for w, k in enumerate(own) if k >= 0}
        targets = {span: torch.eye(3)[label] for span, label in spans.items()}
        for (first, last), label in spans.items():
            moved = smoothing / 4 * (torch.eye(3)[label] - torch.eye(3)[0])
            for near in (first - 1, last), (first + 1, last), (first, last - 1), (first, last + 1):
                if near in spans:
                    targets[near] = targets[near] + moved
                    targets[first, last] = targets[first, last] - moved
        for (first, last), target in targets.items():
            wanted -= target @ logits[row, first, last - first].log_softmax(0)
    torch.testing.assert_close(summed_loss(logits, labels, smoothing), wanted)


@pytest.mark.parametrize("context", [0, 30])
def test_mentions_change_places_only_with_their_like(context):
    task = one_pass(model="gcn", swap=1.0, context=context)
    nested = sentence("the", entities=[Span(0, 1, "ORG"), Span(0, 2, "ORG")], relations=())
    documents = [sentence("Mia"), sentence("Una"), nested]
    examples = task.examples(documents)
    plain, vary = task.processor.collate(examples), task.processor.augmentation(examples)
    seen = [set(), set(), set()]
    for seed in range(40):
        batch = vary(plain, random.Random(seed))
        assert all(batch[key] is plain[key] for key in ("labels", "pair_labels", "graph"))
        for own, ids in zip(seen, batch["input_ids"], strict=True):
            own.add(task.encoder.tokenizer.decode(ids, skip_special_tokens=True))
    text = " ".join(documents[0].words[1:-1]).lower()
    names = documents[0].words[-1].lower(), "the"
    assert (
        seen[0] == seen[1] == {f"{who} {text} {what}" for who in ("mia", "una") for what in names}
    )
    assert seen[2] == {" ".join(nested.words).lower()}


def test_each_epoch_swaps_anew_and_a_repeated_one_alike():
    task = one_pass(swap=1.0)
    examples = task.examples(corpus(8))
    sampler = LengthBuckets([example.size for example in examples], 8)
    rows = []
    for epoch in (0, 1, 0):
        sampler.set_epoch(epoch)
        [batch] = batch_loader(examples, task.processor, sampler, 0)
        rows.append(batch["input_ids"].tolist())
    assert rows[0] == rows[2] != rows[1]


def test_swapping_needs_unmarked_text():
    with pytest.raises(syntaxre.InputError, match="needs the marking none"):
        one_pass(marking="packed", swap=0.5)
