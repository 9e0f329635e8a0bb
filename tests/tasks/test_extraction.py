import csv
import json
import random

import pytest
import spacy
import torch

import syntaxre
from syntaxre import Document, ExtractionF1, InputError, InputWarning, Relation, Span, TreeControl
from syntaxre.cli.main import main
from syntaxre.scoring.triples import Facts
from syntaxre.tasks.fitting.tuning import THRESHOLDS, scored
from tests import support
from tests.support import FIRMS, PEOPLE

QUICK = {"accelerator": "cpu", "lr": 5e-3, "new_lr": 5e-3, "batch_size": 8, "dropout": 0.0}


def story(rng, sentences=2):
    """Sentences such as ``Mia owns the Una firm .``, where the firm's name holds a person's."""
    words, entities, relations = [], [], []
    for _ in range(sentences):
        n, verb, nests = len(words), rng.choice(["runs", "owns", "sees"]), rng.random() < 0.5
        firm = [rng.choice(PEOPLE), "firm"] if nests else [rng.choice(FIRMS)]
        if verb != "sees":
            label = "leads" if verb == "runs" else "owns"
            relations.append(Relation(len(entities), len(entities) + 1 + nests, label))
        entities += [Span(n, n + 1, "PER"), *[Span(n + 3, n + 4, "PER")] * nests]
        entities.append(Span(n + 3, n + 3 + len(firm), "ORG"))
        words += [rng.choice(PEOPLE), verb, "the", *firm, "."]
    starts = [0, *(i + 1 for i, word in enumerate(words[:-1]) if word == ".")]
    return Document(words, entities=entities, relations=relations, sentence_starts=starts)


def stories(count, seed=0):
    return [story(random.Random(f"{seed}/{i}")) for i in range(count)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, backbone_folder):
    folder = tmp_path_factory.mktemp("extraction")
    options = {"backbone": backbone_folder, "epochs": 12, **QUICK}
    syntaxre.train("extraction", stories(80), folder, **options)
    return folder


def test_from_raw_text_to_nested_entities_and_triples(folder, capsys, tmp_path):
    model = syntaxre.load(folder)
    assert model.evaluate(stories(10, seed=1))["f1"] == 100
    text = "Lev sees the Hexa.  Mia owns the Una firm."
    [found] = model.predict(text)
    entities = syntaxre.to_records([found], "entities")
    assert [row["text"] for row in entities] == ["Lev", "Hexa", "Mia", "Una", "Una firm"]
    [row] = syntaxre.to_records([found])
    assert [*row.values()][:-2] == ["1", "Mia", "owns", "Una firm", "PER", "ORG", 20, 23, 33, 41]
    assert row["sentence"] == "Mia owns the Una firm."
    assert 0.5 < row["score"] <= 1

    (tmp_path / "notes.txt").write_text(text)
    with pytest.raises(SystemExit):
        main(["predict", str(folder), str(tmp_path / "notes.txt"), "--to", "triples"])
    [written] = csv.DictReader(capsys.readouterr().out.splitlines())
    assert written == {name: str(value) for name, value in row.items()}

    nlp = spacy.blank("en")
    nlp.add_pipe("syntaxre", config={"model": str(folder)})
    doc = nlp(text)
    assert [len(doc.ents), len(doc.spans["entities"])] == [4, 5]
    assert [doc[r["tail"]["start"] : r["tail"]["end"]].text for r in doc._.relations] == [
        "Una firm"
    ]
    assert ["owns (" in picture.svg for picture in syntaxre.show(model, text)] == [False, True]


def test_span_entities_alone_with_context(tmp_path, backbone_folder):
    options = {"model": "plain", "spans": True, "context": 20, "backbone": backbone_folder}
    syntaxre.train("ner", stories(80), tmp_path, epochs=10, **options, **QUICK)
    model, [given] = syntaxre.load(tmp_path), stories(1, seed=2)
    assert (model.hparams["max_width"], model.hparams["nested"]) == (2, True)
    assert model.evaluate(stories(10, seed=1))["f1"] == 100
    first, _ = model.examples([given], "predict")
    assert first.context.end > given.sentences[0].end
    assert first.size <= 20


