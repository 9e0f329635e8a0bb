"""Lightning's spawning strategies train in another process, and hand back only the weights."""

import json

import pytest
import torch

from tests import support
from tests.training.test_distributed import LOOPBACK


def trained(name, folder, **options):
    torch.manual_seed(0)
    task = support.task(name, "plain")
    corpus = support.stories if name == "facts" else support.corpus
    data = task.data_module(corpus(12), corpus(6, seed=1), batch_size=4)
    support.trainer(max_epochs=1, **options).fit(task, data)
    task.save_pretrained(folder)
    return task, json.loads((folder / "syntaxre.json").read_text())


@pytest.mark.parametrize("name", ["relation", "extraction", "facts", "srl"])
def test_the_callers_task_has_all_that_the_worker_settled(name, tmp_path, monkeypatch):
    for variable in ("MASTER_ADDR", "GLOO_SOCKET_IFNAME"):
        monkeypatch.setenv(variable, LOOPBACK[variable])
    _, expected = trained(name, tmp_path / "here")
    task, found = trained(name, tmp_path / "forked", strategy="ddp_fork", devices=1)
    for part in ("arguments", "processor", "preparation"):
        assert found[part] == expected[part]
    assert found["provenance"]["data"] == expected["provenance"]["data"]
    assert found["calibration"].keys() == expected["calibration"].keys()
    assert found["scores"]["val"].keys() == expected["scores"]["val"].keys()
    assert all(hasattr(weights, "shape") for weights in task.state_dict().values())
