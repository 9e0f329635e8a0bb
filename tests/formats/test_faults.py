import gzip
import json
import re
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from syntaxre import InputError, limits
from syntaxre.formats import FORMATS, extras, read, stream

pytestmark = pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")
seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=500,
    suppress_health_check=[*HealthCheck],
)
MARKED = "<e1>Mia</e1> runs <e2>Zorbo</e2>."


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("own.jsonl", '{"id": "a"', '"id": "a"', ":1: .*follows the record"),
        ("own.jsonl", '"Other"}]}', '"Oth', ":2: invalid JSON"),
        ("own.jsonl", "[1, null, 3, 1, 1]", "[2, 0, 4, 2, 2]", ":1 .*look 1-based"),
        ("own.jsonl", '"id": "b"', '"id": "b", "id": "c"', ":2: the key 'id' occurs twice"),
        ("tacred.json", "\n]", "", "cut short"),
        ("tacred.json", '"obj_end": 2,', "", ":3: the key 'obj_end' is missing"),
        ("tacred.json", "[2, 0, 4, 2, 2]", "[1, -1, 3, 1, 1]", ":2: .*heads count from 1"),
        ("dygie.jsonl", '[5, 5, "PER"]', '[0, 0, "PER"]', "from the document's start"),
        ("rows.jsonl", '"Other"', "3", ":2: the label 3 is not a name"),
        ("semeval.txt", "</e2> (again)", " (again)", ":5: found the markers"),
        ("semeval.txt", "Other\n", "", ":5: the sentence has no label"),
        ("semeval.txt", " runs ", "\nruns ", ":1: the sentence lacks its closing quote"),
        ("corenlp.txt", "-RRB-", "-RRB-\tnote", ":2: expected e1 TAB e2"),
        ("pairs.csv", "leads", "A(e1,e2)", ":2: expected 3 cells, got 4"),
        ("pairs.csv", "b,", 'b,"', ":3: the quotes do not pair up"),
        (
            "pairs.tsv",
            "<e1>Ben</e1> left <e2>Oslo</e2>",
            "Ben",
            ":3: the label 'Other' has no pair",
        ),
        ("trees.conllu", "\t4\tcompound", "\tx\tcompound", ":5: the head 'x'"),
        ("trees.conllu", "\n\n# sent_id = b", "\n# sent_id = b", ":10: expected word 6"),
        ("trees.conllu", "\t0\troot", "\t1\troot", ":3: the heads form a cycle"),
        ("tags.bio", "Zoë\tB-PER", "Zoë\tPER", ":1: expected 2 columns with O"),
        ("roles.conll2005", "(A1*\n", "*\n", r":4: '\*\)' does not fit"),
        ("roles.conll2005", "(A1*)", "(A1*", ":9: .*never closes"),
        ("tags.bio", "runs\tO", " \tO", ":2: the word is blank"),
        ("semeval.txt", "<e2>Oslo</e2>", "<e2> </e2>", ":5: .*neither of them empty"),
        ("own.jsonl", '"runs"', '""', r"words\[1\] is empty; write it out"),
        ("label-studio.json", '"end": 13', '"end": 12', ":3 .*are 'Osl', not 'Oslo'"),
        ("doccano.jsonl", '"end_offset": 13', '"end_offset": 99', ":2 .*9-99 does not fit"),
        ("doccano.jsonl", '"to_id": 6', '"to_id": 1', ":1 .*points at '1', which is not an entity"),
        ("pubtator.txt", "30\t34", "29\t33", ":6: the characters 29-33 are ' Osl'"),
        ("ddi.xml", "9-12", "9-11", ":11: .*'Osl', not 'Oslo'"),
        ("bioc.xml", "</passage>", "</passag>", ":8: invalid XML"),
        ("bioc.xml", "UTF-8", "Shift_JIS", ":1: the encoding Shift_JIS"),
        ("webanno.tsv", "Oslo\tLOC\tOther", "Oslo\tLOC", ":16: expected a token"),
        ("conll04.corp", "0\t2\tleads", "0\t1\tleads", ":6: .*two rows that are entities"),
        ("flair.conllup", "1;1;3;4;", "1;3;4;", ":3: the relation '1;3;4;leads'"),
        ("offsets.csv", "9,13", "9,12", ":3: .*'Osl', not 'Oslo'"),
        ("docred.jsonl", "[2, 4]", "[2, 6]", ":1: the mention 2-6 does not fit sentence 0"),
        ("roles.gold_conll", "run    01", "run    -", ":2: 0 predicates have 1 argument columns"),
    ],
)
def test_a_fault_is_named_with_its_line(samples, save, name, old, new, message):
    text = (samples / name).read_text(encoding="utf-8")
    assert old in text
    with pytest.raises(InputError, match=message):
        read(save(text.replace(old, new)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04...", "save the sheet as CSV"),
        (b"Mia\x00\x01", "binary data"),
        (b"Mia \x81", "neither Unicode nor Windows-1252"),
        (gzip.compress(b"Mia runs.\n" * 9)[:-9], "gzip data is damaged"),
        (f"Mia;Zorbo;leads;{MARKED}", "neither prose nor a known format"),
        ("".join(f"{i} word {i + 1} x\n" for i in range(9)), "neither prose nor a known format"),
        ("Mia runs it.,Mia,it,leads\nBen left us.,Ben,us,left\n", "neither prose nor a known"),
        ("A lone <e1> tag", "data:1: .*only text, name the format plain"),
        ("a\tb\nc\td\n", "neither prose nor a known format"),
        ("<?xml version='1.0'?>\nMia\nruns\n", "neither prose nor a known format"),
        ('{"body": "Mia"}', r"no known format has the keys \['body'\]"),
        ('{"words": ' + "[" * 100_000, "nested deeper"),
        ('{"text": "a", "x": ' + "[" * 70 + "]" * 70 + "}", "nested deeper"),
        ('{"text": ' + "9" * 5000 + "}", "thousands of digits"),
    ],
    ids=range(14),
)
def test_unusable_files(save, content, message):
    with pytest.raises(InputError, match=message):
        read(save(content))