def test_flat_entities_keep_the_likelier_of_two():
    task = support.task("span-ner", "plain", nested=False)
    task.classifier.classifier.bias.data[0] = -5
    [found] = task.predict(stories(1))
    covered = [word for span in found.entities for word in range(span.start, span.end)]
    assert covered == [*range(len(found.words))]


@pytest.mark.parametrize(
    ("inner", "expected"), [(0.3, [(0, 2), (3, 4)]), (0.6, [(0, 2), (1, 2), (3, 4)])]
)
def test_a_low_threshold_adds_no_second_guess_at_an_entitys_boundaries(inner, expected):
    processor = support.task("span-ner", "plain", labels=["ORG"], max_width=2).processor
    chances = torch.full((1, 4, 2), 0.01)
    chances[0, 0, 1], chances[0, 1, 0], chances[0, 3, 0] = 0.7, inner, 0.3
    logits = torch.stack([1 - chances, chances], -1).log().numpy()
    [found] = processor.decode(logits, {"sentence_mask": torch.ones(1, 4).int().numpy()}, 0.15)
    assert [span[:2] for span in found] == expected


def test_a_sentence_has_no_more_entities_than_words():
    task = support.task("span-ner", "plain")
    task.classifier.classifier.bias.data[0] = -5
    with pytest.warns(InputWarning, match="more entities than it has words"):
        assert len(task.predict(support.sentence(padding=26))[0].entities) == 30


def counted_by_hand(predicted, gold):
    """Ent, Rel and Rel+, by matching one item after another."""

    def f1(key):
        found, wanted = (
            [(i, item) for i, document in enumerate(side) for item in set(key(document))]
            for side in (predicted, gold)
        )
        return 200 * sum(item in wanted for item in found) / (len(found) + len(wanted))

    def links(document, width):
        for r in document.relations:
            ends = [document.entities[i] for i in (r.head, r.tail)]
            ends = [(e.start, e.end, e.label)[:width] for e in ends]
            yield r.label, frozenset(ends) if r.label == "owns" else tuple(ends)

    return {
        "entity_f1": pytest.approx(f1(lambda d: [(e.start, e.end, e.label) for e in d.entities])),
        "relation_f1": pytest.approx(f1(lambda d: links(d, 2))),
        "f1": pytest.approx(f1(lambda d: links(d, 3))),
    }


def test_the_scores_against_a_count_by_hand():
    rng = random.Random(0)

    def drawn():
        entities = [Span(i, i + 1, rng.choice("ab")) for i in rng.sample(range(5), 4)]
        pairs = (rng.sample(range(4), 2) for _ in range(6))
        relations = [Relation(*pair, rng.choice(["leads", "owns"])) for pair in pairs]
        return Document(["w"] * 5, entities=entities, relations=relations)

    predicted, gold = ([drawn() for _ in range(30)] for _ in range(2))
    metric = ExtractionF1(["leads", "owns"], None, "ab", ["owns"])
    metric.update([*map(Facts.of, predicted)], [*map(Facts.of, gold)])
    report, expected = metric.report(), counted_by_hand(predicted, gold)
    assert {name: report[name] for name in expected} == expected
    assert 0 < report["f1"] < report["relation_f1"]
    assert sum(row["gold"] for row in report["entity_labels"].values()) == 120


@pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")
@pytest.mark.parametrize("chained", [False, True])
def test_evaluate_counts_what_predict_gives_and_lists_its_errors(chained, folder, tmp_path):
    gold = stories(12, seed=3)
    for i, document in enumerate(gold[:6]):  # so that there is something to get wrong
        first, *rest = document.entities
        relations = [*document.relations, Relation(0, len(rest), "leads"), Relation(1, 0, "owns")]
        entities = [Span(0, 1, "ORG") if i % 2 else first, *rest]
        gold[i] = document.replace(entities=entities, relations=relations)
    model, options = syntaxre.load(folder, symmetric=["owns"]), {}
    if chained:
        options = {"entities": model}
        model = support.task("relation", "plain", pairs="all", symmetric=["owns"], threshold=0.02)
    report = model.evaluate(gold, errors=tmp_path / "errors.csv", **options)
    predicted = model.predict([d.replace(entities=(), relations=()) for d in gold], **options)
    expected = counted_by_hand(predicted, gold)
    assert {name: report[name] for name in expected} == expected

    rows = [*csv.DictReader((tmp_path / "errors.csv").read_text("utf-8-sig").splitlines())]
    counts = [*report["labels"].values(), *report["entity_labels"].values()]
    for kind, column in (("miss", "gold"), ("false alarm", "predicted")):
        wrong = sum(row[column] - row["correct"] for row in counts)
        assert sum(row["kind"] == kind for row in rows) == wrong > 0
    scores = [float(row["score"] or 0) for row in rows]
    assert scores == sorted(scores, reverse=True)
    assert all(row["head"] in row["sentence"] for row in rows)


