"""A knowledge graph for networkx, RDF stores and Neo4j."""

from __future__ import annotations

import csv
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from syntaxre.errors import InputError
from syntaxre.escaping import printable
from syntaxre.files import claiming_output, replacing_file, replacing_files
from syntaxre.formats.extras import require
from syntaxre.knowledge.parts import Edge, Edges, Node, Nodes
from syntaxre.text.annotations import Json

if TYPE_CHECKING:
    import networkx

NEO4J_FILES = ("nodes.csv", "relationships.csv")
_LIBRARIES = {".graphml": "networkx", ".ttl": "rdflib", ".html": None, "": None}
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
        graph.add_node(form(id), **{k: form(v) for k, v in _node(node).items()})
    for (head, tail, label), edge in edges.items():
        attributes = {k: form(v) for k, v in {"label": label, **_edge(edge)}.items()}
        graph.add_edge(form(head), form(tail), form(label), **attributes)
    return graph


def _node(node: Node) -> dict[str, Json]:
    return {"name": node.name, "names": [k for k, _ in node.names.most_common()], "type": node.type}


def _edge(edge: Edge) -> dict[str, Json]:
    evidence = [own._asdict() for own in edge.evidence]
    return {"count": edge.count, "confidence": edge.confidence, "evidence": evidence}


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
    """Each fact is a plain triple, and an ``rdf:Statement`` that has its figures and evidence."""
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
        add(*triple)
        add(fact, RDF.type, RDF.Statement)
        parts = RDF.subject, RDF.predicate, RDF.object, "count", "confidence"
        for part, value in zip(parts, (*triple, edge.count, edge.confidence), strict=True):
            add(fact, part, value)
        for own in edge.evidence:
            add(fact, "evidence", sentence := BNode())
            for name in ("document", "sentence", "text", "start", "score"):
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
    facts = ((*claim, *_edge(edge).values()) for claim, edge in edges.items())
    write(NEO4J_FILES[1], ":START_ID,:END_ID,:TYPE,count:int,confidence:float,evidence", facts)
