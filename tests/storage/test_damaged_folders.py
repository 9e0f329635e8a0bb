"""A model folder is data, and may be damaged or come from anyone."""

import json
import socket

import pytest
import torch
from safetensors.torch import load_file, save_file

import syntaxre
from syntaxre import InputError
from syntaxre.storage import model_folder
from tests import support


@pytest.fixture
def folder(tmp_path):
    support.task().save_pretrained(tmp_path)
    return tmp_path


def edit(folder, path, value=None):
    """Set a value in ``syntaxre.json``, or without one delete it."""
    inner = config = json.loads((folder / "syntaxre.json").read_text())
    *parents, last = path.split(".")
    for name in parents:
        inner = inner[name]
    if value is None:
        del inner[last]
    else:
        inner[last] = value
    (folder / "syntaxre.json").write_text(json.dumps(config))


@pytest.mark.parametrize(("byte", "old"), [(b"\0", False), (b"\xff", False), (b"\xff", True)])
def test_weights_with_a_ruined_tail_are_refused(folder, byte, old):
    if old:
        edit(folder, "sha256")
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4000] + byte * 4000)
    with pytest.raises(InputError, match=r"safetensors: .*" + ("not finite" if old else "sha256")):
        syntaxre.load(folder)


def test_a_tokenizer_that_changed_but_still_reads_is_refused(folder):
    (path := folder / "tokenizer.json").write_text(path.read_text().replace('"runs"', '"rums"'))
    with pytest.raises(InputError, match=r"tokenizer\.json: .*sha256"):
        syntaxre.load(folder)


def test_half_precision_weights_still_load(folder):
    edit(folder, "sha256")
    halved = {
        name: weights.half() for name, weights in load_file(folder / "model.safetensors").items()
    }
    save_file(halved, folder / "model.safetensors")
    assert torch.equal(syntaxre.load(folder).classifier.bias, halved["classifier.bias"].float())


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("task", ["relation"], "task: input should be a valid string"),
        ("arguments", [], "arguments: input should be"),
        ("preparation.parser", "en", "preparation.parser"),
        ("preparation.deprels", 3, "preparation.deprels"),
        ("encoder.markers", "abc", "encoder.markers"),
        ("scores", {"val": 1}, "scores.val"),
        ("arguments.lr", "fast", "lr must be a number"),
        ("arguments.multi_label", "no", "multi_label must be true or false"),
        ("arguments.labels", 5, "syntaxre.json"),
        ("processor.symmetric", 5, "syntaxre.json"),
        ("encoder.options", {"width": 3}, "syntaxre.json"),
        ("encoder.backbone.config.hidden_size", "16", "syntaxre.json"),
        ("encoder.backbone.config.model_type", "other", "syntaxre.json"),
        ("arguments.temperature", 0.5, "'temperature'.*upgrade syntaxre"),
        ("encoder.backbone.config.attn_implementation", "owner/kernel", "names code"),
        ("encoder.backbone.config._attn_implementation", "flash_attention_2", "names code"),
        ("encoder.backbone.config.vocab_size", 50_000_000, "far more than"),
        ("encoder.backbone.config.num_hidden_layers", 10**6, "far more than"),
        ("encoder.gnn.options.num_layers", 10**7, "far more than"),
    ],
)
def test_a_wrong_description_is_one_message(folder, path, value, message, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it went to the network"))
    edit(folder, path, value)
    with pytest.raises(InputError, match=message):
        syntaxre.load(folder)


@pytest.mark.parametrize("name", ["owner/a--b", "owner/a..b", "owner/" + "a" * 100])
def test_a_malformed_hub_name_is_one_message(name):
    for load in (syntaxre.load, syntaxre.WordEncoder):
        with pytest.raises(InputError, match="Hub"):
            load(name)


def test_a_hub_that_fails_in_its_http_library_is_one_message(monkeypatch):
    class TransportError(Exception):
        pass

    def fail(*_, **__):
        raise TransportError("the proxy refused")

    monkeypatch.setattr("huggingface_hub.snapshot_download", fail)
    monkeypatch.setattr("transformers.AutoConfig.from_pretrained", fail)
    for load in (syntaxre.load, syntaxre.WordEncoder):
        with pytest.raises(InputError, match="the proxy refused"):
            load("owner/model")


def test_the_outer_weights_of_a_large_export_have_a_checksum_too(tmp_path):
    for name in (model_folder.GRAPH, model_folder.GRAPH_DATA):
        (tmp_path / name).write_bytes(b"weights")
    model_folder.write_config(tmp_path, {}, model_folder.GRAPH, tmp_path)
    config = model_folder.read_json(tmp_path, model_folder.CONFIG)
    model_folder.check_weights(tmp_path, config, model_folder.GRAPH)
    (tmp_path / model_folder.GRAPH_DATA).write_bytes(b"weighty")
    with pytest.raises(InputError, match=r"model\.onnx\.data: .*sha256"):
        model_folder.check_weights(tmp_path, config, model_folder.GRAPH)
