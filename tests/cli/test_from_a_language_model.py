"""The manual's way from a language model's labels to a served model."""

import json
import re
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from itertools import product
from pathlib import Path

import pytest

import syntaxre
from syntaxre import Dispute, Document, Span
from syntaxre.training.disputing import _ranked

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/language-models.md").read_text()
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def labels():
    [example] = re.findall(r"```json\n(.*)\n", PAGE)
    rows = [json.loads(example)]
    verbs = {"runs": "leads", "owns": "owns"}
    for person, verb, firm in product(["Mia", "Ode", "Kai"], verbs, ["Zorbo", "Hexa", "Quill"]):
        entities = [[person.upper(), "PER"], [firm, "ORG"]]
        triples = [[person, verbs[verb], firm.lower()]]
        rows.append({"text": f"{person} {verb} {firm}.", "entities": entities, "triples": triples})
    rows[1]["triples"][0][1] = "owns"  # a wrong one
    return "".join(json.dumps(row) + "\n" for row in rows)


def asked(port, path, body=None):
    try:
        with DIRECT.open(f"http://127.0.0.1:{port}{path}", body) as answer:
            return answer.status, json.load(answer)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)


def test_the_pages_commands_lead_to_a_service(run, backbone_folder):
    Path("labels.jsonl").write_text(labels())
    small = f"{backbone_folder} --epochs 20 --lr 3e-3 --new-lr 3e-3"
    small += " --set freeze=false --set layer_decay=1"  # this backbone is not pretrained
    commands, request = re.findall(r"```sh\n(.*?)\n```", PAGE, re.DOTALL)
    *lines, serve = commands.replace("distilbert/distilroberta-base", small).splitlines()
    checked, disputed, *_ = (run(line.removeprefix("syntaxre ")) for line in lines)
    assert re.search(r"loosely +19", checked)
    assert re.search(r"Mia -> Zorbo +owns +leads", disputed)
    [wrong] = [d for d in syntaxre.read("review.json") if d.text == "Mia runs Zorbo."]
    assert "Mia -> Zorbo: owns, but the model says leads" in wrong.meta["disputes"]
    assert [link.label for link in wrong.relations] == ["owns"]

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    _, script, *arguments = serve.replace("8000", str(port)).split()
    command = [sys.executable, ROOT / script, *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any(f"running on http://127.0.0.1:{port}" in line for line in server.stderr)
            assert asked(port, "/health") == (200, {"status": "ok"})
            status, answer = asked(port, "/predict", request.split("'")[1].encode())
            [[found]] = answer["triples"]
            assert (status, found["head"], found["label"], found["tail"]) == (
                200,
                "Ode",
                "leads",
                "Hexa",
            )
            assert (
                asked(port, "/predict", b'{"texts": ["", "labels.jsonl"]}')[1]["triples"][0] == []
            )
            for bad in (b"Ode", b'{"texts": [{"text": "a"}]}', b'{"texts": ["<e1>Ode"]}'):
                assert asked(port, "/predict", bad)[0] == 422
            assert asked(port, "/predict", iter([b" " * 2**20, b"{}"]))[0] == 413
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check data.jsonl --out a.jsonl", "add --disputes"),
        ("check data.jsonl --disputes parsing", "listed for extraction"),
        ("check data.jsonl --disputes ner --out data.jsonl", "data.jsonl"),
    ],
)
def test_disputes_are_refused_before_any_training(run, line, message):
    assert message in run(line, status=2)


@pytest.mark.parametrize("task", ["relation", "ner", "srl"])
def test_other_tasks_have_disputes_too(run, backbone_folder, task):
    line = f"check data.jsonl --disputes {task} --backbone {backbone_folder} --epochs 1 --folds 2"
    found = json.loads(run(f"{line} --count 3 --json"))["disputes"]
    assert len(found) == 3
    assert all(own["label"] != own["instead"] and "data.jsonl:" in own["where"] for own in found)


def test_a_sure_dispute_and_an_unusual_label_rank_first():
    document = Document(["Mia", "Zorbo", "Ode", "Kai"])

    def claim(word, label, instead, score):
        return Dispute(document, (Span(word, word + 1),), label, instead, score)

    usual = [claim(0, "PER", "PER", 0.9)] * 9 + [claim(1, "ORG", "ORG", 0.99)] * 9
    disputed = [
        claim(2, "PER", "ORG", 0.4),
        claim(3, "PER", "ORG", 0.9),
        claim(0, "LOC", "PER", 0.9),
    ]
    ranked = _ranked({"entities": usual + disputed})
    assert [own.spans[0].start for own in ranked] == [0, 3, 2]
