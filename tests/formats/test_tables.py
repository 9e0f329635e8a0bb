"""Parquet, workbooks and DataFrames read like the same table in CSV."""

import gzip
import json
import zipfile
import zlib

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from syntaxre import InputError, InputWarning, Relation, Span, limits
from syntaxre.formats import detect_format, read, stream

MARKED = "<e1>Mia</e1> runs <e2>Zorbo</e2>."


def saved(frame, folder, format):
    with (path := folder / "data").open("wb") as file:
        frame.to_parquet(file) if format == "parquet" else frame.to_excel(file, index=False)
    return path


@pytest.mark.filterwarnings("error::syntaxre.InputWarning")
@pytest.mark.parametrize("name", ["pairs.csv", "offsets.csv"])
@pytest.mark.parametrize("format", ["parquet", "xlsx"])
def test_any_table_reads_like_its_csv(samples, save, tmp_path, name, format):
    frame, expected = pd.read_csv(samples / name), read(samples / name)
    frame = frame.reindex([0, 5, 1])  # an empty row, which makes floats of the offsets
    path = saved(frame, tmp_path, format)
    assert detect_format(path) == format
    assert read(frame) == read(frame.convert_dtypes()) == read(path) == expected
    assert read(save(gzip.compress(path.read_bytes()), "packed")) == expected
    with pytest.raises(InputError, match="cannot be read"):
        read(save(path.read_bytes()[:-50]))


@pytest.mark.parametrize("name", ["dygie.jsonl", "own.jsonl", "doccano.jsonl", "prodigy.jsonl"])
def test_columns_may_hold_a_json_format(samples, tmp_path, name):
    frame = pd.read_json(samples / name, lines=True)
    assert read(frame) == read(samples / name)
    if name != "dygie.jsonl":  # Arrow has no lists that mix numbers and strings
        path = saved(frame, tmp_path, "parquet")
        assert read(path) == read(pd.read_parquet(path)) == read(samples / name)


def test_parquet_from_the_hub_names_its_classes(tmp_path):
    tags = {"feature": {"names": ["O", "B-PER"], "_type": "ClassLabel"}, "_type": "List"}
    metadata = {"huggingface": json.dumps({"info": {"features": {"ner_tags": tags}}})}
    table = pa.table({"tokens": [["Hi", "Mia"]], "ner_tags": [[0, 1]]}, metadata=metadata)
    pq.write_table(table, tmp_path / "data")
    assert read(tmp_path / "data")[0].entities == (Span(1, 2, "PER"),)


@pytest.mark.parametrize(
    "table",
    [
        "Sentence;E1 Start;E1 End;E2 Start;E2 End;Relation\nMia runs Zorbo;0;3;9;14;r\n",
        "id, text, start1, end1, start2, end2, label\n1, Mia runs Zorbo, 0, 3, 9, 14, r\n",
        "text,start1,end1,start2,end2,label\nMia runs Zorbo,0.0,3.0,9.0,14.0,r\n",
        "text\tsubject\tobject\trelation\nMia runs Zorbo\tMia\tZorbo\tr\n",
        "sentence,subject,predicate,object\nMia runs Zorbo,Mia,r,Zorbo\n",
        f"text,e1,e2,label\n{MARKED[:-1]},Mia,Zorbo,r\n",
    ],
)
@pytest.mark.filterwarnings("ignore:.*the columns .* were left out")
def test_names_of_columns(save, table):
    [document] = read(save(table))
    places = [(span.start, span.end, span.label) for span in document.entities]
    assert (document.text, places) == ("Mia runs Zorbo", [(0, 1, None), (2, 3, None)])
    assert document.relations == (Relation(0, 1, "r"),)


def test_rows_of_one_text_are_one_document(save):
    first, second = read(save("text,start,end,label\n#a b,1,2,X\n#a b,3,4,Y\nc,0,1,X\n"))
    assert (first.entities, second.text) == ((Span(1, 2, "X"), Span(2, 3, "Y")), "c")
    with pytest.warns(InputWarning, match="data:2: a span cuts a word"):
        read(save("text,start,end,label\nMia left,0,2,X\n"))


def test_offsets_count_a_texts_leading_space(save):
    [document] = read(save('id,text,start,end,label\n1, Mia,1,4,"X"\n'))
    assert (document.text, document.char_span(document.entities[0])) == (" Mia", (1, 4))


