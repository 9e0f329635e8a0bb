import pickle

import pytest
import torch

from syntaxre import AGCN, Document, Graph, InputError, SyntaxGNN, lift_graph
from tests.support import sentence

DOCUMENTS = [
    Document(["Mia", "runs", "Zorbo"], [1, None, 1], ["nsubj", "root", "obj"]),
    Document(["Go", "on"], [None, 0], ["root", "unseen"]),
]
TYPES = [[[0, 6, 0], [5, 0, 7], [0, 8, 0]], [[0, 1, 0], [2, 0, 0], [0, 0, 0]]]
MASK = torch.tensor([[1, 1, 1], [1, 1, 0]])


def test_an_arc_gives_two_types_and_a_node_a_self_loop():
    graph = Graph.from_documents(DOCUMENTS, ["nsubj", "obj"])
    assert graph.to_dense(graph.types).tolist() == TYPES
    assert graph.to_dense()[1].tolist() == [[1, 1, 0], [1, 1, 0], [0, 0, 0]]


def test_heads_give_the_same_graph_whatever_the_padding_holds():
    heads, deprels = torch.tensor([[1, -1, 1], [-1, 0, 99]]), torch.tensor([[0, 9, 1], [9, -1, 9]])
    graph = Graph.from_heads(heads, deprels, MASK)
    assert graph.to_dense(graph.types).tolist() == TYPES


def test_a_dense_matrix_gives_types_and_weights():
    adjacency = torch.tensor([[[0, 0.5, 0], [0.25, 0, 1], [0, 1, 0]]])
    graph = Graph.from_dense(adjacency, torch.tensor([[[0, 1, 0], [0, 0, 2], [0, 3, 0]]]))
    assert graph.to_dense(graph.types).tolist() == TYPES[:1]
    assert torch.equal(graph.to_dense(), adjacency + torch.eye(3))


@pytest.mark.parametrize(
    ("heads", "problem"),
    [
        ([1, 2, 0], "cycle"),
        ([0, 0, 1], "its own head"),
        ([2, 0, 2], "its own head"),
        ([3, -1, 1], "out of range"),
        ([-100, -1, 1], "out of range"),
    ],
)
def test_bad_heads_name_the_sentence_and_the_convention(heads, problem):
    with pytest.raises(InputError, match=f"sentence 1: .*{problem}.*count from 0, with -1"):
        Graph.from_heads(torch.tensor([[1, -1, 1], heads]))


def test_a_deep_chain_is_no_cycle():
    assert len(Graph.from_heads(torch.arange(-1, 63)[None]).types) == 64 + 2 * 63


def test_a_head_in_the_padding_is_refused():
    with pytest.raises(InputError, match="padding"):
        Graph.from_heads(torch.tensor([[1, -1, 1], [2, -1, 0]]), mask=MASK)


def test_a_document_without_a_tree_is_named():
    with pytest.raises(InputError, match=r"'x'.*no tree"):
        Graph.from_documents([Document(["Hi"], id="x")])


def test_a_graph_is_rebuilt_from_a_generator_and_keeps_its_deprels_when_moved():
    graph = Graph.from_documents([sentence()], ["nsubj", "obj"])
    assert all(a is b for a, b in zip(Graph(part for part in graph), graph, strict=True))
    assert graph.to("cpu").deprels == pickle.loads(pickle.dumps(graph)).deprels == ("nsubj", "obj")


@pytest.mark.parametrize("cls", [AGCN, SyntaxGNN])
def test_a_layer_refuses_a_graph_of_another_label_list(cls):
    layer, x = cls(8, ["nsubj", "obj"]), torch.randn(1, 4, 8)
    for fitting in ([], ["nsubj"], ["nsubj", "obj"]):
        assert layer(x, Graph.from_documents([sentence()], fitting)).shape == x.shape
    graph = Graph.from_documents([sentence()], ["obj", "nsubj"])
    for other in (graph, lift_graph(graph, torch.arange(4)[None], torch.ones(1, 4))):
        with pytest.raises(InputError, match="'obj' for 'nsubj'"):
            layer(x, other)
