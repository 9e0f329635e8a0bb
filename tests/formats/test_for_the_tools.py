"""What annotation tools export by default, and what their importers ask for."""

import json
import re

import openpyxl
import pytest
from lxml import etree

from syntaxre import Document, InputError, InputWarning, NERDataModule, Relation, Span, read, write

LABELS = ["Drug name", "Drug/name", "人名", "地名", "Größe", 'a"<b>&']
DOCUMENT = Document.from_text(
    "a b c d e f",
    [Span(2 * i, 2 * i + 1, label) for i, label in enumerate(LABELS)],
    [Relation(0, 1, "is a (kind of)")],
    id="d",
)


def test_doccanos_unconfirmed_examples_teach_nothing(save):
    seen = {"id": 1, "text": "Mia left", "label": [[0, 3, "PER"]], "Comments": []}
    unseen = {"id": 2, "text": "Ode left", "label": [], "Comments": []}
    other_member = seen | {"label": []}
    path = save("\n".join(map(json.dumps, [seen, unseen, other_member])))

    def trained_on(**options):
        (data := NERDataModule(path, val=None, **options)).setup("fit")
        return [len(document.entities) for document in data.documents["train"]]

    with pytest.warns(InputWarning, match="confirmed or not.*doccano-approved"):
        assert trained_on() == [1]
    with pytest.warns(InputWarning):
        assert trained_on(format="doccano-approved") == [1, 0, 0]
    with pytest.warns(InputWarning, match="may be unseen"):
        assert len(read(path)) == 3


def test_doccano_gets_meta_on_every_line_and_its_rule_for_overlaps(tmp_path):
    nested = Document(["a", "b"], entities=[Span(0, 2, "X"), Span(0, 1, "Y")], meta={"k": 1})
    with pytest.warns(InputWarning, match="allows overlapping spans"):
        write([DOCUMENT, nested], path := tmp_path / "out", "doccano")
    assert [json.loads(line)["meta"] for line in path.read_text().splitlines()] == [{}, {"k": 1}]


def test_brat_gets_safe_names_and_gives_the_labels_back(tmp_path):
    write([DOCUMENT], tmp_path, "brat")
    lines = (tmp_path / "d.ann").read_text().splitlines()
    names = [line.split("\t")[1].split()[0] for line in lines]
    assert len({*names}) == len(LABELS) + 1
    assert all(re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_-]*", name) for name in names)
    assert " | 人名\n" in (tmp_path / "visual.conf").read_text("utf-8")
    [found] = read(tmp_path)
    assert (found.entities, found.relations) == (DOCUMENT.entities, DOCUMENT.relations)


def test_label_studio_gets_a_config_that_names_what_the_tasks_use(tmp_path):
    write(iter([DOCUMENT]), path := tmp_path / "tasks.json", "label-studio")
    view = etree.parse(tmp_path / "tasks.json.config.xml")
    assert {*view.xpath("Labels/Label/@value")} == {*LABELS}
    assert view.xpath("Relations/Relation/@value") == ["is a (kind of)"]
    [task] = json.loads(path.read_bytes())
    result = task["predictions"][0]["result"][0]
    assert view.xpath("Labels/@name | Labels/@toName") == [result["from_name"], result["to_name"]]
    assert view.xpath("Text/@value")[0].removeprefix("$") in task["data"]


def test_a_formula_that_was_never_computed_is_named(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text"], ["Mia left"], ['=CONCAT("Ode", " left")']):
        book.active.append(row)
    book.save(path := tmp_path / "data.xlsx")
    with pytest.raises(InputError, match=r"data\.xlsx\[Sheet\]:3.*formula"):
        read(path)


@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_an_empty_document_survives_a_table(tmp_path, format):
    documents = [Document.from_text(text, id=f"d{n}") for n, text in enumerate(["a", "", "b"])]
    write(documents, path := tmp_path / f"out.{format}")
    assert [(d.id, d.text) for d in read(path)] == [("d0", "a"), ("d1", ""), ("d2", "b")]


def test_a_long_text_in_xml_is_within_the_limit(samples, save):
    long = "x" * 11_000_000
    text = (samples / "bioc.xml").read_text("utf-8").replace("</text>", f" {long}</text>", 1)
    assert read(save(re.sub("(?s)</passage>.*", "</passage></document></collection>", text)))[
        0
    ].text.endswith(long)
