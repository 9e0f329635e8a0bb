"""An extraction model's F1 on CoNLL04's test text, in the forms in which documents come.

The sentences are typed out as reports of five paragraphs, of four sentences each. Each form is
saved as a folder, and read with no options. A triple is right if its label, and the names and types
of both its entities, are those of a gold triple of the same report.

    syntaxre train extraction --train conll04/train.json --val conll04/dev.json --out model ...
    python benchmarks/forms.py model
"""

import argparse
import html
import os
import re
import tempfile
import textwrap
import warnings
from collections import Counter
from pathlib import Path

import docx
import fpdf
from common import running_text

import syntaxre

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("--data", type=Path, default=os.environ.get("SYNTAXRE_DATA"))
parser.add_argument("--split", default="test")
args = parser.parse_args()
warnings.simplefilter("ignore")


def in_groups(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def text_file(change, between="\n"):
    def save(paragraphs, path):
        path.write_text(between.join(map(change, paragraphs)), encoding="utf-8")

    return save


def with_list(paragraph):
    return f"The audit had two findings. (a) Prices rose. (b) Wages fell. {paragraph}"


def with_marks(mark):
    return lambda paragraph: re.sub(r"([A-Za-z]{3})(?=[a-z]{3})", rf"\1{mark}", paragraph)


def wrapped(paragraph):
    return textwrap.fill(paragraph, 72, break_long_words=False, break_on_hyphens=False)


def as_html(paragraph):
    linked = re.sub(r"\b[A-Z][a-z]{5,}", r'<a href="/wiki/\g<0>">\g<0></a>', html.escape(paragraph))
    return f"<h2>Next item</h2>\n<p>{wrapped(linked)}</p>"


def as_markdown(paragraph):
    escaped = re.sub(r"[`*_\[\]<&#]", r"\\\g<0>", paragraph)
    return "## Next item\n" + re.sub(r"\b[A-Z][a-z]{5,}", r"[**\g<0>**](/wiki/\g<0>)", escaped)


class Pages(fpdf.FPDF):
    def footer(self):
        self.set_y(-15)
        self.cell(text=f"Page {self.page_no()}")


def save_pdf(paragraphs, path):
    file = Pages(format="A5")
    file.set_font("Times", size=12)
    file.add_page()
    for paragraph in paragraphs:
        file.multi_cell(0, 6, f"Next item\n{paragraph}\n\n", new_x="LMARGIN")
    file.output(path)


def save_word(paragraphs, path):
    file = docx.Document()
    for paragraph in paragraphs:
        file.add_heading("Next item", 2)
        file.add_paragraph(paragraph)
    file.save(path)


FORMS = {
    "Clean, a paragraph a line": (".txt", text_file(str)),
    "An inline list before each paragraph": (".txt", text_file(with_list)),
    "Soft hyphens": (".txt", text_file(with_marks("\u00ad"))),
    "Zero-width spaces": (".txt", text_file(with_marks("\u200b"))),
    "Wrapped at 72 characters": (".txt", text_file(wrapped, "\n\n")),
    "HTML": (".html", text_file(as_html)),
    "Markdown": (".md", text_file(as_markdown, "\n\n")),
    "PDF": (".pdf", save_pdf),
    "Word": (".docx", save_word),
}


def triples(documents, report):
    def entity(document, number):
        span = document.entities[number]
        return re.sub(r"\W", "", "".join(document.words[span.start : span.end])), span.label

    return Counter(
        (report, entity(document, link.head), link.label, entity(document, link.tail))
        for document in documents
        for link in document.relations
    )


model = syntaxre.load(args.model)
reports = in_groups(syntaxre.read(args.data / f"conll04/{args.split}.json"), 20)
gold = sum((triples(report, number) for number, report in enumerate(reports)), Counter())
print("| Form | F1 | Against clean text |\n|---|---|---|")
scores = []
for name, (suffix, save) in FORMS.items():
    found = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for number, report in enumerate(reports):
            sentences = [running_text(document.words) for document in report]
            save([*map(" ".join, in_groups(sentences, 4))], Path(folder, f"{number}{suffix}"))
        for document in model.stream(syntaxre.read(folder, skip_faults=True)):
            found += triples([document], int(re.search(r"(\d+)\.\w+(:\d+)?$", document.source)[1]))
    scores.append(200 * (found & gold).total() / (found.total() + gold.total()))
    print(f"| {name} | {scores[-1]:.1f} | {scores[-1] - scores[0]:+.1f} |", flush=True)
