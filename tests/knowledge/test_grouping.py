import re

import pytest

from syntaxre import Document, Grouping, InputError, Span
from syntaxre.formats.aliases import read_aliases
from syntaxre.knowledge.abbreviations import definitions
from syntaxre.knowledge.names import normalised


def concepts(marked, aliases=None):
    """Of the mentions in braces."""
    found = enumerate(re.finditer(r"\{.*?\}", marked))
    spans = [Span(m.start() - 2 * i, m.end() - 2 * i - 2, "X") for i, m in found]
    grouped = Grouping(aliases)(Document.from_text(re.sub("[{}]", "", marked), spans))
    return [span.concepts[0] for span in grouped.entities]


@pytest.mark.parametrize(
    "names",
    [
        ("seizure", "Seizures", "the seizures", "SEIZURE", "SEIZURES"),
        ("overdose", "overdoses"),
        ("abuse", "abuses"),
        ("haemorrhages", "hemorrhage"),
        ("tumours", "tumor"),
        ("neuropathies", "neuropathy"),
        ("thromboses", "thrombosis"),
        ("headaches", "headache"),
        ("rashes", "rash"),
        ("viruses", "virus"),
        ("diseases", "disease"),
        ("IL-6", "IL6", "il 6"),
        ("NSAIDs", "NSAID"),
        ("Parkinson's disease", "parkinson disease"),
        ("Ménière", "Meniere"),
        ("U.S.", "US", "U. S."),
    ],
)
def test_spellings_of_one_name_are_alike(names):
    assert len({*map(normalised, names)}) == 1


@pytest.mark.parametrize(
    ("first", "second", "type"),
    [
        ("AIDS", "aid", None),
        ("eNOS", "ENO", None),
        ("C++", "C", None),
        ("vitamin A", "vitamin", None),
        ("A 1", "1", None),
        ("Williams", "William", "PER"),
        ("Michael", "Michel", "Peop"),
        ("3.5", "35", None),
        ("कल", "काल", None),
    ],
)
def test_other_names_stay_apart(first, second, type):
    assert normalised(first, type) != normalised(second, type)


@pytest.mark.parametrize(
    ("text", "long"),
    [
        ("It led to acute renal failure (ARF).", "acute renal failure"),
        ("We gave 5-fluorouracil (5-FU; 20 mg).", "5-fluorouracil"),
        ("It was a failure. Then (ARF) came.", None),
        ("Many patients (n = 12) came.", None),
        ("(AB)", None),
    ],
)
def test_definitions(text, long):
    assert [text[start:end] for _, start, end in definitions(text)] == [long] * bool(long)


def test_an_abbreviation_stands_for_its_long_form_and_the_aliases_know_both():
    text = "{ARF} is {acute renal failure} ({ARF}), and no {Fits} or {seizures}."
    assert concepts(text) == [*["X:acute renal failure"] * 3, "X:fit", "X:seizure"]
    aliases = {"Acute renal failures": "D1", "fit": "D2", "seizure": "D2"}
    assert concepts(text, aliases) == ["D1"] * 3 + ["D2"] * 2
    assert concepts(text, {"ARF": "D1"})[:3] == ["D1"] * 3
    assert concepts(text, lambda d, span: "F" * (d.span_text(span) == "Fits"))[3:] == [
        "F",
        "X:seizure",
    ]


def test_a_form_that_two_ids_share_needs_the_exact_name():
    assert concepts("{CAT}, {cat}, {Cats}", {"CAT": "gene", "cat": "animal"}) == [
        "gene",
        "animal",
        "X:cat",
    ]


@pytest.mark.parametrize(
    "table",
    [
        'alias,id\nfits,D1\n"a, b",D2\n',
        "\ufeffOur names\r\n\r\nID;Name;Note\r\nD1;fits;\r\n;;\r\nD2;a, b;x\r\n",
        'alias,id\nfits,D1\n"a,\nb",D2\n',
        "Concept ID\tSynonym\n D1 \t fits\nD2\ta, b",
    ],
)
def test_tables_as_people_save_them(table, tmp_path, recwarn):
    (tmp_path / "t.csv").write_text(table, "utf-8")
    assert read_aliases(tmp_path / "t.csv") == {"fits": "D1", "a, b": "D2"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("fits,D1\n", ":1: found no header"),
        ("alias,id\n", ":1: has no row"),
        ("alias,id\nfits\n", ":2: expected an alias and its id"),
        ("alias,id\na, b,D1\n", ":2: expected an alias and its id"),
        ("alias,id\nfits,D1\nfits,D2\n", ":3: 'fits' has the id 'D1' already"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(table, message, tmp_path):
    (tmp_path / "t.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        Grouping(tmp_path / "t.csv")
