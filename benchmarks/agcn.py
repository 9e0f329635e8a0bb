"""Two A-GCN layers of width 768, forward and backward, on batches of 32 SemEval trees."""

import random
from collections.abc import Callable
from types import SimpleNamespace

import rivals
import torch
from common import arguments, semeval, show, side_by_side
from torch import Tensor

from syntaxre import AGCN, Graph
from syntaxre.text.labels import label_set

args = arguments(__doc__, batches=5, rounds=9)
documents = semeval(args)
model = AGCN(768, label_set(documents, "deprels"), plus=False).to(args.device)
bare = torch.nn.Sequential(*(layer.linear for layer in model.layers))


def draw(seed: int) -> SimpleNamespace:
    trees = random.Random(seed).sample(documents, 32)
    graph = Graph.from_documents(trees, model.deprels).to(args.device)
    x = torch.randn(*graph.mask.shape, 768, device=args.device) / 2
    matrices = graph.to_dense(), graph.to_dense(graph.types)
    return SimpleNamespace(graph=graph, x=x, rows=graph.pack(x), matrices=matrices)


def step(forward: Callable[[Tensor, SimpleNamespace], Tensor], given: str) -> Callable:
    def work(batch: SimpleNamespace) -> None:
        model.zero_grad()
        x = getattr(batch, given)
        forward(x.detach().requires_grad_(), batch).backward(x)

    return work


batches = [draw(seed) for seed in range(args.batches)]
with torch.no_grad():
    first = batches[0]
    ours = first.graph.pack(model(first.x, first.graph))
    for theirs in (
        rivals.geometric(model, first.rows, first.graph),
        first.graph.pack(rivals.dense(model, first.x, *first.matrices)),
    ):
        torch.testing.assert_close(theirs, ours, atol=1e-3, rtol=1e-3)

works = {
    "bare linear layers": step(lambda x, b: bare(x), "rows"),
    "AGCN": step(lambda x, b: model(x, b.graph), "x"),
    "PyTorch Geometric": step(lambda x, b: rivals.geometric(model, x, b.graph), "rows"),
}
show("Sparse", side_by_side(args, works, batches, args.rounds))
works = {
    "AGCN": works["AGCN"],
    "dense": step(lambda x, b: rivals.dense(model, x, *b.matrices), "x"),
}
show("Dense, on the first batch", side_by_side(args, works, batches[:1]))