def test_brat_checks_offsets_against_the_text(samples, save):
    path = save((samples / "brat.ann").read_bytes(), "a.ann")
    with pytest.raises(InputError, match=r"a\.txt is missing"):
        read(path)
    save("Zoë leads Zorbo Labs.\nBen left Oslo\n", "a.txt")
    with pytest.raises(InputError, match=r"a\.ann:2: .*' Zorbo Lab', not 'Zorbo Labs'"):
        read(path)


def test_the_size_limit_holds_for_a_record_and_not_for_an_array(save, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    assert len(read(save(json.dumps([{"words": ["a" * 900]}] * 2500)))) == 2500
    for content in ("ë" * 501, json.dumps([{"text": "a" * 1000}]), '[{"text": "' + "a" * 2000):
        with pytest.raises(InputError, match=r"data:1: .*limit of 1,000 bytes"):
            read(save(content))


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ('{"text": "a\n{"text": "b"}\n{"words": [1]}\n{"text": "c"}\n', [1, 3]),
        ('[{"text": 1},\n{"text": "b"},\n{"text": "c"},\n{]', [1, 4]),
        (f"{MARKED}\n<e1>a\n<e2>b\n{MARKED}\n", [2, 3]),
        ("a O\n\nb X\n\nc O\nd O\n\ne\n", [3, 8]),
        ("a O\n\nb O\n\0 O\nc O\n\nd O\n", [4]),
        (b'{"text": "a"}\n{"text": "\x81"}\n\0\n{"text": "b"}\n', [2, 3]),
        ('[{"text": "a"},\n{"text": "a", "text": "b"},\n{"text": "c"}]', [2]),
        (f'1\t"{MARKED}"\nA\n2\t"<e1> </e1> <e2>a</e2>"\nA\n3\t"{MARKED}"\nA\n', [3]),
        ("1|t|a\n\n2\t0\t1\ta\tX\n\n3|t|b\n", [3]),
        ("text,start,end,label\na,0,1,X\n,0,1,X,Y\nb,0,1,X\n", [3]),
    ],
)
def test_on_fault_lists_every_fault_and_reads_on(save, content, lines):
    faults, path = [], save(content)
    assert len([*stream(path, on_fault=faults.append)]) == 2
    assert [fault.where.split(" (")[0] for fault in faults] == [f"{path}:{n}" for n in lines]


def test_a_fault_that_ends_a_file_says_so(save):
    faults = []
    assert len([*stream(save('[{"text": "a"},\n{],\n{"text": "b"}]'), on_fault=faults.append)]) == 1
    assert "the rest of the file was not read" in str(*faults)


