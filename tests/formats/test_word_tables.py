"""Tagged words as data scientists keep them: a word a row, or lists in cells."""

import json

import numpy as np
import pandas as pd
import pytest

from syntaxre import InputError, InputWarning, read
from tests.formats.test_tables import saved

WORDS = [["Ilse", "Varga", "left", ",", "1999"], ["O'Neil", "stayed"]]
TAGS = [["B-PER", "I-PER", "O", "O", "O"], ["B-PER", "O"]]
ROWS = [
    (n, i, word, tag)
    for n, sentence in enumerate(zip(WORDS, TAGS, strict=True))
    for i, (word, tag) in enumerate(zip(*sentence, strict=True))
]


def check(source):
    documents = read(source)
    assert [[*d.words] for d in documents] == WORDS
    assert [(d.span_text(e), e.label) for d in documents for e in d.entities] == [
        ("Ilse Varga", "PER"),
        ("O'Neil", "PER"),
    ]


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "table",
    [
        [{"sentence_id": n, "words": word, "labels": tag} for n, _, word, tag in ROWS],
        [{"Token": word, "NER": tag, "Sent": f"s{n}"} for n, _, word, tag in ROWS],
        [
            {"Sentence #": "" if i else f"Sentence: {n + 1}", "Word": word, "POS": "X", "Tag": tag}
            for n, i, word, tag in ROWS
        ],
        [{"sent_id": n, "position": i, "word": word, "tag": tag} for n, i, word, tag in ROWS],
    ],
)
def test_a_word_a_row(save, tmp_path, table, separator, index):
    check(save((frame := pd.DataFrame(table)).to_csv(sep=separator, index=index), "data.csv"))
    check(frame)
    if index and separator == ",":
        for format in ("parquet", "xlsx"):
            check(saved(frame, tmp_path, format))


@pytest.mark.parametrize(
    "names", [("tokens", "ner_tags"), ("words", "labels"), ("Tokens", "NER tags")]
)
@pytest.mark.parametrize("cell", [str, json.dumps, lambda row: str(np.array(row))])
def test_lists_in_cells(save, tmp_path, names, cell):
    frame = pd.DataFrame(
        {name: map(cell, rows) for name, rows in zip(names, (WORDS, TAGS), strict=True)}
    )
    check(save(frame.to_csv(index=False), "data.csv"))
    check(saved(frame, tmp_path, "xlsx"))


def test_a_list_that_numpy_has_cut_short_is_refused(save):
    cells = {"tokens": [str(np.array(["a"] * 2000))], "ner_tags": [str(np.array(["O"] * 2000))]}
    with pytest.raises(InputError, match=r"data\.csv:2"):
        read(save(pd.DataFrame(cells).to_csv(index=False), "data.csv"))


def test_sentences_that_are_mixed_up_are_named(save):
    with pytest.warns(InputWarning, match="id occurs again"):
        read(save("sentence_id,word,tag\n0,a,O\n1,b,O\n0,c,B-X\n", "data.csv"))


@pytest.mark.parametrize("tag", ["b-per", "B_PER", "PER-B"])
def test_a_misspelt_scheme_does_not_pass_for_bare_labels(save, tag):
    with pytest.raises(InputError):
        read(save(f"Mia\t{tag}\nruns\tO\nit\tO\n", "data.bio"))
