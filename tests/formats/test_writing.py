import csv
import gzip
import io
import json
import math
from itertools import pairwise
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syntaxre import Document, Frame, InputError, InputWarning, Relation, Span
from syntaxre.formats import detect_format, from_dict, read, to_dict, write

names = st.text(min_size=1, max_size=4)
labels, scores = st.none() | names, st.none() | st.floats(0, 1)


@st.composite
def documents(draw):
    words = draw(st.lists(names | st.sampled_from(["-LRB-", "<e1>", "\u2028", "a"]), max_size=6))
    if not words:
        return Document([], text=draw(st.none() | st.text()))
    word = st.integers(0, len(words) - 1)
    spans = st.builds(
        lambda a, b, *rest: Span(min(a, b), max(a, b) + 1, *rest), word, word, labels, scores
    )
    column = st.none() | st.lists(names, min_size=len(words), max_size=len(words))
    entities = draw(st.lists(spans, min_size=1, max_size=3))
    entity = st.integers(0, len(entities) - 1)
    fields = {}
    if draw(st.booleans()):
        fields["heads"] = [draw(st.sampled_from([None, *range(i)])) for i in range(len(words))]
        fields["deprels"] = draw(column)
    if draw(st.booleans()):
        text, offsets = "", []
        for item in words:
            text += draw(st.sampled_from(["", " ", "\r\n", "a"])) + item
            offsets.append((len(text) - len(item), len(text)))
        fields |= {"text": text, "offsets": offsets, "provisional": draw(st.booleans())}
    else:
        fields["text"] = draw(labels)
    return Document(
        words,
        entities=entities,
        relations=draw(st.lists(st.builds(Relation, entity, entity, labels, scores), max_size=2)),
        frames=draw(st.lists(st.builds(Frame, word, st.lists(spans, max_size=2)), max_size=2)),
        id=draw(st.none() | st.text()),
        pos=draw(column),
        meta=draw(st.dictionaries(names, labels | st.lists(scores, max_size=2), max_size=2)),
        sentence_starts=draw(st.none() | st.sets(word).map(lambda starts: sorted({0, *starts}))),
        **fields,
    )


def written(documents, format):
    write(documents, output := io.StringIO(), format)
    return output.getvalue()


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(document=documents())
def test_any_document_survives_writing_and_reading(tmp_path_factory, document):
    path = tmp_path_factory.getbasetemp() / "round-trip"
    write([document, document], path)
    assert read(path) == [document, document]
    assert from_dict(to_dict(document)) == document


def test_the_record():
    document = Document.from_text("Hi Mia", [Span(3, 6, "PER", 0.5)], id="a")
    assert to_dict(document) == {
        "id": "a",
        "text": "Hi Mia",
        "words": ["Hi", "Mia"],
        "provisional": True,
        "entities": [
            {"start": 1, "end": 2, "label": "PER", "score": 0.5, "start_char": 3, "end_char": 6}
        ],
        "relations": [],
        "frames": [],
    }


def test_gzip_and_lone_surrogates(tmp_path):
    path, document = tmp_path / "new" / "out.jsonl.gz", Document(["ë", "\ud83d"])
    write([document], path)
    assert '["ë", "\\ud83d"]' in gzip.decompress(path.read_bytes()).decode()
    assert read(path) == [document]


def test_a_stream_that_is_not_utf8():
    output = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    write([Document(["ë🙂"])], output)
    assert rb'["\u00eb\ud83d\ude42"]' in output.buffer.getvalue()
    with pytest.raises(InputError, match="PYTHONUTF8"):
        write([Document(["ë"])], output, "conll")


def test_a_failed_write_leaves_the_old_file(save, tmp_path):
    path = save("old")
    with pytest.raises(InputError, match="exactly one labelled pair"):
        write([Document(["Hi"])], path, "semeval")
    assert path.read_text() == "old"
    assert [*tmp_path.iterdir()] == [path]


def test_semeval_answers(samples):
    assert written(read(samples / "semeval.txt"), "semeval") == "1\tleads\n2\tOther\n"


def test_bio_columns_keep_the_outer_entity():
    entities = [Span(0, 1, "LOC"), Span(0, 2, "ORG")]
    document = Document(["Oslo", "Bank", "Hi"], entities=entities, sentence_starts=[0, 1, 2])
    with pytest.warns(InputWarning, match="overlapping"):
        assert written([document], "conll") == "Oslo\tB-ORG\nBank\tI-ORG\n\nHi\tO\n\n"


def test_props_columns():
    frames = [Frame(2), Frame(0, [Span(1, 3, "A1")])]
    assert written(
        [Document(["Let", "it", "go"], frames=frames), Document(["Hi"])], "conll2005"
    ) == ("Let\t(V*)\t*\n-\t(A1*\t*\ngo\t*)\t(V*)\n\n-\n\n")


