"""SyntaxGNN of width 768 against a masked transformer, and over length; forward and backward."""

import random

import torch
from common import arguments, semeval, show, side_by_side
from torch import nn

from syntaxre import Graph, SyntaxGNN

args = arguments(__doc__, batches=3, rounds=1)
documents = semeval(args)
ours = SyntaxGNN(768).to(args.device)
layer = nn.TransformerEncoderLayer(768, 12, 3072, 0.1, "gelu", batch_first=True, norm_first=True)
layer.dropout = nn.Identity()  # ours has none inside the feed-forward layer
stock = nn.TransformerEncoder(layer, 4, nn.LayerNorm(768)).to(args.device)


def states(graph: Graph) -> torch.Tensor:
    return torch.randn(*graph.mask.shape, 768, device=args.device, requires_grad=True)


def sparse(graph: Graph) -> None:
    ours.zero_grad()
    ours(states(graph), graph).sum().backward()


def masked(graph: Graph) -> None:
    stock.zero_grad()
    allowed = graph.to_dense().bool() | torch.eye(graph.mask.shape[1], device=args.device).bool()
    stock(states(graph), ~allowed.repeat_interleave(12, 0)).sum().backward()


def forest(length: int) -> Graph:
    """Real trees in one row of ``length`` words; the last is cut."""
    heads: list[int] = []
    for document in documents:
        start = len(heads)
        heads += [-1 if h is None or start + h >= length else start + h for h in document.heads]
        if len(heads) >= length:
            break
    return Graph.from_heads(torch.tensor([heads[:length]], device=args.device))


samples = [random.Random(seed).sample(documents, 32) for seed in range(args.batches)]
graphs = [Graph.from_documents(sample, ()).to(args.device) for sample in samples]
works = {"SyntaxGNN": sparse, "nn.TransformerEncoder": masked}
show("Unsorted batches of 32", side_by_side(args, works, graphs, args.rounds))

rows = {length: forest(length) for length in (256, 1024, 4096)}
works = {f"{n} words": lambda _, graph=graph: sparse(graph) for n, graph in rows.items()}
show("One row", side_by_side(args, works, [None], args.rounds))
