"""A folder of reports, as an engineer has one."""

import io
import textwrap
from pathlib import Path

import docx
import fpdf
import pytest

from syntaxre import InputError, InputWarning, detect_format, limits, read, stream

FAULTS = Path(__file__).parents[1] / "faults/text"
HEADING = "Helen Marsh"
PROSE = [
    "Peter Dunn works for Acme Corp. in Denver, where he has been a spokesman for many years.",
    "Tom Reed lives in Boston.",
]


def sentences(document):
    return [" ".join(document.span_text(sentence).split()) for sentence in document.sentences]


def word_file():
    file = docx.Document()
    file.add_heading(HEADING)
    paragraph = file.add_paragraph(PROSE[0][:3])
    paragraph.add_run(PROSE[0][3:]).bold = True
    file.add_table(1, 1).cell(0, 0).text = PROSE[1]
    file.save(data := io.BytesIO())
    return data.getvalue()


def pdf_file(*pages, password=None):
    file = fpdf.FPDF()
    file.set_font("Helvetica")
    if password:
        file.set_encryption(owner_password=password, user_password=password)
    for page in pages:
        file.add_page()
        file.multi_cell(120, 6, page)
    return bytes(file.output())


REPORTS = {
    "html": lambda: (
        "<!DOCTYPE html><html><head><title>Intranet</title><style>p {}</style></head><body>"
        f"<h1>{HEADING}</h1><!-- draft --><p><b>Pet</b>{PROSE[0][3:]}<sup><a href=#n>1</a></sup>"
        f"<script>go()</script><p hidden>Old<ul><li>{PROSE[1].replace(' ', '&#32;')}</ul>"
    ),
    "md": lambda: f"---\nkey: 1\n---\n{HEADING}\n===\n[**Pet**](/a){PROSE[0][3:]}\n\n> {PROSE[1]}",
    "docx": word_file,
    "pdf": lambda: pdf_file(f"{HEADING}\n{' '.join(PROSE)}"),
    "txt": lambda: f"{HEADING}\n{textwrap.fill(' '.join(PROSE), 45)}\n",
}


@pytest.mark.filterwarnings("ignore:.*wrapped prose")
def test_a_folder_of_reports_reads_as_their_text(save, tmp_path):
    for suffix, content in REPORTS.items():
        save(content(), f"2024/report.{suffix}")
    save(b"\x89PNG\0", "2024/logo.png")
    save(b"\0", "2024/~$report.docx")
    with pytest.warns(InputWarning, match="logo.png: a picture"):
        documents = read(tmp_path)
    assert {document.id: sentences(document) for document in documents} == {
        f"2024/report.{suffix}": [HEADING, *PROSE] for suffix in REPORTS
    }


@pytest.mark.parametrize("format", ["html", "docx", "pdf"])
def test_the_content_tells_the_format(save, format):
    assert detect_format(save(REPORTS[format]())) == format


def test_markdown_may_open_as_json_does(save):
    [document] = read(save('[Mia](/a) runs it.\n\n{"a": 1}', "a.md"))
    assert sentences(document)[0] == "Mia runs it."


def test_a_heading_is_a_sentence_of_its_own():
    [document] = read(FAULTS / "heading.md")
    assert sentences(document) == ["Helen Marsh", "Peter Dunn works for Acme Corp. in Denver."]


@pytest.mark.parametrize("format", ["markdown", None])
def test_markup_is_no_text(format):
    [document] = read(FAULTS / "markup.txt", format)
    assert sentences(document) == ["Peter Dunn works for Acme Corp. in Denver."] * 2


def test_markup_among_lines_of_text_is_named(save):
    with pytest.warns(InputWarning, match="data:2: a line holds HTML or Markdown"):
        assert len(read(save("Mia runs.\nSee [this](https://example.org)."))) == 2


def test_cells_and_line_breaks_keep_words_apart(save):
    page = "<table><tr><td>Mia<td>Ode</table>Kai<br>Lund<pre>a\n  b</pre></html>H<sub>2</sub>O"
    assert read(save(page, "a.html"))[0].text == "Mia\n\nOde\n\nKai\nLund\n\na\nb\n\nH2O"


