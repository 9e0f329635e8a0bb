import pickle
import subprocess
import sys

import pytest
import torch

from syntaxre import Batch, Graph
from tests import support
from tests.support import DEPRELS, corpus, random_documents

NAMES = [*support.TASKS, "parsing"]


def test_processors_and_the_predictor_run_where_torch_cannot_be_imported(tmp_path):
    tasks = [support.task(name, "plain" if name == "parsing" else "agcn") for name in NAMES]
    (tmp_path / "in").write_bytes(pickle.dumps(([task.processor for task in tasks], corpus(3))))
    assert (tmp_path / "in").stat().st_size < 30_000
    code = """
import contextlib, pickle, sys
sys.modules.update(torch=None, transformers=None, pytorch_lightning=None)
from syntaxre import Predictor

processors, documents = pickle.load(open("in", "rb"))
batches = [p.collate(p.examples(documents, "evaluate")) for p in processors]

class Constant:
    processor, predicting = processors[0], contextlib.nullcontext
    outputs = staticmethod(lambda batch: (None, batch))
    decode = staticmethod(lambda logits, batch: [{"owns": 1.0}] * len(batch["gold"]))
    device, parser, field = "cpu", None, "relations"

pickle.dump((batches, [*Predictor(Constant()).stream(documents)]), open("out", "wb"))
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    batches, found = pickle.loads((tmp_path / "out").read_bytes())
    assert [(d.id, d.relations[0].label) for d in found] == [(i, "owns") for i in "012"]
    for task, arrays in zip(tasks, batches, strict=True):
        tensors = task.collate(corpus(3))
        added = {"sheet", "piece_counts"} if "graph" in arrays else {"sheet"}
        assert {*arrays, *added} == {*tensors, "documents"} <= Batch.__annotations__.keys()
        assert arrays["input_ids"].tolist() == tensors["input_ids"].tolist()


@pytest.mark.parametrize("sizes", [[1], [5, 2, 9]])
def test_edges_in_numpy_equal_those_in_torch(sizes):
    documents = random_documents(sizes)

    def padded(rows):
        return torch.tensor([row + [-1] * (max(sizes) - len(row)) for row in rows])

    heads = padded([[-1 if head is None else head for head in d.heads] for d in documents])
    labels = padded([[*map(DEPRELS.index, d.deprels)] for d in documents])
    expected = Graph.from_heads(heads, labels, labels >= 0)
    torch.testing.assert_close([*Graph.from_documents(documents, DEPRELS)][:5], [*expected][:5])
