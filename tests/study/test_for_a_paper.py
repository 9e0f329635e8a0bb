"""Any arm against any other, arms with tasks of their own, and figures to print."""

import logging

import pytest
import torch

import syntaxre
from syntaxre import InputError
from tests.support import DIM, corpus, sentence


class Scaled(syntaxre.NERTask):
    def __init__(self, encoder, labels, extra=1, **options):
        super().__init__(encoder, labels, **options)
        self.scale = torch.nn.Parameter(torch.ones(extra))

    def loss(self, logits, batch):
        return super().loss(logits * self.scale.mean(), batch)


class Typed(torch.nn.Module):
    def __init__(self, deprels):
        super().__init__()
        self.deprels, self.types = deprels, syntaxre.EdgeTypes(deprels, DIM)

    def forward(self, x, graph):
        ones = torch.ones(len(graph.types))
        return x + graph.unpack(syntaxre.edge_sum(ones, self.types.weight, graph, by_type=True))


def typed(backbone, deprels):
    return syntaxre.WordEncoder(backbone, Typed(deprels))


@pytest.fixture(scope="module")
def compare(tmp_path_factory, backbone_folder):
    folder = tmp_path_factory.mktemp("study")
    arms = {"own": {"model": "plain", "task": Scaled, "extra": 7}, "typed": {"model": typed}}
    options = {"backbone": backbone_folder, "epochs": 1, "seeds": 3, "test_parsers": []}

    def compare(**changes):
        return syntaxre.compare("ner", corpus(30), folder, **options | {"arms": arms} | changes)

    return compare


@pytest.fixture(scope="module")
def study(compare):
    return compare(against="own")


def test_an_arm_has_its_own_task_and_a_twin_has_its_size(study, compare):
    sizes = {arm["name"]: arm["parameters"] for arm in study.results["arms"]}
    assert sizes["own"] == sizes["plain"] + 7
    assert sizes["typed, random trees"] == sizes["typed"] > sizes["own"]
    with pytest.raises(InputError, match="in the arm 'x': its task finds frames"):
        compare(arms={"x": {"model": "plain", "task": "srl"}}, max_runs=0)


def test_every_arm_is_tested_against_the_named_one(study, compare):
    means = {arm["name"]: arm["mean"] for arm in study.results["arms"]}
    found = [c for c in study.results["comparisons"] if "own" in (c["arm"], c["against"])]
    assert [(c["arm"], c["against"], c["kind"]) for c in found] == [
        ("own", "plain", "baseline"),
        ("typed", "own", "rival"),
    ]
    for c in found:
        assert c["mean"] == pytest.approx(means[c["arm"]] - means[c["against"]])
        assert c["low"] <= c["mean"] <= c["high"]
    assert "Against own" in study.table[0]
    assert "{tabular}{lrrrlllrrr}" in (study.folder / "table.tex").read_text()
    with pytest.raises(InputError, match="no arm 'other' to test against"):
        compare(against="other")


def test_lightning_has_no_say_in_a_study(tmp_path, backbone_folder, caplog, monkeypatch):
    monkeypatch.setattr(logger := logging.getLogger("pytorch_lightning"), "propagate", True)
    options = {"backbone": backbone_folder, "epochs": 1, "seeds": 1, "models": "plain"}
    syntaxre.compare("ner", corpus(9), tmp_path, **options)
    assert ("GPU available" in caplog.text, logger.level) == (False, logging.INFO)


@pytest.mark.parametrize(
    ("name", "start"), [("a.PDF", b"%PDF"), ("a.png", b"\x89PNG"), ("a.svg", b"<svg")]
)
def test_a_picture_is_what_its_suffix_says(study, tmp_path, name, start):
    for picture in (syntaxre.draw(sentence()), study.plot("effects")):
        picture.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(InputError, match=r"must end in \.svg, \.pdf or \.png"):
        picture.save(tmp_path / "a.jpg")
