"""The example's baselines, against their equations written out word by word."""

import networkx
import pytest
import torch

from examples import baselines
from syntaxre import Graph
from tests.support import DIM, backbone, random_documents, sentence, tokenizer

DOCUMENTS = random_documents([9, 5])
GRAPH = Graph.from_documents(DOCUMENTS, ())


def distances(document):
    tree = networkx.Graph((i, head) for i, head in enumerate(document.heads) if head is not None)
    return dict(networkx.shortest_path_length(tree))


@torch.no_grad()
def test_c_gcn():
    layer, x = baselines.ContextualizedGCN(DIM, 1), torch.randn(2, 9, DIM)
    h, apart = layer.lstm(x[1, :5])[0], distances(DOCUMENTS[1])
    means = [h[[j for j in range(5) if apart[i][j] <= 1]].mean(0) for i in range(5)]
    torch.testing.assert_close(layer(x, GRAPH)[1, :5], layer.layers[0](torch.stack(means)).relu())


@torch.no_grad()
def test_gate():
    layer, x = baselines.GATE(DIM, (2, torch.inf)), torch.randn(2, 9, DIM)
    found, apart = layer.attention(x, GRAPH)[1].view(9, 2, -1), distances(DOCUMENTS[1])
    q, k, v = layer.query_key_value(x[1]).view(9, 3, 2, -1).unbind(1)
    for head, reach in enumerate([2, 9]):
        for i in range(5):
            seen = [j for j in range(5) if apart[i][j] <= reach]
            p = (k[seen, head] @ q[i, head] / (DIM / 2) ** 0.5).softmax(0)
            p = p / torch.tensor([max(apart[i][j], 1) for j in seen])
            torch.testing.assert_close(found[i, head], p / p.sum() @ v[seen, head])


@torch.no_grad()
@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_local_attention(family):
    stock = backbone(family, num_hidden_layers=1, num_attention_heads=1).eval()
    encoder = baselines.local_attention(stock, (), 1, tokenizer()).eval()
    document = sentence("Ode", padding=2, heads=[1, 2, 3, 4, 5, None])
    batch, apart = encoder.collate([document, sentence(padding=9)]), distances(document)
    ids = batch["word_ids"][0, batch["attention_mask"][0] == 1].tolist()

    def sees(i, j):
        return min(i, j) < 0 or any(apart[k][j] <= 1 for k in (i - 1, i, i + 1) if k in apart)

    x = stock.embeddings(inputs_embeds=encoder.embed(batch))[0, : len(ids)]
    layer, share = stock.encoder.layer[0], encoder.gates[0](x).sigmoid()
    scores = layer.attention.self.query(x) @ layer.attention.self.key(x).T / DIM**0.5
    local = scores.where(torch.tensor([[sees(i, j) for j in ids] for i in ids]), -torch.inf)
    weights = share * local.softmax(1) + (1 - share) * scores.softmax(1)
    x = layer.attention.output(weights @ layer.attention.self.value(x), x)
    expected = layer.output(layer.intermediate(x), x)
    torch.testing.assert_close(encoder(batch).pieces[0, : len(ids)], expected)
