import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syntaxre import Document, Frame, InputError, InputWarning, Relation, Span
from syntaxre.formats import from_dict, read, to_dict, write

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
