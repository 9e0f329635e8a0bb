"""Inputs that once gave a wrong graph, or wrong facts, under default settings."""

import csv
import json
from pathlib import Path

import networkx
import pytest

import syntaxre
from syntaxre.cli.main import main
from tests import support

FAULTS = Path(__file__).with_name("faults")
MODELS = Path(__file__).parents[1] / "faults" / "models"


@pytest.fixture
def kg(tmp_path, capsys, monkeypatch):
    def run(*arguments, out="g.graphml", status=0):
        with pytest.raises(SystemExit) as stop:
            main(["kg", *map(str, arguments), "--out", out])
        run.said = capsys.readouterr().err
        assert stop.value.code == status, run.said
        if not status and out.endswith(".graphml"):
            return networkx.read_graphml(out, force_multigraph=True)
        return None

    monkeypatch.chdir(tmp_path)
    return run


def triples(graph):
    names = graph.nodes(data="name")
    return {(names[head], label, names[tail]) for head, tail, label in graph.edges(data="label")}


@pytest.mark.parametrize(
    ("name", "nodes", "facts"),
    [
        ("same-name", 4, 2),
        ("final-s", 4, 2),
        ("places", 12, 6),
        ("case-matters", 4, 2),
        ("bracket-name", 4, 2),
        ("pronouns", 4, 2),
        ("broken-names", 2, 1),
        ("short-names", 4, 3),
    ],
)
def test_things_are_apart_or_one(kg, name, nodes, facts):
    graph = kg(FAULTS / f"{name}.jsonl")
    assert (len(graph), len(graph.edges)) == (nodes, facts)


def test_a_bracketed_word_of_another_type_is_no_abbreviation(kg):
    assert [*kg(FAULTS / "not-an-abbreviation.jsonl")["PER:kai"]] == ["LOC:UK"]


def test_a_texts_definition_beats_the_aliases(kg):
    graph = kg(FAULTS / "defined-here.jsonl", "--aliases", FAULTS / "defined-here.aliases.csv")
    assert [*graph.edges()] == [("Chemical:magnesium sulfate", "D:seizure")]


def test_neo4j_gets_a_leading_minus_as_it_is(kg):
    kg(FAULTS / "leading-minus.csv", out="neo4j")
    rows = csv.DictReader(Path("neo4j/nodes.csv").read_text().splitlines())
    assert {row["name"] for row in rows} == {"-OH", "iron"}


def test_only_bioreds_own_facts_lose_their_direction(kg):
    file = MODELS / "conversion.jsonl"
    assert triples(kg(file)) == {("Testosterone", "Conversion", "estradiol")}
    assert syntaxre.FactDataModule(file, val=0).symmetric == []
    lines = [
        "{0}|t|b a",
        "{0}\t0\t1\tb\tChem\tB",
        "{0}\t2\t3\ta\tChem\tA",
        "{0}\tBind\t{1}\tNovel\n",
    ]
    records = ["\n".join(lines).format(*row) for row in [(1, "B\tA"), (2, "A\tB")]]
    Path("biored.pubtator").write_text("\n".join(records))
    with pytest.warns(syntaxre.InputWarning, match="novelty"):
        syntaxre.write(syntaxre.read("biored.pubtator"), "biored.jsonl")
    assert [*kg("biored.jsonl").edges(data="count")] == [("A", "B", 2)]
    assert syntaxre.FactDataModule("biored.jsonl", val=0).symmetric == ["Bind"]


def test_a_relation_named_other_is_one(kg):
    file = MODELS / "other.jsonl"
    assert len(kg(file).edges) == 40
    assert "Other counts as a relation" in kg.said
    assert sum(len(d.facts) for d in syntaxre.FactDataModule(file, val=0).documents["train"]) == 40
    assert {label for _, label, _ in triples(kg(file, "--negative", "Other"))} == {"works"}


def test_one_id_does_not_stop_a_fact_model():
    model = support.task("facts", "plain", type_pairs="all", threshold=1e-6)
    [found] = model.predict(MODELS / "one-concept.jsonl")
    concepts = {"Una", "ORG:zorbo", "PER:lev", "ORG:brill"}
    assert {fact.head for fact in found.facts} | {fact.tail for fact in found.facts} == concepts


@pytest.mark.parametrize("name", ["places.jsonl", "case-matters.jsonl", "leading-minus.csv"])
def test_a_file_that_is_given_twice_counts_once(kg, name):
    Path(f"copy-{name}").write_bytes((FAULTS / name).read_bytes())
    edges = kg(FAULTS / name, FAULTS / name, f"copy-{name}").edges(data=True)
    assert {(edge["count"], len(json.loads(edge["evidence"]))) for *_, edge in edges} == {(1, 1)}


@pytest.mark.parametrize("old", ["old.ttl", "old.graphml", "old.html", "old", "old/nodes.csv"])
def test_a_saved_graph_is_refused_as_input(kg, old):
    kg(FAULTS / "places.jsonl", out=old.partition("/")[0])
    kg(old, FAULTS / "final-s.jsonl", status=2)
    assert f"{old}: is a saved graph, which cannot be extended; give the files" in kg.said


def test_a_file_that_adds_nothing_is_named(kg):
    Path("notes.txt").write_text("Nothing is marked here.\n")
    kg("notes.txt", FAULTS / "places.jsonl")
    assert "files without facts or relations: 1. The first: notes.txt" in kg.said


@pytest.mark.parametrize("out", ["uv", "uv.html"])
def test_the_users_files_beside_and_in_the_output_stay(kg, out):
    theirs = [Path(name) for name in (f"{out}.lock", "uv/.lock", "uv/.writing/draft")]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    kg(FAULTS / "places.jsonl", out=out)
    assert [path.read_text() for path in theirs] == ["mine"] * 3
    assert not [*Path().rglob(".syntaxre*")]