def test_gold_that_is_out_of_reach_is_named_and_missed(folder):
    [document] = stories(1, seed=1)
    far = Relation(0, len(document.entities) - 1, "owns")
    with pytest.warns(InputWarning, match="1 gold relations leave their sentence"):
        report = syntaxre.load(folder).evaluate(
            document.replace(relations=[*document.relations, far])
        )
    assert (report["precision"], report["recall"] < 100) == (100, True)


@pytest.mark.parametrize("model", ["plain", "joint"])
def test_one_pass_in_training_gives_the_loss_of_two(model, monkeypatch):
    monkeypatch.setattr("syntaxre.processing.markings.packed._PAIRS_A_PASS", 2)
    task = support.task("extraction", model, context=25, marking="packed")
    documents = [support.sentence(entities=(), relations=()), *TreeControl("random")(stories(3))]
    examples = task.examples(documents)
    shared = task.collate(examples)
    monkeypatch.setattr(type(task.processor.marking), "reads_text_unmarked", False)
    apart = task.collate(examples)
    assert len(shared["input_ids"]) > len(apart["input_ids"])
    assert task.step_loss(shared, 0).item() == pytest.approx(task.step_loss(apart, 0).item(), 1e-5)


def test_an_entity_that_is_listed_twice_shifts_no_relation():
    person, firm = support.sentence().entities
    document = support.sentence(entities=[person, person, firm], relations=[Relation(0, 2, "owns")])
    [example] = support.task("extraction").examples([document])
    [alone] = {pairs.document for pairs in example.targets[0].pairs}
    assert (alone.entities, alone.relations) == ((person, firm), (Relation(0, 1, "owns"),))


def test_a_step_without_pairs_reaches_every_weight():
    task = support.task("extraction", "agcn")
    batch = task.collate(task.examples([support.sentence(entities=(), relations=())]))
    task.step_loss(batch, 0).backward()
    assert all(weights.grad is not None for weights in task.parameters())
    assert not task.classifier.weight.grad.any()


def test_a_study_with_a_teacher_scores_as_the_task_does(tmp_path, backbone_folder, monkeypatch):
    monkeypatch.setenv("SYNTAXRE_CACHE", str(tmp_path / "cache"))
    data = [
        d.replace(relations=[r for r in d.relations if r.label != "no_relation"])
        for d in support.corpus(60)
    ]
    options = {"models": "gcn", "treebank": "parser", "treebank_parser": "chain", "control": False}
    options |= {"seeds": 1, "epochs": 14, "keep_models": True, "backbone": backbone_folder}
    options |= {"freeze": False, "layer_decay": 1.0, "threshold": 0.15}  # for a random backbone
    study = syntaxre.compare("extraction", data, tmp_path / "s", **options, **QUICK)
    for arm in study.results["arms"]:
        model = syntaxre.load(study.folder / arm["folder"] / "seed-0")
        assert arm["mean"] == model.evaluate(study.folder / "test.jsonl")["f1"] > 0
    assert json.loads((study.folder / "gold.json").read_text()).keys() == {"leads", "owns"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"entity_types": []}, "needs entity_types"),
        ({"graph": "local", "marking": "packed"}, "cannot prune the tree"),
        ({"max_width": 0}, "max_width must be"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        support.task("extraction", **options)


def test_choosing_a_threshold_takes_the_passes_of_one_evaluation(folder):
    model, passes = syntaxre.load(folder), []
    model.encoder.register_forward_hook(lambda *_: passes.append(1))
    model.evaluate(stories(3))
    once = len(passes)
    split = syntaxre.ExtractionDataModule(stories(3), stories(3)).split(model, "val")
    assert max(outcome.report["f1"] for outcome in scored(model, split, THRESHOLDS)) == 100
    assert len(passes) == 2 * once
