"""Words and sentences of text as people write it."""

import sys
from pathlib import Path

import pytest

from syntaxre import Document, InputWarning, SpacyParser, Span, read
from syntaxre.formats import from_dict, to_dict
from syntaxre.parsing.raw_text import as_raw

FAULTS = Path(__file__).parents[1] / "faults/text"
LONG = "Peter Dunn, who has been a spokesman for Acme Corp. since the spring,"


@pytest.fixture(scope="module")
def blank():
    return SpacyParser("blank:en")


def sentences(document):
    document = Document.from_text(document) if isinstance(document, str) else document
    return [document.span_text(sentence) for sentence in document.sentences]


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("inline-list.txt", [7]),
        ("stray-quote.txt", [4]),
        ("angle-brackets.txt", [5]),
        ("other-languages.txt", [2, 2]),
    ],
)
def test_the_sentences_of_each_line(name, counts):
    assert [len(document.sentences) for document in read(FAULTS / name)] == counts


@pytest.mark.parametrize(
    "expected",
    [
        ['It is 5" long.', "Mia runs it.", 'The other is 7" long.'],
        ["It fell :( again.", "Mia runs it.", "Ode left it (twice)."],
        ["There were two.", "1) Prices rose.", "2) Wages fell.", "Mia left.", "Ode stayed."],
        ["It causes (1) Pain and (2) Fever in the young.", "Mia left."],
        ['"Why?" he asked.', "\u201cGo home.", "Stay there.\u201d", "(She left.)", "He stayed."],
        ["It fell (see the Fig. Two. Or not) in town.", "Ms. Carpenter left."],
        ["The dose fell.", "p53 rose."],
        ["Gov. José Álvarez met Sen. João Gonçalves in São Paulo.", "Ode left."],
        ["Em Lisboa, só S. Pedro pode pregar uma partida.", "A Sra. Varga não pode."],
    ],
)
def test_marks_neither_hide_an_end_nor_make_one(expected):
    assert sentences(" ".join(expected)) == expected


def test_each_paragraph_has_its_own_language():
    text = (FAULTS / "other-languages.txt").read_text(encoding="utf-8").replace("\n", "\n\n")
    assert len(sentences(text)) == 4


def test_without_the_identifier_the_rules_are_english_and_a_warning_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "py3langid", None)
    with pytest.warns(InputWarning, match="install py3langid"):
        assert sentences("Ela mora em Tolvik. Ele não.") == ["Ela mora em Tolvik.", "Ele não."]


@pytest.mark.parametrize(
    "expected",
    [
        ["## Helen Marsh", "peter runs"],
        ["Helen Marsh", f"{LONG}\nhas left."],
        ["The staff:", "- Helen Marsh", "- Peter Dunn", "\u2022 Tom Reed", "2) Alice Crane"],
        ["The board was told on Monday, in a short letter, that Helen\nMarsh had left."],
        [f"It was\nsaid by\n{LONG.lower()} then."],
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_headings_and_items_end_a_sentence_and_wrapping_does_not(blank, expected, end):
    expected = [sentence.replace("\n", end) for sentence in expected]
    text = end.join(expected)
    assert sentences(text) == sentences(blank(text)[0]) == expected


def test_a_passage_starts_a_sentence_wherever_the_document_goes(blank):
    document = Document.from_text("Helen Marsh Peter Dunn left.", passage_starts=[12])
    for version in (document, from_dict(to_dict(document)), blank(document)[0]):
        assert sentences(version) == ["Helen Marsh", "Peter Dunn left."]


@pytest.mark.parametrize("mark", ["\u00ad", "\u200b", "\u2060", "\ufeff", "\u00ad\n"])
def test_invisible_marks_cut_no_word(blank, mark):
    soft, clean = read(FAULTS / "soft-hyphen.txt")
    text = "\u200b" + soft.text.replace("\u00ad", mark).replace(" in ", " \u200b in ")
    document = Document.from_text(text)
    for step in (lambda d: d, lambda d: as_raw(d, ()), lambda d: blank(d)[0]):
        found = step(document)
        assert found.words == step(clean).words
        assert found.span_text(Span(7, 8)) == f"Phila{mark}del{mark}phia"
        assert len(found.sentences) == 1
        assert from_dict(to_dict(found)) == found
