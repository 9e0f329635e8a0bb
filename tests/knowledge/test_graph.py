import csv
import json
import pickle
import re

import networkx
import pytest
import rdflib

import syntaxre
from syntaxre import Document, Fact, InputError, KnowledgeGraph, Relation, Span
from syntaxre.cli.main import main

NASTY = '=1+1</script><img src=x onerror="document.title=1">;\x1b"\n\u202e\ud800 &amp; {{7}}'


def said(drug, effect, score=None, label="causes", id=None):
    text = f"It is known. {drug} caused {effect}."
    spans = [
        Span(13, 13 + len(drug), "Drug"),
        Span(len(text) - 1 - len(effect), len(text) - 1, "Ill"),
    ]
    return Document.from_text(text, spans, [Relation(0, 1, label, score)], id=id)


DOCUMENTS = [
    said("Lidocaine", "seizures", 0.6, id="a"),
    said("lidocaine", "a seizure", 0.9, id="b"),
    said("lidocaine", "seizures", 0.99, "no_relation"),
    said("Cocaine", "seizures", 0.2),
]


def test_mentions_merge_and_a_fact_has_its_count_confidence_and_evidence():
    graph = KnowledgeGraph(DOCUMENTS)
    assert [*graph.nodes] == ["Drug:lidocaine", "Ill:seizure", "Drug:cocaine"]
    node = graph.nodes["Ill:seizure"]
    assert (node.name, node.type, node.names) == (
        "seizures",
        "Ill",
        {"seizures": 2, "a seizure": 1},
    )
    edge = graph.edges["Drug:lidocaine", "Ill:seizure", "causes"]
    assert (edge.count, edge.confidence, len(graph.edges)) == (2, 0.9, 2)
    assert edge.evidence[0][:7] == (
        "b",
        1,
        "lidocaine caused a seizure.",
        13,
        (13, 22),
        (30, 39),
        0.9,
    )
    assert len(KnowledgeGraph(DOCUMENTS, min_score=0.5).nodes) == 2
    assert len(KnowledgeGraph(DOCUMENTS, aliases={"cocaine": "D", "lidocaine": "D"}).edges) == 1


def test_directions():
    [edge] = KnowledgeGraph([said("b", "a", label="Cause(e2,e1)")]).edges
    assert edge == ("Ill:a", "Drug:b", "Cause")
    there = said("b", "a")
    graph = KnowledgeGraph(
        [there, there.replace(id="back", relations=[Relation(1, 0, "causes")])],
        symmetric=["causes"],
    )
    [edge] = graph.edges.values()
    assert (edge.count, {own.head for own in edge.evidence}) == (2, {(13, 14)})


def test_facts_keep_their_ids_unless_those_are_just_names():
    spans = [Span(0, 3, "Variant", None, ["rs1"]), Span(14, 18, "Ill", None, ["D1"])]
    facts = [Fact("rs1", "D1", "causes"), Fact("rs1", "D9", "causes")]
    graph = KnowledgeGraph([Document.from_text("rs1 is there. Fits came.", spans, facts=facts)])
    assert {id: node.name for id, node in graph.nodes.items()} == {
        "rs1": "rs1",
        "D1": "Fits",
        "D9": "D9",
    }
    shown = [(own.text, own.head, own.tail) for own in graph.edges["rs1", "D1", "causes"].evidence]
    assert shown == [("rs1 is there.", (0, 3), None), ("Fits came.", None, (14, 18))]
    rows = [
        {"text": f"X gave {name}", "triples": [["X", "gave", name]]}
        for name in ("Fits", "fits", "fit")
    ]
    edges = KnowledgeGraph(syntaxre.read(rows)).edges
    assert {tail: edge.count for (_, tail, _), edge in edges.items()} == {"Fits": 1, "fits": 2}


