"""SemEval-2010 Task 8: ``id TAB "marked sentence"``, then a label and a comment if labelled."""

import re
from collections.abc import Iterator, Sequence

from syntaxre.errors import InputError
from syntaxre.formats.columns import after_title
from syntaxre.formats.files import File, Line
from syntaxre.text.document import Document
from syntaxre.text.raw.markup import MARKER

_SENTENCE = re.compile(r'\s*(\d+)(?:[ \t]+(?=")| *\t\s*)(\S.*)')
_COMMENT = re.compile(r'\s*"?(comment\b|#)', re.IGNORECASE)
_LABEL = re.compile(r"[\w-]+\(e[12], ?e[12]\)|Other|Comment:.*")
_RECORD_LINES = 100


def matches(file: File) -> bool:
    marked = [line.strip() for line in file.head if MARKER.search(line)]
    found = [match[2] for line in marked if (match := _SENTENCE.match(line))]
    # With further cells after the sentence, this is a table.
    alone = [text for text in found if "\t" not in text and (text[0] != '"' or text[-1] == '"')]
    labels = sum(bool(_LABEL.fullmatch(line.strip())) for line in file.head)
    return bool(marked) and (2 * len(alone) >= len(marked) or 2 * labels > len(marked))


def read(file: File) -> Iterator[Document]:
    labelled = False
    for record in _records(file):
        with file.report.guard(file.at(record[0].number)) as where:
            document = _document(record, file)
            if document.relations[0].label is not None:
                labelled = True
            elif labelled or len(record) > 1:
                raise InputError("the sentence has no label; write it on the next line", where)
            yield document


def _records(file: File) -> Iterator[list[Line]]:
    record: list[Line] = []
    for line in after_title(file, _starts_record):
        if record and (_starts_record(line.text) or len(record) > _RECORD_LINES):
            yield record
            record = []
        if line.text.strip():
            record.append(line)
    if record:
        yield record


def _starts_record(text: str) -> bool:
    return bool(_SENTENCE.match(text) or (MARKER.search(text) and not _COMMENT.match(text)))


def _document(record: Sequence[Line], file: File) -> Document:
    match = _SENTENCE.match(record[0].text.rstrip())
    if not match or not MARKER.search(text := match[2]):
        raise InputError('expected a line such as 1 TAB "The <e1>cup</e1> holds <e2>tea</e2>."')
    if text.startswith('"'):
        if not text.endswith('"'):
            raise InputError("the sentence lacks its closing quote; keep it whole on one line")
        text = text[1:-1]
    if text.startswith('""') and text.endswith('""'):  # quoted again by a spreadsheet
        text = text.replace('""', '"')[1:-1]
    labels = [line for line in record[1:] if not _COMMENT.match(line.text)]
    if len(labels) > 1:
        raise InputError(
            f'{labels[1].text!r:.60} follows the label; remove it, or put "Comment:" before it',
            file.at(labels[1].number),
        )
    label = labels[0].text.strip().strip('"') or None if labels else None
    if label and label.count("(") != label.count(")"):
        raise InputError(f"the label {label!r:.60} is cut short", file.at(labels[0].number))
    where = file.at(record[0].number)
    document = Document.from_marked(text, label, sentence_starts=[0], id=match[1], source=where)
    if not document.relations and (document.entities or label):
        raise InputError("has no pair; mark it as <e1>...</e1> and <e2>...</e2>", where)
    return document
