"""Files as people save them give what the clean file gives."""

import gzip
import json

import pytest

from syntaxre import InputError, InputWarning
from syntaxre.formats import read

pytestmark = pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")

JSON_LINES = ["own.jsonl", "crossre.jsonl", "opennre.txt", "rows.jsonl"]
COLUMNS = ["semeval.txt", "pairs.csv", "pairs.tsv", "trees.conllu", "tags.bio", "roles.conll2005"]
COLUMNS += ["roles.gold_conll", "propbank.gold_conll", "pubtator.txt", "conll04.corp"]
COLUMNS += ["offsets.csv", "levels.iob2"]
JSON_LINES += ["doccano.jsonl", "prodigy.jsonl", "triples.jsonl", "pairs.jsonl", "docred.jsonl"]
FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without bom": lambda text: f"\n\n\n\n{text}".encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "crcrlf": lambda text: text.replace("\n", "\r\r\n"),
    "blank lines": lambda text: "\n \n" + text.replace("\n\n", "\n\n\t\n") + "\n\n",
    "no last newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "spaces for tabs": lambda text: text.replace("\t", "    "),
}
MARKED = "<e1>Mia</e1> runs <e2>Zorbo</e2>."


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_any_file(samples, save, form):
    for name in [*JSON_LINES, *COLUMNS, "tacred.json", "fewrel.json", "bioc.xml", "ddi.xml"]:
        text = (samples / name).read_text(encoding="utf-8")
        assert read(save(FORMS[form](text))) == read(samples / name), name


def test_windows_1252_is_announced(save):
    with pytest.warns(InputWarning, match="data:2: .*Windows-1252"):
        assert read(save("Hi\nZoë\u2019s".encode("cp1252")))[1].text == "Zoë\u2019s"


@pytest.mark.parametrize("text", ["El niño está aquí, ¿no?", "São João não", "£5 \u2013 “fine”…"])
def test_western_excel_reads_rightly_however_late_its_first_accent(save, text):
    assert read(save(text.encode("cp1252")))[0].text == text
    assert read(save(("Mia runs.\n" * 2000 + text).encode("cp1252")))[-1].text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Иван живёт в Москве.", "cp1251"),
        ("林小雨在青河镇工作。", "gbk"),
        ("田中さんです。", "cp932"),
        ("Paweł Wiśniewski mieszka w Łodzi i pracuje w spółce.", "cp1250"),
        ("Jiří Dvořák žije v Plzni a pracuje ve městě.", "cp1250"),
        ("Ayşe Yılmaz İstanbul'da yaşıyor ve çalışıyor.", "cp1254"),  # noqa: RUF001
        ("Mia works at the Газпром office in the city.", "cp1251"),
    ],
)
def test_another_code_page_is_named_and_not_misread(save, text, encoding):
    with pytest.raises(InputError, match=r"data:1: .*save it as UTF-8.*It seems to be"):
        read(save(text.encode(encoding)))


@pytest.mark.parametrize("name", COLUMNS)
def test_a_title_is_left_out_with_a_warning(samples, save, name):
    with pytest.warns(InputWarning, match="data:1: a line above the data"):
        assert read(save(b"My own little corpus\n\n" + (samples / name).read_bytes())) == read(
            samples / name
        )


@pytest.mark.parametrize("name", JSON_LINES)
def test_forms_of_json(samples, save, name):
    records = [*map(json.loads, (samples / name).read_text(encoding="utf-8").splitlines())]
    for text in (
        json.dumps(records),
        json.dumps(records, indent=2),
        json.dumps({"version": 1, "data": records}, indent=2),
        "\n".join(json.dumps(record, indent=2) for record in records),
        "\n".join(json.dumps({k.title(): v for k, v in record.items()}) for record in records),
    ):
        assert read(save(text)) == read(samples / name)


@pytest.mark.parametrize(
    "text",
    [
        f"Text;Label\n{MARKED};A(e1,e2)\n;\n",
        f'sep=,\nRELATION,Sentence,notes\n"A(e1,e2)",{MARKED},x\n',
        f'text,label\ntext,label\n"{MARKED}", "A(e1,e2)",,\n',
        f"{MARKED}\tA(e1,e2)\n",
        f"A(e1,e2)\t{MARKED}\n",
        f'7\t"{MARKED}"\tA(e1,e2)\n',
        f'{MARKED},"A(e1,e2)"\n',
    ],
)
def test_forms_of_tables(save, text):
    [document] = read(save(text))
    assert (document.text, document.relations[0].label) == ("Mia runs Zorbo.", "A(e1,e2)")


@pytest.mark.parametrize(
    "table", [f'text\tlabel\n"Oh," {MARKED}\tA\n', f'text,label\n"""Oh,""\n{MARKED}",A\n']
)
def test_quotes_in_tables(save, table):
    assert read(save(table))[0].words[:5] == ('"', "Oh", ",", '"', "Mia")