def test_an_id_that_is_sometimes_a_name_stays_one_node():
    def bound(name):
        spans = [Span(0, 1, "Gene", None, ["TP53"]), Span(2, 3, "Gene", None, ["MDM2"])]
        return Document([name, "binds", "MDM2"], entities=spans, facts=[Fact("TP53", "MDM2", "b")])

    for names in (["TP53", "p53"], ["p53", "TP53"]):
        edges = KnowledgeGraph(map(bound, names)).edges
        assert {claim: edge.count for claim, edge in edges.items()} == {("TP53", "MDM2", "b"): 2}


def test_aliases_merge_the_ids_that_a_fact_model_made_and_a_relation_beside_a_fact_counts():
    found = [syntaxre.Grouping().as_facts(document) for document in DOCUMENTS]
    found[0] = found[0].replace(relations=[*found[0].relations, Relation(0, 1, "treats")])
    edges = KnowledgeGraph(found, aliases={"cocaine": "D", "lidocaine": "D"}).edges
    assert {claim: edge.count for claim, edge in edges.items()} == {
        ("D", "Ill:seizure", "causes"): 3,
        ("D", "Ill:seizure", "treats"): 1,
    }


def test_of_a_document_it_keeps_only_a_digest():
    few, many = (
        KnowledgeGraph(said("a", "b", i / 1000, id=f"{i:03}") for i in range(n)) for n in (10, 250)
    )
    assert len(pickle.dumps(many)) - len(pickle.dumps(few)) < 240 * 3 * 8  # at most twice over
    assert [own.document for own in next(iter(many.edges.values())).evidence][:2] == ["249", "248"]


@pytest.fixture
def saved(tmp_path, capsys):
    syntaxre.write([*DOCUMENTS, said(NASTY, "fits", label=NASTY, id=NASTY)], tmp_path / "in.jsonl")
    outs = [f"--out={tmp_path / name}" for name in ("g.graphml", "g.ttl", "g.html", "neo4j")]
    with pytest.raises(SystemExit) as stop:
        main(["kg", str(tmp_path / "in.jsonl"), *outs])
    assert (stop.value.code, "5 things and 3 facts" in capsys.readouterr().err) == (0, True)
    return tmp_path


def test_the_files_load_with_users_text_as_text(saved):
    graph = networkx.read_graphml(saved / "g.graphml", force_multigraph=True)
    [edge] = graph["Drug:lidocaine"]["Ill:seizure"].values()
    assert graph.nodes["Drug:lidocaine"]["label"] == "Lidocaine"
    assert (len(graph), edge["label"], edge["count"], edge["confidence"]) == (5, "causes", 2, 0.9)
    assert NASTY in [
        own["document"] for *_, e in graph.edges(data=True) for own in json.loads(e["evidence"])
    ]

    query = """SELECT ?name ?text {
        ?fact rdf:subject/rdfs:label ?name ; rdf:object/rdfs:label "seizures" ; term:count 1 ;
        term:evidence/term:text ?text }"""
    triples = rdflib.Graph().parse(saved / "g.ttl")
    assert [[*map(str, row)] for row in triples.query(query)] == [
        ["Cocaine", "Cocaine caused seizures."]
    ]
    assert len([*triples.subjects(rdflib.RDF.type, rdflib.RDF.Statement)]) == 3

    lines = [
        (saved / "neo4j" / name).read_text("utf-8").splitlines()
        for name in ("nodes.csv", "relationships.csv")
    ]
    nodes, facts = ([*csv.DictReader(own)] for own in lines)
    assert [*map(len, lines)] == [1 + 5, 1 + 3]
    assert {row[end] for row in facts for end in (":START_ID", ":END_ID")} == {
        row["id:ID"] for row in nodes
    }
    assert sum(row["name"].startswith("=1+1") for row in nodes) == 1  # as the importer needs it


def stated(*sentences, label="works_for"):
    marked = (re.sub(r"\[(.*)\](.*)\[(.*)\]", r"<e1>\1</e1>\2<e2>\3</e2>", s) for s in sentences)
    return [Document.from_marked(text, label) for text in marked]