def test_reading_goes_on_after_a_line_that_is_too_long(save, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    faults, path = [], save(f"a\n{'b' * 3_000_000}\nc\n")
    assert [d.text for d in stream(path, on_fault=faults.append)] == ["a", "c"]
    assert [fault.where for fault in faults] == [f"{path}:2"]


@pytest.mark.parametrize("opening", ["", '[{"text": "a"},'])
def test_blanks_count_towards_the_limit(save, monkeypatch, opening):
    monkeypatch.setattr(limits, "LINE_BYTES", 2**21)
    path = save(gzip.compress(opening.encode() + b" " * 2**23))
    with pytest.raises(InputError, match="data:1: the white space is over the limit"):
        read(path)


@pytest.mark.parametrize("kind", ["growing", "outside", "deep", "large"])
def test_xml_is_bounded(save, monkeypatch, kind):
    growing = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    declared, text, message = {
        "growing": (f'<!ENTITY e0 "ha">{growing}', "&e9;", "invalid XML"),
        "outside": (f'<!ENTITY e SYSTEM "{save("Hi", "other").as_uri()}">', "&e;", "invalid XML"),
        "deep": ("", "<a>" * 5000 + "</a>" * 5000, "invalid XML"),
        "large": ("", "a\n" * 50_000, "the document is over the limit"),
    }[kind]
    monkeypatch.setattr(limits, "LINE_BYTES", 90_000)
    body = f"<collection><document><passage><text>{text}</text></passage></document></collection>"
    with pytest.raises(InputError, match=message):
        read(save(f"<!DOCTYPE collection [{declared}]>{body}"))


@pytest.mark.parametrize(("name", "extra"), [("a.xml", "xml"), ("a.xlsx", "tables")])
def test_a_missing_library_names_its_extra(save, monkeypatch, name, extra):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=rf"pip install .syntaxre\[{extra}\]"):
        read(save(b"<collection>" if extra == "xml" else b"PK\x03\x04", name))


def test_a_handler_that_raises_is_called_once(save):
    faults = []

    def give_up(fault):
        faults.append(fault)
        raise fault

    with pytest.raises(InputError):
        list(stream(save('{"text": 1}'), on_fault=give_up))
    assert len(faults) == 1


def test_a_binary_line_among_text_is_a_fault_of_its_own(save):
    faults, path = [], save(b"Mia left.\nb\x80\x00\nOde stayed.\n")
    assert [d.text for d in stream(path, on_fault=faults.append)] == ["Mia left.", "Ode stayed."]
    assert [fault.where for fault in faults] == [f"{path}:2"]


def assert_documents_or_placed_faults(source, format=None):
    faults = []
    documents = [*stream(source, format, on_fault=faults.append)]
    assert all(document.source for document in documents)
    assert all(isinstance(fault, InputError) and fault.where for fault in faults)


@seeded
@given(data=st.data())
def test_a_damaged_file_gives_only_our_error(samples, tmp_path, data):
    original = data.draw(st.sampled_from(sorted(samples.iterdir())))
    content = original.read_bytes()
    debris = st.sampled_from([*(bytes([c]) for c in b'\t\n "(),-*#0:[]{}'), b"<e1>", b"\xc2\xb2"])
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        stop = start + data.draw(st.sampled_from([0, 1, 4, 30, 1000]))
        content = content[:start] + data.draw(debris | st.binary(max_size=3)) + content[stop:]
    for partner in samples.glob(re.split("[._]", original.name)[0] + "[._]*"):
        shutil.copy(partner, tmp_path)
    (tmp_path / original.name).write_bytes(content)
    formats = st.none() | st.sampled_from([name for name in FORMATS if name != "docbin"])
    path = tmp_path / original.name.removesuffix(".dep")
    assert_documents_or_placed_faults(path, data.draw(formats))


@seeded
@given(data=st.data())
def test_a_value_of_the_wrong_kind_gives_only_our_error(samples, data):
    path = data.draw(st.sampled_from([*sorted(samples.glob("*.json*")), samples / "opennre.txt"]))
    text = path.read_text(encoding="utf-8")
    records = json.loads(text if path.suffix == ".json" else f"[{','.join(text.splitlines())}]")
    records = records if isinstance(records, list) else [records]

    def places(node):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield node, key
            if isinstance(value, dict | list):
                yield from places(value)

    node, key = data.draw(st.sampled_from([*places(records)][1:]))
    node[key] = data.draw(st.sampled_from([None, -1, 99, 0.5, True, "", [], [[]], {}, {"a": 1}]))
    assert_documents_or_placed_faults([row for row in records if not isinstance(row, str)])
