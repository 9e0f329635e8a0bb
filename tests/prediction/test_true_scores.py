"""`evaluate` on annotated text against an independent count over `predict` on the bare text."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
import torch

import syntaxre
from syntaxre import Document, Frame, Relation, SpacyParser, Span, TreeControl
from syntaxre.prediction.calibration import calibrated, calibration_error, fit_curves
from syntaxre.text.raw.segmentation import fine_words
from tests import support

pytestmark = pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")
FAULTS = Path(__file__).parents[1] / "faults"
WORDS = ["Mia", "Zorbo's", "runs", "l'Hexa", "Quillco", "Inc.", "it.", "The", "50ml", "sees", "so."]


def annotated(rng):
    """Text whose gold starts and ends at word boundaries, but also inside words and sentences."""
    text = " ".join(rng.choices(WORDS, k=rng.randint(3, 9)))
    parts = [match.span() for match in re.finditer(r"[A-Za-z]+|\d+", text)]
    chosen = sorted(rng.sample(range(len(parts)), min(len(parts), 4)))
    spans = []
    for number in chosen:
        start, end = parts[number]
        if rng.random() < 0.2 and end - start > 2:
            end -= 1
        elif rng.random() < 0.2 and number + 1 < len(parts) and number + 1 not in chosen:
            end = parts[number + 1][1]
        spans.append((start, end))
    entities = [Span(*span, rng.choice(["PER", "ORG"])) for span in spans]
    pairs = {tuple(rng.sample(range(len(spans)), 2)) for _ in range(3)}
    relations = [Relation(*pair, rng.choice(["leads", "owns"])) for pair in sorted(pairs)]
    frame = Frame(spans[0][0], [Span(*span, rng.choice(["ARG0", "ARG1"])) for span in spans[1:]])
    return text, entities, relations, frame


def by_characters(document, what):
    ends = [(*document.char_span(span), span.label) for span in document.entities]
    if what == "frames":
        return {(*document.char_span(s), s.label) for f in document.frames for s in f.arguments}
    if what == "entities":
        return {*ends}
    return {(ends[r.head], r.label, ends[r.tail]) for r in document.relations}


def counted(found, gold, what):
    pairs = [[by_characters(d, what) for d in pair] for pair in zip(found, gold, strict=True)]
    return [sum(len(a & b) for a, b in pairs), *(sum(len(p[i]) for p in pairs) for i in (0, 1))]


def totals(labels):
    return [sum(row[name] for row in labels.values()) for name in ("correct", "predicted", "gold")]


def bold(name, model, **options):
    task = support.task(name, model, **options)
    for span_head in (part for part in task.modules() if hasattr(part, "widths")):
        span_head.classifier.bias.data[0] = -1
    return task


@pytest.mark.parametrize("parser", [None, "blank:en", "chain", "en_core_web_sm"])
@pytest.mark.parametrize("name", ["ner", "span-ner", "extraction", "srl", "relation", "chain"])
def test_evaluate_equals_a_count_over_predictions_on_bare_text(name, parser):
    rng = random.Random(0)
    rows = [annotated(rng) for _ in range(40)]
    model = "gcn" if parser in ("chain", "en_core_web_sm") else "plain"
    options = {"parser": parser and (TreeControl if parser == "chain" else SpacyParser)(parser)}
    gold = [Document.from_text(*row[:3]) for row in rows]
    bare, what = [Document.from_text(row[0]) for row in rows], "relations"
    if name == "srl":
        gold = [Document.from_text(row[0], frames=[row[3]]) for row in rows]
        bare = [Document.from_text(row[0], frames=[Frame(row[3].predicate)]) for row in rows]
        task, what = bold(name, model), "frames"
    elif name in ("relation", "chain"):
        task = bold("relation", model, pairs="all", threshold=0.01)
        if name == "chain":
            options["entities"] = bold("span-ner", "plain", max_width=1)
        else:
            bare = [Document.from_text(*row[:2]) for row in rows]
    elif name == "extraction":
        task = bold(name, model, max_width=2, nested=False, threshold=0.01)
    else:
        task, what = bold(name, model), "entities"
    report, found = task.evaluate(gold, **options), task.predict(bare, **options)
    assert totals(report["labels"]) == (wanted := counted(found, gold, what))
    assert min(wanted[1:]) > 0
    if "entity_labels" in report:
        assert totals(report["entity_labels"]) == counted(found, gold, "entities")


def test_validation_and_a_study_count_as_evaluate_does(tmp_path, backbone_folder):
    rng = random.Random(1)
    train, test = ([Document.from_text(*annotated(rng)[:2]) for _ in range(30)] for _ in range(2))
    options = {"backbone": backbone_folder, "accelerator": "cpu", "epochs": 3, "lr": 0.01}
    task = syntaxre.train("ner", train, tmp_path / "m", val=test, test=test, **options)
    report = task.evaluate(test)
    assert task.reports["val"]["labels"] == task.reports["test"]["labels"] == report["labels"]
    assert totals(report["labels"])[2] == sum(len(document.entities) for document in test)

    options |= {"models": "plain", "seeds": 1, "keep_models": True, "parser": "blank:en"}
    study = syntaxre.compare(
        "ner", train, tmp_path / "s", test=test, **options | {"parser": "chain"}
    )
    [arm] = study.results["arms"]
    kept = syntaxre.load(study.folder / arm["folder"] / "seed-0")
    assert arm["mean"] == pytest.approx(kept.evaluate(test)["f1"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Tessel's founder didn\u2019t", "Tessel 's founder did n\u2019t"),
        ("dell'Italia qu'Anne Ankara'da", "dell ' Italia qu ' Anne Ankara ' da"),
        ("서울에서 50ml 3.5 a_b", "서 울 에 서 50 ml 3.5 a _ b"),
        ("มาลีอยู่ cafe\u0301", "ม า ลี อ ยู่ cafe\u0301"),
    ],
)
def test_words_are_fine_enough_for_real_spans(text, words):
    assert [text[a:b] for a, b in fine_words(text)] == words.split()


def test_abbreviations_end_no_sentence_and_a_prediction_carries_its_sentences():
    [found] = support.task("ner", "plain").predict(FAULTS / "abbreviations.txt")
    assert [found.words[start] for start in found.sentence_starts] == ["Sen", "He"]
    assert len(Document.from_text("One line\r\ngoes on.\r\n\r\nA title\r\n\r\nMore").sentences) == 3


CONCEPTS = """1|t|Zorbo causes rash. Zorbo helps Hexa.
1|a|So rash.
1\t0\t5\tZorbo\tORG\tC1
1\t13\t17\trash\tPER\tD1
1\t19\t24\tZorbo\tORG\tC1
1\t31\t35\tHexa\tPER\tD2
1\t40\t44\trash\tPER\tD1
1\towns\tC1\tD1
"""


@pytest.mark.parametrize("name", ["relation", "extraction"])
def test_a_relation_between_concepts_is_missed_and_is_no_negative(name, tmp_path):
    (tmp_path / "a.txt").write_text(CONCEPTS)
    [document] = syntaxre.read(tmp_path / "a.txt")
    syntaxre.write([document], tmp_path / "a.jsonl")
    assert syntaxre.read(tmp_path / "a.jsonl") == [document]
    task = support.task(name, "plain", **{"pairs": "all"} if name == "relation" else {})
    report = task.evaluate([document], errors=tmp_path / "errors.csv")
    assert (report["labels"]["owns"]["gold"], report["recall"]) == (1, 0)
    assert '"miss","","owns"' in (tmp_path / "errors.csv").read_text()
    batch = task.collate(task.examples([document]))
    assert len(batch.get("pair_labels", batch["labels"])) == 2  # Zorbo and Hexa, both ways
    assert syntaxre.check([document])["placed"] == {"relations": 0, "entities": 100}


def test_a_triple_whose_name_occurs_twice_is_missed():
    record = {"text": "Mia met Ode and Mia left", "triples": [["Mia", "owns", "Ode"]]}
    assert support.task(model="plain").evaluate([record])["labels"]["owns"]["gold"] == 1


def test_a_curve_recovers_the_true_chances_of_an_overconfident_model():
    rng = np.random.default_rng(0)
    logits = rng.normal(6, 4, 4000)
    right = rng.random(4000) < 1 / (1 + np.exp(2 - 0.4 * logits))
    scores = 1 / (1 + np.exp(-logits))
    compared = [
        (
            Document(["a"], entities=[Span(0, 1, "X")] * hit),
            Document(["a"], entities=[Span(0, 1, "X", p)]),
        )
        for p, hit in zip(scores.tolist(), right.tolist(), strict=True)
    ]
    curve = fit_curves(compared, ["entities"], support.task("ner").processor)["entities"]
    assert (curve["slope"], curve["intercept"]) == pytest.approx((0.4, -2), abs=0.15)
    assert curve["error"] < 3 < 25 < curve["error_before"]
    assert calibration_error(np.array([0.95, 0.95, 0.25]), np.array([1, 0, 0])) == pytest.approx(
        115 / 3
    )


def test_a_triples_score_covers_its_entities_and_follows_the_stored_curve(tmp_path):
    task = bold("extraction", "plain", max_width=1, threshold=0.01)
    task.processor.calibration = None  # as in a model of an earlier release
    [raw] = task.predict("Mia runs Zorbo")
    errors = {"answers": 9, "error": 1.5, "error_before": 20.0}
    task.processor.calibration = {"relations": {"slope": 0.5, "intercept": 1.0, **errors}}
    task.save_pretrained(tmp_path)
    [found] = syntaxre.load(tmp_path).predict("Mia runs Zorbo")
    whole = [
        r.score * raw.entities[r.head].score * raw.entities[r.tail].score for r in raw.relations
    ]
    wanted = (0.5 * torch.tensor(whole).logit() + 1).sigmoid().tolist()
    assert [link.score for link in found.relations] == pytest.approx(wanted, abs=1e-5) != []
    assert "relations 1.5 (uncalibrated 20.0)" in (tmp_path / "README.md").read_text()


def test_a_triples_curve_reads_the_mean_logit_of_its_three_parts():
    rng = np.random.default_rng(0)
    logits = rng.normal([2, 2, 4], [1, 1, 5], (3000, 3))
    chances = 1 / (1 + np.exp(1.5 - 0.8 * logits.mean(1)))
    compared = []
    for (head, tail, link), chance in zip(1 / (1 + np.exp(-logits)), chances, strict=True):
        spans = [Span(0, 1, "PER", head), Span(1, 2, "ORG", tail)]
        found = Document(["a", "b"], entities=spans, relations=[Relation(0, 1, "owns", link)])
        compared.append((found if rng.random() < chance else found.replace(relations=()), found))
    fills, processor = ["entities", "relations"], support.task("extraction", "plain").processor
    curves = fit_curves(compared, fills, processor)
    scores = [calibrated(found, curves, fills, None).relations[0].score for _, found in compared]
    assert scores == pytest.approx(chances, abs=0.04)