def test_a_denial_is_no_support_and_stays_as_evidence_against(tmp_path):
    denial, hedge = stated("[Mia] did not work for [Zorbo].", "[Mia] may work for [Zorbo].")
    claim, plain = ("mia", "zorbo", "works_for"), stated("[Mia] works for [Zorbo].")[0]
    plain = plain.replace(relations=[Relation(0, 1, "works_for", 0.6)])
    graph = KnowledgeGraph([denial, hedge])
    assert (graph.edges, graph.denied[claim].count) == ({}, 0)
    for name in ("g.ttl", "g.graphml", "neo4j"):
        graph.save(tmp_path / name)
    triples = rdflib.Graph().parse(tmp_path / "g.ttl")
    assert not triples.query("ASK { ?who relation:works_for ?whom }")
    assert triples.query('ASK { ?fact term:status "negated" ; term:against/term:cue "not" }')
    [(*_, label)] = networkx.read_graphml(tmp_path / "g.graphml").edges(data="label")
    [row] = csv.DictReader((tmp_path / "neo4j/relationships.csv").read_text().splitlines())
    assert (label, row[":TYPE"], row["negated:int"]) == (*["negated:works_for"] * 2, "1")

    graph.add(plain)
    edge = graph.edges[claim]
    assert (edge.status, edge.count, edge.hedged, edge.negated) == ("disputed", 1, 1, 1)
    assert (edge.confidence, graph.denied) == (0.6, {})
    assert [shown.cue for shown in (*edge.evidence, *edge.against)] == [None, "may", "not"]
    assert KnowledgeGraph([hedge]).edges[claim].status == "hedged"
    assert KnowledgeGraph([denial], status=False).edges[claim].count == 1


def test_a_document_counts_once_and_a_text_under_another_id_again():
    once, twice = KnowledgeGraph(DOCUMENTS), KnowledgeGraph(DOCUMENTS * 2)
    assert (twice.nodes, twice.edges) == (once.nodes, once.edges)
    same = [said("a", "b", id="x"), said("a", "b", id="y"), said("a", "b", label="treats", id="x")]
    assert [edge.count for edge in KnowledgeGraph(same).edges.values()] == [2, 1]


def named(text, *names, type="ORG"):
    spans = [Span(at := text.index(name), at + len(name), type) for name in names]
    return Document.from_text(text, spans, [Relation(0, len(spans) - 1, "with")])


@pytest.mark.parametrize("order", [1, -1])
def test_the_corpus_joins_what_it_defines_in_one_way_in_any_order(order):
    def heads(*documents):
        return {head: e.count for (head, *_), e in KnowledgeGraph(documents[::order]).edges.items()}

    bare = named("They say NSA met Hexa.", "NSA", "Hexa")
    space = named("Norrby Space Agency (NSA) met Hexa.", "Norrby Space Agency", "NSA", "Hexa")
    ski = named("Norrby Ski Academy (NSA) met Hexa.", "Norrby Ski Academy", "NSA", "Hexa")
    assert heads(bare, space) == {"ORG:norrby space agency": 2}
    assert len(heads(bare, space, ski)) == 3
    opening, lower = (
        named("Mills met Hexa.", "Mills", "Hexa"),
        named("A mill met Hexa.", "mill", "Hexa"),
    )
    assert heads(opening, lower) == {"ORG:mill": 2}
    assert len(heads(opening, lower, named("So Mills met Hexa.", "Mills", "Hexa"))) == 2
    assert len(heads(opening, named("Mill met Hexa.", "Mill", "Hexa"))) == 2


def test_semevals_other_is_no_relation():
    documents = [said("a", "b", label="Other"), said("c", "d", label="Cause(e1,e2)")]
    assert [*KnowledgeGraph(documents).nodes] == ["Drug:c", "Ill:d"]
    assert syntaxre.FactDataModule(documents, val=0).labels == ["Cause"]


def test_a_name_without_a_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"end it in \.graphml"):
        KnowledgeGraph(DOCUMENTS).save(tmp_path / "graph.json")
