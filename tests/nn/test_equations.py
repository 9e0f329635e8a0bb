"""Each layer against its equations, written out node by node."""

import pytest
import torch
from torch.nn import functional

from syntaxre import AGCN, GAT, GCN, Graph, SyntaxGNN
from syntaxre.nn import cpu_kernels
from tests.support import DEPRELS, random_documents

DIM = 8


def neighbours(document, i):
    """``(j, type)`` of each word that ``i`` reads."""
    found = [(i, 0)]
    for j, head in enumerate(document.heads):
        if head == i:
            found.append((j, 5 + 2 * DEPRELS.index(document.deprels[j])))
    if document.heads[i] is not None:
        found.append((document.heads[i], 6 + 2 * DEPRELS.index(document.deprels[i])))
    return found


def scrambled(model):
    """An identity or a zero among the weights would hide faults."""
    for parameter in model.parameters():
        parameter.data += torch.randn_like(parameter) / 4
    return model


def softmax(scores):
    return torch.stack(scores).softmax(0)


def gcn(model, h, document):
    for linear in model.layers:
        h = [sum(linear(h[j]) for j, _ in neighbours(document, i)).relu() for i in range(len(h))]
    return h


def agcn(model, h, document, attention=True, types=True, scale=DIM**0.5, **options):
    for layer in model.layers:
        new = []
        for i in range(len(h)):
            scores, messages = [], []
            for j, kind in neighbours(document, i):
                e = model.edge_types.weight[kind] if types else h[i][:0]
                learned = options.get("learned_query") or options.get("plus")
                query = layer.query.weight @ h[i] if learned else h[i]
                scores.append(torch.cat([query, e]) @ torch.cat([h[j], e]) / scale)  # Eq. 3-5
                typed = h[j] + layer.type_projection.weight @ e if types else h[j]  # Eq. 7
                messages.append(layer.linear.weight @ typed + layer.linear.bias)
            p = softmax(scores) if attention else [1] * len(scores)
            out = sum(a * m for a, m in zip(p, messages, strict=True)).relu()  # Eq. 6
            new.append(out + h[i] if options.get("residual") or options.get("plus") else out)
        h = new
    return h


def gat(model, h, document, num_heads):
    for layer in model.layers:
        new = []
        for i in range(len(h)):
            heads = []
            for k, w in enumerate(layer.linear.weight.chunk(num_heads)):
                a = layer.scorer[:, k].flatten()
                near = [w @ h[j] for j, _ in neighbours(document, i)]
                scores = [functional.leaky_relu(a @ torch.cat([w @ h[i], z]), 0.2) for z in near]
                heads.append(softmax(scores) @ torch.stack(near))
            new.append(functional.elu(torch.cat(heads)))
        h = new
    return h


def syntax_gnn(model, h, document, num_heads, deprels=None):
    for layer in model.layers:
        qkv = [layer.query_key_value(layer.attention_norm(x)).view(3, num_heads, -1) for x in h]
        new = []
        for i in range(len(h)):
            heads = []
            for k in range(num_heads):
                scores, values = [], []
                for j, kind in neighbours(document, i):
                    e_k, e_v = model.edge_types.weight[kind].chunk(2) if deprels else (0, 0)
                    scores.append(qkv[i][0, k] @ (qkv[j][1, k] + e_k) / (DIM / num_heads) ** 0.5)
                    values.append(qkv[j][2, k] + e_v)
                heads.append(softmax(scores) @ torch.stack(values))
            x = h[i] + layer.output(torch.cat(heads))
            norm, up, _, down = layer.feedforward
            new.append(x + down(functional.gelu(up(norm(x)))))
        h = new
    return [model.norm(x) for x in h]


AGCN_OPTIONS = [
    {},
    {"scale": 1},
    {"attention": False},
    {"types": False},
    {"attention": False, "types": False},
    {"residual": True},
    {"learned_query": True},
    {"plus": True},
]
CASES = [
    (GCN, gcn, {}),
    (GAT, gat, {"num_heads": 2}),
    (SyntaxGNN, syntax_gnn, {"num_heads": 2}),
    (SyntaxGNN, syntax_gnn, {"num_heads": 2, "deprels": DEPRELS}),
    *(
        (AGCN, agcn, {"deprels": DEPRELS, "type_dim": 3, "plus": False} | options)
        for options in AGCN_OPTIONS
    ),
]


@pytest.mark.parametrize("kernels", [True, False], ids=["cpu-kernels", "any-device"])
@pytest.mark.parametrize(("cls", "oracle", "options"), CASES)
def test_values_and_gradients(cls, oracle, options, kernels, monkeypatch):
    if not kernels:
        monkeypatch.setattr(cpu_kernels, "can_run", lambda *_: False)
    torch.manual_seed(0)
    documents = random_documents([7, 1, 4])
    model = scrambled(cls(DIM, **options)).double().eval()
    x = torch.randn(3, 7, DIM, dtype=torch.double, requires_grad=True)

    actual = model(x, Graph.from_documents(documents, DEPRELS))
    expected = torch.zeros_like(x)
    for b, document in enumerate(documents):
        n = len(document.words)
        expected[b, :n] = torch.stack(oracle(model, list(x[b, :n]), document, **options))

    torch.testing.assert_close(actual, expected)
    inputs, direction = [x, *model.parameters()], torch.randn_like(x)
    torch.testing.assert_close(
        torch.autograd.grad(actual, inputs, direction),
        torch.autograd.grad(expected, inputs, direction),
    )


def test_agcn_without_attention_and_types_is_gcn():
    plain, ablated = GCN(DIM), AGCN(DIM, attention=False, types=False, plus=False)
    for linear, layer in zip(plain.layers, ablated.layers, strict=True):
        layer.linear.load_state_dict(linear.state_dict())
    x, graph = torch.randn(2, 6, DIM), Graph.from_documents(random_documents([6, 3]), ())
    torch.testing.assert_close(ablated(x, graph), plain(x, graph))


def test_syntax_gnn_is_a_masked_transformer():
    model = SyntaxGNN(DIM, num_heads=2, num_layers=1).eval()
    stock = torch.nn.TransformerEncoderLayer(
        DIM, 2, 4 * DIM, 0.0, "gelu", batch_first=True, norm_first=True
    )
    ours = model.layers[0]
    stock.self_attn.in_proj_weight, stock.self_attn.in_proj_bias = ours.query_key_value.parameters()
    stock.self_attn.out_proj, stock.linear1, stock.linear2 = ours.output, *ours.feedforward[1::2]
    x, graph = torch.randn(1, 9, DIM), Graph.from_documents(random_documents([9]), ())
    torch.testing.assert_close(model(x, graph), model.norm(stock(x, graph.to_dense()[0] == 0)))


def test_attention_weights_are_equation_3():
    [document] = random_documents([6])
    model, x = scrambled(AGCN(DIM, DEPRELS, scale=1, plus=False)), torch.randn(1, 6, DIM) / 3
    weights = model.attention_weights(x, Graph.from_documents([document], DEPRELS))
    assert weights.shape == (2, 1, 6, 6)
    for i in range(6):
        near, kinds = zip(*neighbours(document, i), strict=True)
        e = model.edge_types.weight[list(kinds)]
        expected = torch.zeros(6)
        expected[list(near)] = (x[0, list(near)] @ x[0, i] + (e * e).sum(1)).softmax(0)
        torch.testing.assert_close(weights[0, 0, i], expected)
