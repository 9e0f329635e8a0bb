"""The page as an analyst uses it, in Chromium and under its own content policy."""

import re

import pytest

from syntaxre import Document, Fact, KnowledgeGraph, Relation, Span
from tests.knowledge.tab import Tab

NASTY = '</script><img src=x onerror="document.title=1">\x1b\u202e\ud800 &amp; #{{7}}'
ZORBO = "#id=ORG%3Azorbo&type=ORG"


def said(head, verb, tail, label, score, types=("PER", "ORG")):
    text = f"{head} {verb} {tail}."
    spans = [Span(0, len(head), types[0]), Span(len(text) - 1 - len(tail), len(text) - 1, types[1])]
    return Document.from_text(text, spans, [Relation(0, 1, label, score)])


def report(number):
    text = "Kai joined the Coast Guard. " * 3
    ids = {"Kai": "person:7", "Coast Guard": "G1"}
    spans = [Span(*m.span(), None, None, [ids[m[0]]]) for m in re.finditer("|".join(ids), text)]
    facts = [Fact("person:7", "G1", "joined", 1 - number / 100)]
    return Document.from_text(text, spans, facts=facts, id=f"report {number}")


DOCUMENTS = [
    *(said(f"Mia {n}", "works for", "Zorbo", "works_for", 0.9) for n in range(20)),
    *(said("Zorbo", "is in", f"Town {n}", "based_in", 0.4, ("ORG", "LOC")) for n in range(10)),
    *(said(f"Omar {n}", "never worked for", "Zorbo", "works_for", 0.95) for n in range(3)),
    *(said(f"Lev {n}", "may work for", "Zorbo", "works_for", 0.7) for n in range(2)),
    said("Mia 0", "no longer works for", "Zorbo", "works_for", 0.8),
    said("Ada Larsson", "joined", "Tessel Marine Works", "joined", 0.8),
    said("Ada Larsson", "led", "Tessel Marine Works", "joined", 0.8),
    said("Tessel Marine Works", "(TMW) is", "TMW", "alias", 0.8, ("ORG", "ORG")),
    said(NASTY, "met", "Hexa", NASTY, 0.5),
    *map(report, range(9)),
]


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    tab = Tab(tmp_path_factory.mktemp("profile"))
    yield tab
    tab.close()


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    KnowledgeGraph(DOCUMENTS).save(file := tmp_path_factory.mktemp("page") / "graph.html")
    return file


def choose(tab, name, value):
    event = "e.dispatchEvent(new Event('input', {bubbles: true}))"
    tab.each(f"[name={name}]", f"(e.value = {value!r}, {event})")


def test_it_opens_on_what_it_holds(tab, page):
    tab.open(page)
    assert tab.each("h2") == ["42 things, 39 facts, from 49 documents"]
    rows = {*tab.each("tr", "e.innerText")}
    assert {"PER\t27", "LOC\t10", "works_for\t25", "based_in\t10", "negated\t3"} <= rows
    assert "confidence is the best score" in tab.each("main")[0]
    assert tab("performance.getEntriesByType('resource').length") == 0


def test_filters_hold_for_the_list_the_picture_and_the_counts(tab, page):
    def shown():
        return tab.each("[role=status]")[0], len(tab.each("details")), len(tab.each("svg a"))

    tab.open(page, ZORBO)
    assert shown() == ("35 facts", 35, 16)
    assert {0.4, 0.9} <= {*tab.each("meter", "e.value")}
    choose(tab, "relation", "based_in")
    assert shown() == ("10 of 35 facts", 10, 10)
    choose(tab, "relation", "")
    tab.type("[name=confidence]", "0.5")
    assert shown() == ("25 of 35 facts", 25, 16)
    choose(tab, "status", "negated")
    assert shown() == ("3 of 35 facts", 3, 3)
    choose(tab, "status", "disputed")
    assert tab.each("blockquote.negated div") == ["Mia 0 no longer works for Zorbo."]


def test_a_link_outlasts_a_rebuild(tab, page, tmp_path):
    tab.open(page)
    links = dict(tab.each("#results a", "[e.textContent, e.hash]"))
    KnowledgeGraph(DOCUMENTS[:25:-1]).save(rebuilt := tmp_path / "graph.html")
    for fragment, title in [
        (links["Town 8"], "Town 8"),
        (links["Mia 3"], "PER:mia 3 is not in this graph"),
        ("#3", "This is not in this graph"),
    ]:
        tab.open(rebuilt, fragment)
        assert tab.each("h2") == [title]


def test_the_picture_says_what_it_leaves_out_and_has_labels_directions_and_types(tab, page):
    tab.open(page, ZORBO)
    assert tab.each("svg + p") == ["The picture has 16 of 35 facts."]
    for relation, texts, points_out in [
        ("works_for", ["works_for", "Mia 0", "PER"], False),
        ("based_in", ["based_in", "Town 0", "LOC"], True),
    ]:
        choose(tab, "relation", relation)
        assert tab.each("svg text")[:3] == texts
        assert tab.each("polygon", "e.points[0].x > e.points[1].x")[0] == points_out


def test_evidence_has_each_document_before_any_repeats(tab, page):
    tab.open(page, "#id=G1&type=")
    places = [text.strip() for text in tab.each("blockquote .aside")]
    assert places == [f"Document report {n}, sentence 1" for n in range(5)]
    assert tab.each("details p") == ["Said in 4 more documents."]
    assert tab.each("mark")[:2] == ["Kai", "Coast Guard"]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("son", "Ada Larsson PER, 1 fact"),
        ("guard coast", "Coast Guard 1 fact"),
        ("tmw", "Tessel Marine Works as “TMW”, ORG, 2 facts"),
        ("person:7", "Kai id person:7, 1 fact"),
    ],
)
def test_search_finds_names_and_says_which(tab, page, query, found):
    tab.open(page)
    tab.type("#search", query)
    assert tab.each("#results li") == [found]


def test_enter_in_the_search_puts_the_focus_on_the_facts(tab, page):
    tab.open(page)
    tab.type("#search", "zorbo")
    tab.enter()
    assert (tab.each("h2"), tab.each("summary", "e === document.activeElement")[0]) == (
        ["Zorbo"],
        True,
    )


def test_on_a_phone_a_neighbour_opens_at_its_top_and_back_finds_the_place(tab, page):
    tab.open(page, ZORBO, 375, 667)
    assert min(tab.each("svg text", "e.getBoundingClientRect().height")) >= 13
    assert tab("[innerWidth, document.documentElement.scrollWidth]") == [375, 375]
    choose(tab, "relation", "based_in")
    tab.each("svg", "e.scrollIntoView()")
    left = tab("scrollY")
    tab.navigating(lambda: tab.tap("svg a text"))
    assert tab.each("h2") == ["Town 7"]
    assert 0 <= tab.each("h2", "e.getBoundingClientRect().top")[0] < 40
    tab.navigating(lambda: tab("history.back()"))
    assert (tab("scrollY"), tab.each("[role=status]")) == (left, ["10 of 35 facts"])


def test_users_text_stays_text(tab, page):
    tab.open(page)
    tab.type("#search", "onerror")
    tab.enter()
    assert tab.each("h2")[0].startswith("</script><img")
    assert tab("[document.images.length, document.title]") == [0, "Knowledge graph"]
