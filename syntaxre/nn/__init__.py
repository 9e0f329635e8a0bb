"""The graph, the layers over it and the CRF, in torch alone."""

from syntaxre.nn.agcn import AGCN, AttentiveTypedGCN
from syntaxre.nn.crf import CRF
from syntaxre.nn.edges import edge_dot, edge_softmax, edge_sum
from syntaxre.nn.gat import GAT
from syntaxre.nn.gcn import GCN
from syntaxre.nn.graph import Graph
from syntaxre.nn.layer import EdgeTypes, GraphLayer
from syntaxre.nn.syntax_gnn import SyntaxGNN

__all__ = [
    "AGCN",
    "CRF",
    "GAT",
    "GCN",
    "AttentiveTypedGCN",
    "EdgeTypes",
    "Graph",
    "GraphLayer",
    "SyntaxGNN",
    "edge_dot",
    "edge_softmax",
    "edge_sum",
]
