import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from pytorch_lightning import Trainer

import syntaxre
from tests.support import MODELS, corpus, task

ROOT = Path(__file__).parents[2]
LOOPBACK = {
    **os.environ,
    "MASTER_ADDR": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
}


def run(*arguments):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=LOOPBACK,
        cwd=ROOT,
        check=True,
        stdout=subprocess.PIPE,
        timeout=400,
    ).stdout


def test_a_stock_trainer_trains_every_model_and_scores_exactly(tmp_path):
    run("-m", "tests.training.distributed", tmp_path)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2))
    assert first == second
    assert len(first) == len(MODELS)
    for result in first:
        assert result["together"] == result["alone"]


def test_fsdp_trains_scores_and_saves_as_ddp_does(tmp_path):
    run("-m", "tests.training.sharded", tmp_path)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2))
    assert first == second
    assert first["fsdp"] == first["ddp"]
    sharded, whole = (syntaxre.load(tmp_path / name) for name in ("fsdp", "ddp"))
    batch = whole.collate(corpus(2))
    torch.testing.assert_close(sharded(batch).spans, whole(batch).spans, atol=1e-2, rtol=1e-2)


def test_in_a_notebook_cuda_is_left_alone_until_lightning_forks(
    tmp_path, backbone_folder, monkeypatch
):
    monkeypatch.setenv("SYNTAXRE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "ps1", ">>>", raising=False)
    users, fit = tmp_path / "users", Trainer.fit

    def use_cuda(*_):
        with users.open("a") as log:
            print(os.getpid(), file=log)
        return 9, 0

    def fit_unless_it_forks(trainer, *arguments, **options):
        if trainer.world_size > 1:
            raise InterruptedError(trainer.precision)
        use_cuda()
        fit(trainer, *arguments, **options)

    def device(options):
        return torch.device("cuda" if options.devices > 1 else "cpu")

    monkeypatch.setattr(torch.cuda, "get_device_capability", use_cuda)
    monkeypatch.setattr(Trainer, "fit", fit_unless_it_forks)
    monkeypatch.setattr(syntaxre.TrainerOptions, "device", property(device))
    options = {"backbone": backbone_folder, "accelerator": "cpu", "treebank": corpus(4)}
    with pytest.raises(InterruptedError, match="bf16-mixed"):
        syntaxre.train("ner", corpus(9), tmp_path / "m", devices=2, **options)
    assert len({*map(int, users.read_text().split())} - {os.getpid()}) == 2
    assert str(os.getpid()) not in users.read_text().split()


def test_devices_flag_with_a_teacher(tmp_path, backbone_folder, monkeypatch):
    monkeypatch.setitem(LOOPBACK, "SYNTAXRE_CACHE", str(tmp_path / "cache"))
    syntaxre.write(corpus(5), data := tmp_path / "data.jsonl")
    flags = f"--train {data} --test {data} --out {tmp_path / 'm'} --backbone {backbone_folder}"
    flags += f" --treebank {data}"
    out = run(
        *f"-m syntaxre train srl {flags} --epochs 2 --devices 2 --accelerator cpu --json".split()
    )
    assert json.loads(out)["test"].items() > syntaxre.load(tmp_path / "m").evaluate(data).items()
    assert len([*tmp_path.glob("cache/taught/*/model.safetensors")]) == 1


NOISY = """
import os, runpy, syntaxre

def noisy(*arguments, real=syntaxre.train, **options):
    os.write(1, b"a library's banner")
    print("a user's print")
    return real(*arguments, **options)

syntaxre.train = noisy
runpy.run_module("syntaxre", run_name="__main__")
"""


def test_what_training_prints_stays_out_of_the_json(tmp_path, backbone_folder, capfd):
    syntaxre.write(corpus(5), data := tmp_path / "data.jsonl")
    flags = f"--train {data} --test {data} --out {tmp_path / 'm'} --backbone {backbone_folder}"
    out = run("-c", NOISY, *f"train srl {flags} --epochs 2 --accelerator cpu --json".split())
    assert "test" in json.loads(out)
    assert "a library's banner" in (err := capfd.readouterr().err)
    assert "a user's print" in err


NODE = """
import os, sys, syntaxre
from syntaxre.parsing.cache import ParseCache

def write(self, entries, write=ParseCache.write):
    with open(sys.argv[1] + "/parsed", "a") as log:
        log.write("x" * len(entries))
    write(self, entries)

ParseCache.write = write
rows = [{"text": f"<e1>Mia</e1> has {i} <e2>firms</e2>.", "label": "ab"[i % 2]} for i in range(12)]
parser = syntaxre.SpacyParser(cache=sys.argv[1])
parser.nlp
os.environ["SYNTAXRE_CACHE"] = sys.argv[1]
syntaxre.train(
    "relation", rows, sys.argv[1] + "/m", backbone=sys.argv[2], epochs=1, nodes=2,
    accelerator="cpu", parser=parser,
    treebank="parser", treebank_parser="chain",
)
"""


def test_torchrun_with_two_nodes_parses_and_teaches_once(tmp_path, backbone_folder):
    (tmp_path / "node.py").write_text(NODE)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = f"-m torch.distributed.run --nnodes 2 --master-addr 127.0.0.1 --master-port {port}"
    job = [tmp_path / "node.py", tmp_path, backbone_folder]
    nodes = [
        subprocess.Popen(
            [sys.executable, *launch.split(), f"--node-rank={rank}", *job], env=LOOPBACK
        )
        for rank in range(2)
    ]
    try:
        assert [node.wait(400) for node in nodes] == [0, 0]
    finally:
        for node in nodes:
            node.terminate()
    assert len((tmp_path / "parsed").read_text()) == 12
    assert len([*tmp_path.glob("taught/*/model.safetensors")]) == 1
    assert syntaxre.load(tmp_path / "m").labels == ["a", "b", "no_relation"]


NOTEBOOK = """
import sys

sys.ps1 = ">>> "  # by this Lightning knows that it is interactive, and then it forks
import syntaxre
from tests.support import corpus

options = {"backbone": sys.argv[1], "parser": sys.argv[2], "accelerator": "cpu", "devices": 2}
data = {"val": corpus(6, 1), "test": corpus(5, 2), "model": "gcn", "epochs": 2}
syntaxre.train("relation", corpus(12), sys.argv[3], **options, **data)
"""


def test_two_devices_in_a_notebook_save_the_scores_and_the_parser(tmp_path, backbone_folder):
    task("parsing", "plain").save_pretrained(parser := tmp_path / "parser")
    run("-c", NOTEBOOK, backbone_folder, parser, tmp_path / "m")
    model = syntaxre.load(tmp_path / "m")
    assert model.reports.keys() == {"val", "test"}
    assert model.reports["test"] == model.evaluate(corpus(5, 2))
    assert model.predict("<e1>Mia</e1> runs <e2>Zorbo</e2>")[0].heads