def test_a_column_of_meta(save):
    [document] = read(save(f'text,meta\n{MARKED},"{{""a"": 1}}"\n'))
    assert document.meta == {"a": 1}


def test_sheets_titles_and_places(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Pairs")
    for row in ["My corpus"], [], ["ID", "Text", "Label"], [1, "Mia", "r"], [2, MARKED, "r"]:
        sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    faults = []
    with pytest.warns(InputWarning, match="a sheet with no text column|a line above the data"):
        assert [document.id for document in stream(path, on_fault=faults.append)] == ["2"]
    assert [fault.where for fault in faults] == [f"{path}[Pairs]:4"]


@pytest.mark.parametrize("format", ["parquet", "xlsx", "docbin"])
def test_the_unpacked_size_is_limited(tmp_path, monkeypatch, format):
    path = saved(pd.DataFrame({"text": ["a" * 30_000]}), tmp_path, format)
    if format == "docbin":
        path.write_bytes(zlib.compress(b"a" * 30_000))
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 25_000)
    assert path.stat().st_size < 25_000
    with pytest.raises(InputError, match="over the limit of 25,000 bytes"):
        read(path)


def test_a_workbook_may_declare_no_entities(tmp_path):
    path = saved(pd.DataFrame({"text": ["Mia"]}), tmp_path, "xlsx")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            declared = b'<!DOCTYPE worksheet [<!ENTITY e "Ben">]><worksheet'
            new.writestr(name, old.read(name).replace(b"<worksheet", declared))
    with pytest.raises(InputError, match="workbook cannot be read"):
        read(tmp_path / "a.xlsx")


def test_names_without_a_label_are_a_pair_to_classify(save):
    [document] = read(save("text,head,tail\nMia runs Zorbo,Zorbo,Mia\n"))
    assert [*map(document.span_text, document.entities)] == ["Zorbo", "Mia"]
    assert (document.relations, document.facts) == ((Relation(0, 1),), ())


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("text,head,subject,tail,label\na b c,a,b,c,r", "'head' and 'subject' could mean the same"),
        ("text,start,end,label,type\na,0,1,PER,gold", "'label' and 'type' could mean the same"),
        ("text,start,end,label\na,,1,PER", "the entity has no start"),
    ],
)
def test_columns_that_leave_doubt_are_refused(save, table, message):
    with pytest.raises(InputError, match=f"data:2: {message}"):
        read(save(table))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("text,head,tail,label,type\na b,a,b,r,gold", ":2: unknown keys were left out: 'type'"),
        ("text,start,end,label\na b,0,1,X\nc,0,1,X\na b,2,3,Y", ":4: the rows of one text are"),
    ],
)
def test_what_a_table_loses_is_named(save, table, message):
    with pytest.warns(InputWarning, match=message):
        assert read(save(table))


@pytest.mark.parametrize("format", ["parquet", "xlsx"])
def test_a_cell_is_limited_like_a_line(tmp_path, monkeypatch, format):
    path = saved(pd.DataFrame({"text": ["a" * 2000]}), tmp_path, format)
    monkeypatch.setattr(limits, "LINE_BYTES", 1000)
    with pytest.raises(InputError, match="the cell is over the limit of 1,000 bytes"):
        read(path)


def test_a_named_index_is_a_column(samples):
    frame, expected = pd.read_csv(samples / "pairs.csv"), read(samples / "pairs.csv")
    assert read(frame.set_index("id")) == read(frame.set_index("id", drop=False)) == expected


def test_a_polars_frame(samples):
    class Frame(list):
        """What we use of one. Iterating over it would give its columns."""

        columns = ("id", "text", "label")

        def iter_rows(self):
            return pd.read_csv(samples / "pairs.csv").itertuples(index=False)

    assert read(Frame()) == read(samples / "pairs.csv")


def test_a_dataset_saved_to_disk_is_told_what_to_do(tmp_path):
    table = pa.table({"text": [MARKED]})
    with pa.ipc.new_stream(tmp_path / "data.arrow", table.schema) as writer:
        writer.write_table(table)
    with pytest.raises(InputError, match="Arrow data; pass the loaded dataset"):
        read(tmp_path)