def test_wrapped_prose_is_one_document():
    with pytest.warns(InputWarning, match="wrapped prose.*name the format text"):
        [document] = read(FAULTS / "wrapped.txt")
    assert sentences(document) == [
        "Last spring the board learned that Peter Dunn, a spokesman for Acme Corp., had left.",
        "The firm also said that Helen Marsh lives in Denver.",
    ]
    assert len(read(FAULTS / "wrapped.txt", "text")) == 3


@pytest.mark.parametrize(
    "line",
    [
        "Peter Dunn works for Acme in Denver.",
        "Peter Dunn works for Acme in the U.S.",
        "Dunn leaves Acme for a rival in the U.S. after ten years",
        "Dunn leaves Acme Corp. for a rival in Denver",
        "He left. <e1>Dunn</e1> works for <e2>Acme</e2> in Denver",
    ],
)
def test_lines_of_one_length_stay_documents(save, line):
    assert len(read(save(f"{line}\n" * 5))) == 5


def test_a_sentence_of_a_pdf_runs_over_its_pages(save):
    bodies = (
        "Mia ran.\nOde left.\nPeter Dunn works for Acme Cor-\nporation and for Rolls-\nRoyce and",
        "Hexa in Denver.\nKai stayed.\nTom came.",
    )
    pages = (f"Acme report\n{body}\nPage {n}" for n, body in enumerate(bodies, 1))
    with pytest.warns(InputWarning, match="running head"):
        [document] = read(save(pdf_file(*pages)))
    assert sentences(document)[1:4] == [
        "Ode left.",
        "Peter Dunn works for Acme Corporation and for Rolls-Royce and Hexa in Denver.",
        "Kai stayed.",
    ]


def test_a_pdf_or_a_page_without_text_is_named(save):
    with pytest.raises(InputError, match=r"scan.pdf: this PDF has no text.*OCR"):
        read(save(pdf_file(""), "scan.pdf"))
    with pytest.warns(InputWarning, match="some.pdf, page 2: a page has no text"):
        read(save(pdf_file("Mia runs.", ""), "some.pdf"))


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.pdf", lambda: pdf_file("Mia runs.", password="x"), "PDF cannot be read.*password"),
        ("a.pdf", lambda: b"%PDF-1.4 cut short", "PDF cannot be read"),
        ("a.docx", lambda: word_file()[:3000], "Word file cannot be read"),
        ("a.html", lambda: "<div>" * 5000 + "Mia runs.", "HTML cannot be read"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(save, name, content, problem):
    with pytest.raises(InputError, match=f"{name}: th(is|e) {problem}"):
        read(save(content(), name))


def test_a_word_file_is_measured_before_it_is_unpacked(save, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="UNPACKED_BYTES"):
        read(save(word_file()))


def test_ids_name_the_file_and_differ_across_inputs(save, tmp_path):
    first, second = (save("Mia runs.\n\nOde left.", f"{name}/x/a.txt") for name in "ab")

    def ids(source):
        return [document.id for document in read(source)]

    assert ids(first) == ids([first]) == ["1", "3"]
    assert ids(tmp_path / "a") == ["x/a.txt:1", "x/a.txt:3"]
    both = ["a/x/a.txt:1", "a/x/a.txt:3", "b/x/a.txt:1", "b/x/a.txt:3"]
    assert ids(tmp_path) == ids([tmp_path / "a", tmp_path / "b"]) == ids([first, second]) == both
    assert len({*ids(iter([first, second]))}) == 4


def test_annotated_files_have_their_path_as_id_but_gold_keeps_its_digest(save, tmp_path):
    for name in "ab":
        save("Mia runs.", f"{name}/doc.txt")
        save("T1\tPER 0 3\tMia", f"{name}/doc.ann")
    assert [document.id for document in read(tmp_path)] == ["a/doc", "b/doc"]
    assert [document.id for document in stream(tmp_path, as_gold=True)] == ["doc", "doc"]
