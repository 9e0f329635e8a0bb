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
    assert len({normalised(name, common=True) for name in names}) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("AIDS", "aid"),
        ("eNOS", "ENO"),
        ("C++", "C"),
        ("vitamin A", "vitamin"),
        ("A 1", "1"),
        ("Williams", "William"),
        ("Michael", "Michel"),
        ("CO poisoning", "Co poisoning"),
        ("WHO", "who"),
        ("1960s", "1960"),
        ("3.5", "35"),
        ("कल", "काल"),
    ],
)
def test_other_names_stay_apart(first, second):
    assert normalised(first) != normalised(second)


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


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("{Ilse Varga} came. {Dr. Varga} sat, and {Varga} left.", 1),
        ("{Ilse Maria Varga} came. {Ilse M. Varga} sat. {Ilse Varga} left.", 1),
        ("{Tessel GmbH} grew. {Tessel} shrank.", 1),
        ("{Ulla Korb} left the {UK}.", 2),
        ("{Tumours} grew, and one {tumor} shrank.", 1),
        ("{Ilse Varga} met {Omar Varga}. {Varga} left.", 3),
        ("{Ilse Varga} came. {Mr. Varga} met {Ms. Varga}.", 3),
        ("{Omar Varga} came with {Mrs. Varga}.", 2),
        ("{Omar Varga} and {Omar Varga Jr.}", 2),
        ("{Varga} hired {Omar Varga}.", 2),
        ("{Tessel GmbH} owns {Tessel Inc}.", 2),
        ("{Tessel Music} left {Tessel}.", 2),
        ("{West Virginia} borders {Virginia}.", 2),
        ("The {University of Kent} left {Kent}.", 2),
        ("{Jack London} lived in {London}.", 2),
        ("{She} met Mia, and {she} left.", 2),
        ("We cooled {He} and more {He}.", 1),
        ("Addis Ababa, {Ethiopia} ({AP}) said so.", 2),
        ("The {Northern Opera Academy} ({Nora}, its founder, says) moved.", 2),
        ("Cocaine-induced {mood disorder} ({CIMD}) is common.", 2),
    ],
)
def test_a_name_joins_its_one_full_name_and_no_other(text, count):
    assert len({*concepts(text)}) == count


def test_a_mention_without_an_id_takes_that_of_its_namesake():
    spans = [Span(0, 1, concepts=["P1"]), Span(1, 2), Span(2, 3)]
    grouped = Grouping()(Document(["Una", "Zorbo", "Una"], entities=spans))
    assert [span.concepts for span in grouped.entities] == [("P1",), ("zorbo",), ("P1",)]


def test_aliases_are_normalised_once_whatever_the_types(monkeypatch):
    grouping, asked = Grouping({f"name {n}": "D" for n in range(50)}), []
    monkeypatch.setattr(
        "syntaxre.knowledge.grouping.normalised", lambda name, **_: asked.append(name) or name
    )
    grouping(Document(["a", "b"], entities=[Span(0, 1, "A"), Span(1, 2, "B")]))
    assert {*asked} == {"a", "b"}


def test_an_abbreviation_stands_for_its_long_form_which_the_aliases_may_know():
    text = "{ARF} is {acute renal failure} ({ARF}), and no {Fits} or {seizures}."
    assert concepts(text) == [*["X:acute renal failure"] * 3, "X:fits", "X:seizure"]
    aliases = {"Acute renal failures": "D1", "fit": "D2", "seizure": "D2"}
    assert concepts(text, aliases) == ["D1"] * 3 + ["D2"] * 2
    assert concepts(text, {"ARF": "D1"})[:3] == ["X:acute renal failure"] * 3
    assert concepts(text, lambda d, span: "F" * (d.span_text(span) == "Fits"))[3:] == [
        "F",
        "X:seizure",
    ]


def test_a_form_that_two_ids_share_needs_the_exact_name():
    aliases = {"Shell": "firm", "shell": "husk", "Wales": "country"}
    assert concepts("{Shell}, {shell}, {shells}, {Wale}", aliases) == [
        "firm",
        "husk",
        "X:shell",
        "X:wale",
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
