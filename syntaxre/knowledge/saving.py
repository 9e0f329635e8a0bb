"""A knowledge graph for networkx, RDF stores and Neo4j."""

from __future__ import annotations

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from syntaxre.errors import InputError
from syntaxre.escaping import printable
from syntaxre.files import claiming_output, replacing_file, replacing_files
from syntaxre.formats.extras import require
from syntaxre.knowledge.parts import Edge, Edges, Node, Nodes
from syntaxre.text.annotations import NEGATED, Json
from syntaxre.text.concepts import Claim

if TYPE_CHECKING:
    import networkx

NEO4J_FILES = ("nodes.csv", "relationships.csv")
_LIBRARIES = {".graphml": "networkx", ".ttl": "rdflib", ".html": None, "": None}
_FIGURES = ("count", "confidence", "status", "hedged", "negated")
_BASE = "urn:syntaxre:"
_SURROGATE = re.compile("[\ud800-\udfff]")


def check_target(path: str | os.PathLike[str]) -> str:
    """The suffix that names the format; empty for Neo4j's folder."""
    suffix = "" if Path(path).is_dir() else Path(path).suffix.lower()
    if suffix not in _LIBRARIES:
        remedy = "end it in .graphml, .ttl or .html, or in no suffix for Neo4j's folder"
        raise InputError(
            f"is not a file name that a graph can be saved under; {remedy}", os.fspath(path)
        )
    if library := _LIBRARIES[suffix]:
        require(library, "kg")
    return suffix


def is_saved_graph(name: str) -> bool:
    """By its name, or for Neo4j by the pair of its files."""
    path = Path(name.removesuffix(".gz"))
    folder = path.parent if path.name in NEO4J_FILES else path
    is_file = path.suffix.lower() in filter(None, _LIBRARIES) and not path.is_dir()
    return is_file or all((folder / file).is_file() for file in NEO4J_FILES)


def save(nodes: Nodes, edges: Edges, path: str | os.PathLike[str]) -> None:
    suffix, target = check_target(path), Path(path)
    with claiming_output(target), (replacing_file if suffix else replacing_files)(target) as draft:
        if suffix == ".html":
            from syntaxre.knowledge.page import page  # an export is served without jinja2

            draft.write_text(page(nodes, edges), encoding="utf-8")
        else:
            {".graphml": _graphml, ".ttl": _turtle, "": _neo4j}[suffix](nodes, edges, draft)


def as_networkx(nodes: Nodes, edges: Edges, *, flat: bool = False) -> networkx.MultiDiGraph:
    """``flat`` gives only what GraphML holds: numbers, and text without control characters."""
    require("networkx", "kg")
    import networkx

    graph, form = networkx.MultiDiGraph(), _flat if flat else lambda value: value
    for id, node in nodes.items():
        attributes = {"label": node.name, **_node(node)}  # Gephi shows a node's label
        graph.add_node(form(id), **{k: form(v) for k, v in attributes.items()})
    for (head, tail, label), edge in _relabelled(edges):
        attributes = {k: form(v) for k, v in {"label": label, **_edge(edge)}.items()}
        graph.add_edge(form(head), form(tail), form(label), **attributes)
    return graph


def _relabelled(edges: Edges) -> Iterator[tuple[Claim, Edge]]:
    """What no document asserts gets a label of its own, lest a query take it for a fact."""
    for (head, tail, label), edge in edges.items():
        yield (head, tail, label if edge.count else f"{edge.status}:{label}"), edge


def _node(node: Node) -> dict[str, Json]:
    return {"name": node.name, "names": [k for k, _ in node.names.most_common()], "type": node.type}


def _edge(edge: Edge) -> dict[str, Json]:
    evidence = [shown._asdict() for shown in (*edge.evidence, *edge.against)]
    return {name: getattr(edge, name) for name in _FIGURES} | {"evidence": evidence}


def _flat(value: Json) -> Json:
    if isinstance(value, list):
        text = json.dumps(value, ensure_ascii=False)
        return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)
    return value if isinstance(value, int | float) else printable(value or "")


def _graphml(nodes: Nodes, edges: Edges, path: Path) -> None:
    import networkx

    flat, graph = as_networkx(nodes, edges, flat=True), networkx.MultiDiGraph()
    graph.add_nodes_from(flat.nodes(data=True))
    # An edge's key becomes its id, of which Gephi and the format want no two alike.
    graph.add_edges_from((h, t, n, own) for n, (h, t, own) in enumerate(flat.edges(data=True)))
    networkx.write_graphml(graph, path)


def _turtle(nodes: Nodes, edges: Edges, path: Path) -> None:
    """A fact is an ``rdf:Statement`` with its figures and evidence, and if asserted a triple."""
    from rdflib import RDF, RDFS, SKOS, BNode, Graph, Literal, URIRef

    def iri(kind: str, name: str) -> URIRef:
        return URIRef(f"{_BASE}{kind}:{quote(name, safe='', errors='backslashreplace')}")

    def add(subject: URIRef | BNode, predicate: URIRef | str, value: Json) -> None:
        if isinstance(value, str) and not isinstance(value, URIRef | BNode):
            value = _SURROGATE.sub(lambda own: printable(own[0]), value)
        own = predicate if isinstance(predicate, URIRef) else iri("term", predicate)
        graph.add((subject, own, value if isinstance(value, URIRef | BNode) else Literal(value)))

    graph = Graph()
    for kind in ("concept", "type", "relation", "term"):
        graph.bind(kind, f"{_BASE}{kind}:")
    for id, node in nodes.items():
        add(thing := iri("concept", id), "id", id)
        add(thing, RDFS.label, node.name)
        for name in node.names.keys() - {node.name}:
            add(thing, SKOS.altLabel, name)
        if node.type:
            add(thing, RDF.type, iri("type", node.type))
    for (head, tail, label), edge in edges.items():
        triple, fact = (iri("concept", head), iri("relation", label), iri("concept", tail)), BNode()
        if edge.count:
            add(*triple)
        add(fact, RDF.type, RDF.Statement)
        parts = RDF.subject, RDF.predicate, RDF.object
        for part, value in zip(parts, triple, strict=True):
            add(fact, part, value)
        for name in _FIGURES:
            add(fact, name, getattr(edge, name))
        for own in (*edge.evidence, *edge.against):
            add(fact, "against" if own.status == NEGATED else "evidence", sentence := BNode())
            for name in ("document", "sentence", "text", "start", "score", "status", "cue"):
                if getattr(own, name) is not None:
                    add(sentence, name, getattr(own, name))
            for side, bounds in (("head", own.head), ("tail", own.tail)):
                for end, offset in zip(("Start", "End"), bounds or (), strict=False):
                    add(sentence, side + end, offset)
    graph.serialize(path, "turtle")


def _neo4j(nodes: Nodes, edges: Edges, folder: Path) -> None:
    def write(name: str, header: str, rows: Iterable[Iterable[Json]]) -> None:
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            file.write(header + "\n")
            writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
            writer.writerows(map(_flat, row) for row in rows)

    # The importer parts a node's labels at semicolons.
    rows = (
        (id, *_node(own).values(), (own.type or "Concept").replace(";", ","))
        for id, own in nodes.items()
    )
    write(NEO4J_FILES[0], "id:ID,name,names,type,:LABEL", rows)
    facts = ((*claim, *_edge(edge).values()) for claim, edge in _relabelled(edges))
    figures = "count:int,confidence:float,status,hedged:int,negated:int"
    write(NEO4J_FILES[1], f":START_ID,:END_ID,:TYPE,{figures},evidence", facts)