def test_props_have_a_block_for_each_sentence():
    words, starts = ["Go", "now", "Eat", "it"], [0, 2]
    document = Document(
        words, frames=[Frame(0), Frame(2, [Span(3, 4, "A1")])], sentence_starts=starts
    )
    assert written([document], "conll2005") == "Go\t(V*)\n-\t*\n\nEat\t(V*)\n-\t(A1*)\n\n"
    with pytest.warns(InputWarning, match="reaches across"):
        text = written([document.replace(frames=[Frame(0, [Span(3, 4, "A1")])])], "conll2005")
    assert text == "Go\t(V*)\n-\t*\n-\t*\n-\t(A1*)\n\n"


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("p.csv", "csv"),
        ("p.TSV.gz", "csv"),
        ("p.bio", "conll"),
        ("p.json", "jsonl"),
        ("p", "jsonl"),
    ],
)
def test_the_extension_chooses_the_format(tmp_path, name, format):
    documents = [Document(["Mia", "left"], entities=[Span(0, 1, "PER")])]
    write(documents, path := tmp_path / name)
    assert (detect_format(path), read(path)[0].entities) == (format, documents[0].entities)
    write(documents, path, "jsonl")
    assert read(path) == documents


def test_an_extension_that_cannot_be_kept_is_refused(tmp_path):
    for name in ("p.conllu", "p.xlsx", "p.parquet"):
        with pytest.raises(InputError, match=r"cannot write a \.\w+ file"):
            write([], tmp_path / name)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("format", ["jsonl", "label-studio", "prodigy"])
def test_output_is_valid_json_whatever_the_scores(format):
    document = Document(
        ["a"], entities=[Span(0, 1, "X", math.nan)], relations=[Relation(0, 0, "r", math.inf)]
    )
    with pytest.warns(InputWarning, match="the score (nan|inf) was not written"):
        text = written([document], format)
    assert json.loads(text, parse_constant=pytest.fail)
    assert "score" not in text


def test_a_stream_gets_each_document_before_the_next_is_asked_for():
    output = io.TextIOWrapper(io.BytesIO(), "utf-8")

    def documents():
        yield Document(["Hi"])
        assert output.buffer.getvalue().endswith(b"\n")

    write(documents(), output)


pieces = st.sampled_from(
    [
        "Mia",
        "é",
        "e\u0301",
        "😀",
        "👩\u200d🔬",
        "北京",
        "=1",
        "'",
        '"',
        ",",
        "\\n",
        "#",
        "<e1>",
        "007",
    ]
)
gaps = st.sampled_from(["", " ", "  ", "\r\n", "\n", "\t", "\xa0"])
kinds = st.sampled_from([None, "PER", "Größe", "per:title", "A(e1,e2)", "-X"])


@st.composite
def predictions(draw):
    text = draw(gaps) + "".join(
        map("".join, draw(st.lists(st.tuples(pieces, gaps), min_size=1, max_size=8)))
    )
    edge = st.sampled_from([i for i, character in enumerate(text) if not character.isspace()])
    spans = st.builds(lambda a, b, label: Span(min(a, b), max(a, b) + 1, label), edge, edge, kinds)
    entities = draw(st.lists(spans, max_size=4, unique=True))
    entity = st.sampled_from(range(len(entities)))
    links = (
        draw(st.lists(st.builds(Relation, entity, entity, kinds), max_size=3)) if entities else []
    )
    meta = draw(st.sampled_from([{}, {"URL": "=ü😀", "pages": [[1], None]}]))
    id = draw(st.sampled_from(["a", "A", "../ü 1", "007", "README", "=a"]))
    return Document.from_text(text, entities, links, id=id, meta=meta)


def content(document):
    spans = [(*document.char_span(span), span.label) for span in document.entities]
    links = [(spans[link.head], spans[link.tail], link.label) for link in document.relations]
    return document.id, document.text, document.meta, sorted(spans, key=repr), links


@pytest.mark.filterwarnings(
    "error::syntaxre.InputWarning", "ignore:.*(its prediction was read|doccano drops)"
)
@pytest.mark.parametrize("format", ["label-studio", "doccano", "prodigy", "brat", "csv", "tsv"])
@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(documents=st.lists(predictions(), min_size=1, max_size=2, unique_by=lambda d: d.id))
def test_what_people_correct_reads_back(tmp_path_factory, format, documents):
    with TemporaryDirectory(dir=tmp_path_factory.getbasetemp()) as folder:
        write(documents, f"{folder}/out", format)
        found = read(f"{folder}/out")
    assert sorted(map(content, found), key=repr) == sorted(map(content, documents), key=repr)


