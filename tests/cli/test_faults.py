import json
import os
import sys
import threading

import pytest

import syntaxre
from syntaxre import Relation, Span
from syntaxre.cli.config import parse_value
from syntaxre.cli.main import main
from syntaxre.cli.tables import print_json
from tests import support
from tests.support import corpus, sentence


@pytest.mark.parametrize("pairs", ["[NO: 1.10]", "{NO: 1.10}", "[[NO, 1.10]]", "NO:1.10"])
def test_labels_in_yaml_are_the_text_that_was_typed(run, tmp_path, pairs):
    entities = [Span(0, 1, "NO"), Span(3, 4, "1.10")]
    labelled = [sentence(entities=entities, relations=[Relation(0, 1, k)]) for k in ("NO", "on")]
    syntaxre.write(labelled, "a.jsonl")
    (tmp_path / "a.yaml").write_text(
        f"train: a.jsonl\nval: 0\nnegative: NO\nsymmetric: [on]\ntype-pairs: {pairs}\n"
        "marking: mask\nset: {entity_types: [NO, 1.10, null]}"
    )
    run("train relation --config a.yaml --out m --epochs 1 --model plain")
    saved = syntaxre.load("m").hparams
    assert (saved.negative, saved.symmetric, saved.type_pairs) == ("NO", ["on"], [["NO", "1.10"]])
    assert saved.entity_types == ["NO", "1.10", "null"]


def test_so_they_are_on_the_command_line():
    assert parse_value("[yes, 010]", "pos-tags") == ["yes", "010"]
    assert parse_value("{negative: 1, lr: 1e-3, crf: no}") == {
        "negative": "1",
        "lr": 0.001,
        "crf": False,
    }
    assert parse_value("null", "negative") is None


@pytest.mark.parametrize(
    "line",
    [
        "convert a.jsonl",
        "predict m a.jsonl",
        "evaluate m a.jsonl",
        "show m a.jsonl --out a.html",
        "train ner --train data.jsonl --test a.jsonl --out n --epochs 1",
        "jackknife a.jsonl --folds 2 --epochs 1 --backbone {}",
        "compare ner --train a.jsonl --out s --max-runs 0 --backbone {}",
    ],
)
def test_every_command_can_skip_faults(run, tmp_path, backbone_folder, line):
    support.task("ner").save_pretrained("m")
    (tmp_path / "a.jsonl").write_text((tmp_path / "data.jsonl").read_text() + '{"words": [1\n')
    line = line.format(backbone_folder)
    assert "a.jsonl:21" in run(line, status=2)
    said = run(f"{line} --skip-faults", stderr=True)
    assert "warning: left out a.jsonl:21" in said
    assert said.count("warning: bad records left out: 1") == 1
    assert ("; bad records left out: 1" in said) == line.startswith(("evaluate", "train"))


def test_a_line_that_arrives_alone_gets_its_answer(tmp_path, monkeypatch):
    support.task("ner", "plain").save_pretrained(tmp_path)
    (to_read, to_write), (from_read, from_write), answers = os.pipe(), os.pipe(), []

    def converse():
        with os.fdopen(to_write, "w") as asking, os.fdopen(from_read) as answering:
            watchdog = threading.Timer(60, asking.close)
            watchdog.start()
            for text in ("Mia runs.", "Ode owns Hexa."):
                print(text, file=asking, flush=True)
                answers.append(json.loads(answering.readline())["text"])
            watchdog.cancel()

    with os.fdopen(to_read) as stdin, os.fdopen(from_write, "w") as stdout:
        monkeypatch.setattr(sys, "stdin", stdin)
        monkeypatch.setattr(sys, "stdout", stdout)
        (user := threading.Thread(target=converse)).start()
        with pytest.raises(SystemExit):
            main(["predict", str(tmp_path)])
    user.join()
    assert answers == ["Mia runs.", "Ode owns Hexa."]


def test_control_characters_are_spelled_out(run):
    syntaxre.write([*corpus(3), sentence("\x1b[2J", entities=[Span(0, 1, "per"), Span(3, 4)])], "a")
    for line in ("check a", "train ner --train a --out m"):
        said = run(line, status=2)
        assert "\x1b" not in said
    syntaxre.write([sentence("\x1b[2J", heads=None, deprels=None)], "b")
    said = run("convert b --trees data.jsonl", stderr=True)
    assert (r"\x1b[2J" in said, "\x1b" in said) == (True, False)


def test_entities_are_replaced_and_their_types_mapped(run):
    tagger, relations = support.task("ner"), support.task(type_pairs=[("A", "A")])
    tagger.classifier.bias.data[tagger.processor.tags.index("B-ORG")] = 99
    relations.classifier.bias.data[0] = 99
    tagger.save_pretrained("ner")
    relations.save_pretrained("m")
    syntaxre.write([sentence()], "a.jsonl")
    out = run("predict m a.jsonl --entities ner --replace-entities --type-map ORG:A")
    assert len(json.loads(out)["relations"]) == 12


def test_a_figure_that_is_no_number_is_null(capsys):
    print_json({"f1": float("nan"), "loss": [float("inf"), 1.5]})
    assert capsys.readouterr().out == '{"f1": null, "loss": [null, 1.5]}\n'
