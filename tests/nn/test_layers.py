import subprocess
import sys

import pytest
import torch

from syntaxre import AGCN, GAT, GCN, Graph, InputError, SyntaxGNN
from syntaxre.nn import cpu_kernels
from tests.support import DEPRELS, random_documents

LAYERS = {
    "gcn": lambda: GCN(8),
    "gat": lambda: GAT(8),
    "agcn": lambda: AGCN(8, DEPRELS, plus=False),
    "agcn+": lambda: AGCN(8, DEPRELS),
    "agcn-unweighted": lambda: AGCN(8, DEPRELS, attention=False, plus=False),
    "syntax-gnn": lambda: SyntaxGNN(8, DEPRELS, num_heads=2),
}
GRAPH = Graph.from_documents(random_documents([6, 3]), DEPRELS)


@pytest.fixture(params=LAYERS)
def layer(request):
    torch.manual_seed(0)
    return LAYERS[request.param]().eval()


def test_padding_is_ignored_and_comes_out_as_zero(layer):
    x = torch.randn(2, 6, 8)
    out = layer(x.masked_fill(~GRAPH.mask[..., None], torch.nan), GRAPH)
    torch.testing.assert_close(out, layer(x, GRAPH))
    assert not out[1, 3:].any()


def test_weights_of_one_are_the_hard_graph(layer):
    x = torch.randn(2, 6, 8)
    assert torch.equal(
        layer(x, GRAPH._replace(weights=torch.ones(len(GRAPH.types)))), layer(x, GRAPH)
    )


@pytest.mark.parametrize("size", [1, 100])
def test_a_weight_of_zero_is_no_edge(layer, size):
    x = size * torch.randn(2, 6, 8)
    kept = (GRAPH.types == 0) | (torch.arange(len(GRAPH.types)) % 3 > 0)
    weights = kept.float()
    without = Graph(GRAPH.mask, GRAPH.rows, *(part[kept] for part in GRAPH[2:5]))
    out = layer(x, GRAPH._replace(weights=weights))
    torch.testing.assert_close(out, layer(x, without))


def test_gradients_reach_the_weights(layer):
    x = torch.randn(2, 6, 8, dtype=torch.double)
    weights = (0.1 + torch.rand(len(GRAPH.types), dtype=torch.double)).requires_grad_()
    layer.double()
    assert torch.autograd.gradcheck(
        lambda w: layer(x, GRAPH._replace(weights=w)), weights, fast_mode=True
    )
    [gradient] = torch.autograd.grad(layer(x, GRAPH._replace(weights=weights)), weights, x)
    assert gradient.any()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("autocast", [True, False])
def test_half_precision_stays_finite(layer, device, dtype, autocast):
    x = torch.randn(2, 6, 8, device=device)
    x[..., 0] = 300  # the square of such an outlier overflows float16
    layer.to(device)
    if not autocast:
        layer, x = layer.to(dtype), x.to(dtype)
    with torch.autocast(device, dtype, enabled=autocast):
        out = layer(x, GRAPH.to(device))
    out.float().mean().backward()
    assert out.isfinite().all()
    assert all(parameter.grad.isfinite().all() for parameter in layer.parameters())


def test_no_step_reads_a_value_back(layer):
    """Meta tensors hold no values, so anything that would wait for a device raises."""
    x = torch.empty(2, 6, 8, device="meta", requires_grad=True)
    layer.to("meta")(x, GRAPH.to("meta")).sum().backward()
    assert x.grad.shape == x.shape


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_general_kernels_agree_with_the_cpus(layer, device, monkeypatch):
    x = torch.randn(2, 6, 8)
    expected = layer(x, GRAPH)
    monkeypatch.setattr(cpu_kernels, "can_run", lambda *_: False)
    out = layer.to(device)(x.to(device), GRAPH.to(device))
    torch.testing.assert_close(out.cpu(), expected, atol=1e-4, rtol=1e-4)


def test_compiles_into_one_graph(layer):
    torch.compiler.reset()
    x = torch.randn(2, 6, 8)
    compiled = torch.compile(layer, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(compiled(x, GRAPH), layer(x, GRAPH))


WIDE = {
    "gcn": lambda: GCN(384),
    "gat": lambda: GAT(384),
    "agcn": lambda: AGCN(384, DEPRELS, plus=False),
    "agcn-deep": lambda: AGCN(384, DEPRELS, num_layers=3, plus=False),
    "agcn+": lambda: AGCN(384, DEPRELS),
    "agcn-unweighted": lambda: AGCN(384, DEPRELS, attention=False, plus=False),
}


@pytest.mark.parametrize("name", WIDE)
def test_the_start_keeps_the_spread_of_the_states(name):
    """The spread that is due to the states, and not to biases or the edges' types."""
    torch.manual_seed(0)
    layer, graph = WIDE[name](), Graph.from_documents(random_documents([20] * 4), DEPRELS)
    x, y = 0.4 * torch.randn(2, 4, 20, 384)  # as MiniLM's
    kept = (layer(x, graph) - layer(y, graph)).std() / (x - y).std()
    assert 1 / 3 < kept < 3


@pytest.mark.parametrize("build", [*WIDE.values(), lambda: SyntaxGNN(384, DEPRELS, num_layers=1)])
def test_reset_parameters_draws_the_constructors_start(build):
    torch.manual_seed(0)
    built, reset = build(), build()
    for parameter in reset.parameters():
        parameter.data.fill_(7)
    reset.reset_parameters()
    for ours, theirs in zip(reset.parameters(), built.parameters(), strict=True):
        torch.testing.assert_close(ours.std(), theirs.std(), rtol=0.15, atol=0)
        assert abs(ours.mean() - theirs.mean()) <= theirs.std() / 2


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: AGCN(8, attention=False, learned_query=True), "change the attention"),
        (lambda: GAT(8, num_heads=3), "must divide"),
        (lambda: GCN(8, num_layers=0), "1 or more"),
        (lambda: GCN(4)(torch.zeros(2, 6, 8), GRAPH), "4 wide"),
        (lambda: GCN(8)(torch.zeros(2, 9, 8), GRAPH), "one state a node"),
        (lambda: GCN(8)(torch.zeros(2, 6, 8), torch.eye(6)), "from_dense"),
        (lambda: AGCN(8, 1)(torch.zeros(2, 6, 8), GRAPH), "built for 1 deprels"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


def test_importing_a_layer_loads_no_framework():
    code = "import sys; from syntaxre import AGCN, Graph; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "torch" in loaded
    assert not {"transformers", "spacy", "pytorch_lightning"} & set(loaded)


def test_a_new_agcn_reads_its_tree():
    torch.manual_seed(0)
    layer, x = AGCN(768, DEPRELS), torch.randn(1, 9, 768)
    one, other = (Graph.from_documents(random_documents([9], seed), DEPRELS) for seed in (0, 1))
    assert (layer(x, one) - layer(x, other)).std() > 0.1
    assert layer.attention_weights(x, one).diagonal(dim1=2, dim2=3).mean() < 0.6