def test_each_tool_gets_its_own_units_and_keys():
    spans = [Span(2, 5, "PER"), Span(9, 17, "LOC")]
    documents = [Document.from_text("😀 Mia in New Oslo", spans, [Relation(0, 1, "in")])]
    entity = json.loads(written(documents, "doccano"))["entities"][0]
    assert (entity["start_offset"], entity["end_offset"]) == (3, 6)
    [task] = json.loads(written(documents, "label-studio"))
    assert task["predictions"][0]["result"][0]["value"]["start"] == 2
    [link] = json.loads(written(documents, "prodigy"))["relations"]
    assert (link["head"], link["child"], link["child_span"]["token_start"]) == (1, 4, 3)
    assert json.loads(written([], "label-studio")) == []


@pytest.mark.filterwarnings("ignore:.*its prediction was read")
@pytest.mark.parametrize("format", ["label-studio", "doccano", "prodigy", "csv"])
def test_words_without_text_are_joined_and_frames_are_named(save, format):
    document = Document(["Mia", "left"], entities=[Span(1, 2, "X")], frames=[Frame(1)], id="a")
    with pytest.warns(InputWarning, match="frames were not written"):
        text = written([document], format)
    [found] = read(save(text))
    assert content(found) == ("a", "Mia left", {}, [(4, 8, "X")], [])


def test_brat_needs_a_new_folder(tmp_path):
    documents = [Document(["Mia"], entities=[Span(0, 1, "PER")], id="a")] * 2
    with pytest.raises(InputError, match="brat is written as a folder"):
        written(documents, "brat")
    write(documents, tmp_path, "brat")
    assert (tmp_path / "a.ann").read_text() == "T1\tPER 0 3\tMia\n"
    assert "[entities]\nPER\n" in (tmp_path / "annotation.conf").read_text()
    assert [document.id for document in read(tmp_path)] == ["a", "a"]
    with pytest.raises(InputError, match="not empty"):
        write(documents, tmp_path, "brat")


@pytest.mark.parametrize(
    "text", ["=1+1", " +A1", "-2", "@SUM(A1)", "\tx", "'=1", "007", "1/2", "1e5", "SEPT2", "TRUE"]
)
def test_a_cell_stays_text_in_a_spreadsheet(text):
    document = Document.from_text(text, id="12")
    [_, row] = csv.reader(io.StringIO(written([document], "csv")))
    assert row[:2] == ["12", f"'{text}"]


def test_a_table_does_not_repeat_a_long_text(save):
    document = Document(["word"] * 1000, entities=[Span(i, i + 1, "X") for i in range(1000)])
    assert len(text := written([document], "csv")) < 100_000
    assert read(save(text))[0].entities == document.entities


def test_a_row_of_one_entity_has_its_score():
    document = Document(["Mia"], entities=[Span(0, 1, "PER", 0.5)])
    [row] = csv.DictReader(io.StringIO(written([document], "csv")))
    assert (row["head"], row["head_type"], row["score"]) == ("Mia", "PER", "0.5")


@pytest.mark.parametrize(
    ("format", "lost"),
    [("conll", ["relations", "frames"]), ("conll2005", ["entities", "relations"])],
)
def test_columns_name_what_they_cannot_hold(recwarn, format, lost):
    written([Document(["a"], None, None, [Span(0, 1, "X")], [Relation(0, 0)], [Frame(0)])], format)
    assert [str(w.message) for w in recwarn] == [
        f'"a": {name} were not written; write jsonl to keep them' for name in lost
    ]


@st.composite
def flat_spans(draw):
    """Words, of which the first is in no span, and spans that do not overlap."""
    words = ["Go", *draw(st.lists(pieces, min_size=1, max_size=8))]
    edges = sorted(draw(st.sets(st.integers(1, len(words)))))
    spans = [Span(a, b, draw(st.sampled_from([None, "A1", "Größe"]))) for a, b in pairwise(edges)]
    return words, [span for span in spans if span.label]


@pytest.mark.filterwarnings("error::syntaxre.InputWarning")
@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(sentence=flat_spans())
def test_columns_read_back(tmp_path_factory, sentence):
    (words, spans), path = sentence, tmp_path_factory.getbasetemp() / "columns"
    tagged = Document(words, entities=spans, sentence_starts=[0])
    write([tagged], path, "conll")
    assert read(path) == [tagged]
    framed = tagged.replace(entities=[], frames=[Frame(0, spans)])
    props = written([framed], "conll2005").splitlines()
    path.write_bytes("".join(f"{a}\t{b}\n" for a, b in zip(words, props, strict=False)).encode())
    assert read(path) == [framed]
