"""Graphs beyond trees: PyTorch Geometric's, and Enhanced UD."""

import pytest
import torch
from scipy.sparse.csgraph import dijkstra
from torch_geometric.data import Batch, Data

import syntaxre
from syntaxre import AGCN, GCN, Graph, InputError, InputWarning, NERDataModule
from tests import support
from tests.support import DEPRELS, corpus, random_documents

RING = torch.tensor([[0, 1, 2, 2], [1, 2, 0, 1]])
ENHANCED = """\
1	Mia	_	_	_	_	2	nsubj	2:nsubj|4:nsubj	_
2	came	_	_	_	_	0	root	0:root	_
3	and	_	_	_	_	4	cc	3.1:cc	_
3.1	then	_	_	_	_	_	_	2:conj	_
4	left	_	_	_	_	2	conj	2:conj:and	_
"""


def listed(edge_index, *columns):
    return sorted(zip(*edge_index.tolist(), *(own.tolist() for own in columns), strict=True))


def test_a_batch_comes_back_as_it_went_and_gcn_is_its_loops():
    torch.manual_seed(0)
    parts = [
        Data(torch.randn(n, 4), RING, edge_type=torch.randint(6, [4]), edge_weight=torch.rand(4))
        for n in (3, 5)
    ]
    data = Batch.from_data_list(parts)
    given = data.edge_index, data.edge_type, data.edge_weight
    graph = Graph.from_edge_index(*given, batch=data.batch)
    assert listed(*graph.to_edge_index(), graph.edge_weight) == listed(*given)
    assert torch.equal(graph.batch, data.batch)

    layer, h = GCN(4), data.x
    for linear in layer.layers:
        sums = [linear(own) for own in h]
        for source, target, _, weight in listed(*given):
            sums[target] = sums[target] + weight * linear(h[source])
        h = torch.stack(sums).relu()
    torch.testing.assert_close(layer(data.x, graph), h)
    torch.testing.assert_close(graph.pack(layer(graph.unpack(data.x), graph)), h)


def test_trees_come_back_with_their_unlabelled_arcs():
    graph = Graph.from_documents(random_documents([6, 1, 4]), DEPRELS[:2])
    edge_index, edge_type = graph.to_edge_index()
    data = Data(edge_index=edge_index, edge_type=edge_type, num_nodes=11)
    assert data.validate()
    assert data.is_undirected()
    back = Graph.from_edge_index(data.edge_index, data.edge_type, batch=graph.batch)
    assert torch.equal(back.to_dense(back.types), graph.to_dense(graph.types))
    assert {*edge_type.tolist()} == {-4, -3, 0, 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_nodes": 2}, "count the 2 nodes"),
        ({"edge_type": torch.tensor([0, 1])}, "one an edge"),
        ({"batch": torch.tensor([0, 0, 1])}, "joins two graphs"),
        ({"batch": torch.tensor([1, 0, 0])}, "rising order"),
        ({"edge_weight": -torch.ones(4)}, "0 or more"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Graph.from_edge_index(RING, **options)


def test_labels_never_vanish_in_silence():
    with pytest.raises(InputError, match="ids that hold in every batch"):
        Graph.from_documents(corpus(2))
    with pytest.warns(InputWarning, match="not among the deprels"):
        Graph.from_documents(corpus(20), ["obj"])
    encoder = syntaxre.WordEncoder(
        support.backbone(), AGCN(16, ["obj"]), tokenizer=support.tokenizer()
    )
    with pytest.raises(InputError, match=r"% of the training arcs.*'det'.*data\.deprels"):
        support.trainer().fit(syntaxre.NERTask(encoder, ["ORG", "PER"]), NERDataModule(corpus(9)))


def test_enhanced_ud_is_read_kept_and_can_be_the_graph(tmp_path, backbone_folder):
    (trees := tmp_path / "a.conllu").write_text(ENHANCED)
    [document] = syntaxre.read(trees)
    assert document.enhanced == (
        ((1, "nsubj"), (3, "nsubj")),
        ((None, "root"),),
        ((3, "cc"),),
        ((1, "conj:and"),),
    )
    syntaxre.write([document], tmp_path / "a.jsonl")
    assert syntaxre.read(tmp_path / "a.jsonl") == [document]
    graph = Graph.from_documents([document], ["nsubj", "cc", "conj:and"], enhanced=True)
    assert listed(*graph.to_edge_index())[:2] == [(0, 1, 0), (0, 3, 0)]

    tagged = syntaxre.Document(document.words, entities=[syntaxre.Span(0, 1, "PER")])
    options = {"backbone": backbone_folder, "model": "agcn+", "val": 0, "epochs": 9}
    syntaxre.train("ner", [tagged], tmp_path / "m", trees=trees, enhanced=True, **options)
    model = syntaxre.load(tmp_path / "m")
    assert "conj:and" in model.encoder.deprels
    assert len(model.predict([document])[0].soft_heads[0]) == 2
    with pytest.raises(InputError, match="has no enhanced dependencies"):
        model.predict(corpus(1))


@pytest.mark.parametrize("limit", [None, 0, 2])
def test_distances_are_scipys(limit):
    torch.manual_seed(0)
    adjacency, lengths = torch.rand(3, 12, 12) < 0.12, torch.tensor([12, 7, 1])
    graph = Graph.from_dense(adjacency, mask=torch.arange(12) < lengths[:, None])
    expected = torch.full((3, 12, 12), torch.inf)
    for row, n in enumerate(lengths):
        steps = dijkstra(adjacency[row, :n, :n].numpy(), limit=12 if limit is None else limit)
        expected[row, :n, :n] = torch.from_numpy(steps)
    assert torch.equal(graph.distances(limit), expected)
