import hashlib
import io
import sys
import threading
import tracemalloc
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest

from syntaxre import Document, InputError, InputWarning, Span
from syntaxre.formats import detect_format, downloads, read, stream

MARKED = "<e1>Mia</e1> runs <e2>Zorbo</e2>."


class Dataset(list):
    """What we use of a Hugging Face dataset."""

    def __init__(self, rows, **features):
        super().__init__(rows)
        self.features = features


def test_an_iterable_mixes_paths_documents_and_dicts(samples):
    own = Document(["Hi"], id="own")
    documents = read([samples / "pairs.csv", own, {"text": MARKED, "id": 7}])
    assert [document.id for document in documents] == ["a", "b", "own", "7"]
    assert documents[-1].source == "<records>:3"


def test_class_numbers_are_named_through_features():
    names = SimpleNamespace(names=["O", "B-PER"])
    rows = [{"sentence": MARKED, "relation": 1}, {"sentence": MARKED, "relation": -1}]
    assert [d.relations[0].label for d in read(Dataset(rows, relation=names))] == ["B-PER", None]
    rows = [{"tokens": ["Hi", "Mia"], "ner_tags": [0, 1]}]
    [document] = read(Dataset(rows, ner_tags=SimpleNamespace(feature=names)))
    assert document.entities == (Span(1, 2, "PER"),)
    arrays = [{key: np.array(value) for key, value in rows[0].items()}]
    assert read(Dataset(arrays, ner_tags=SimpleNamespace(feature=names))) == [document]
    with pytest.raises(InputError, match="replace class numbers by their names"):
        read(rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jsonl"], "missing.jsonl: no such file"),
        (["A very long sentence. " * 40], "no such file"),
        (["semeval"], "semeval:train and semeval:test"),
        ([{"train": []}], "one split of a dataset"),
        (["-", "xml"], "unknown format 'xml'; choose from jsonl"),
    ],
)
def test_wrong_sources(arguments, message):
    with pytest.raises(InputError, match=message):
        read(*arguments)


def test_a_folder_is_read_in_order(save, tmp_path):
    for name in ("b.jsonl", "a/z.jsonl"):
        save(f'{{"text": "{name}"}}', name)
    for name in ("README.md", ".git/config"):
        save("Not data.", name)
    save("", "empty.txt")
    with pytest.warns(InputWarning, match=r"empty\.txt: the file is empty"):
        assert [document.text for document in read(tmp_path)] == ["a/z.jsonl", "b.jsonl"]
    assert detect_format(tmp_path) == "jsonl"
    save("Prose.", "c.txt")
    with pytest.raises(InputError, match=r"c\.txt: this reads as text"):
        read(tmp_path)


def test_a_release_folder_is_read_by_its_main_files(samples, save, tmp_path):
    save((samples / "roles.gold_conll").read_bytes(), "nw/a.v4_gold_conll")
    save("(TOP)", "nw/a.parse")
    save("(TOP)", "nw/b.parse")
    with pytest.warns(InputWarning, match=r"b\.parse: a file with no \*gold_conll"):
        assert [document.id for document in read(tmp_path)] == ["nw/a-0-0", "nw/a-0-1"]


@pytest.mark.parametrize("record", [b'{"text": "Hi"}\n', b"Hi\n", b"Hi\tO\n\n"])
def test_stdin_streams_and_stays_open(monkeypatch, record):
    pipe = io.BytesIO(record * 100_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
    documents = stream("-")
    first = next(documents)
    documents.close()
    assert (first.words, first.source) == (("Hi",), "<stdin>:1")
    assert pipe.tell() < 50_000


@pytest.mark.parametrize(
    ("opening", "line", "format"),
    [
        ("", "Mia runs Zorbo.", None),
        ("\n", MARKED, None),
        ("", '{"text": "Mia runs Zorbo."}', None),
        ("id,text\n", f"1,{MARKED}", None),
        ("id,text\n", f"1,{MARKED}", "csv"),
        ("", "Mia runs Zorbo.", "plain"),
    ],
)
def test_a_line_on_an_open_pipe_is_read_at_once(monkeypatch, opening, line, format):
    class Pipe:
        """Fails where a real pipe would wait."""

        def read1(self, size):
            return arrived.pop()

    arrived = [opening.encode()] * bool(opening)
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=Pipe()))
    documents = stream("-", format)
    for _ in range(2):
        arrived.insert(0, f"{line}\n".encode())
        assert next(documents).text == "Mia runs Zorbo."


@pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")
def test_other_formats_are_known_on_a_pipe_that_gives_a_line_at_a_time(samples, monkeypatch):
    for path in sorted(samples.iterdir()):
        if not path.name.startswith(("brat", "corenlp", "own_", "cas.xmi", "webanno")):
            lines = io.BytesIO(path.read_bytes())
            monkeypatch.setattr(
                sys, "stdin", SimpleNamespace(buffer=SimpleNamespace(read1=lines.readline))
            )
            assert read("-") == read(path), path.name


def test_plain_text_has_no_markers(save):
    documents = read(save(f"A lone <e1> tag\n\n{MARKED}\n"), "plain")
    assert [(d.id, d.text, d.entities) for d in documents] == [
        ("1", "A lone <e1> tag", ()),
        ("3", MARKED, ()),
    ]


@pytest.mark.parametrize("layout", ["{}\n", "[{}]"])
def test_memory_does_not_grow_with_the_file(save, layout):
    record = f'{{"words": ["{"a" * 20_000}"]}}'
    path = save(layout.format((",\n" if "[" in layout else "\n").join([record] * 500)))
    tracemalloc.start()
    count = sum(1 for _ in stream(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 500
    assert peak < path.stat().st_size / 10


@pytest.fixture
def server(samples, monkeypatch, tmp_path):
    monkeypatch.setenv("SYNTAXRE_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=samples)
    ) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield httpd
        httpd.shutdown()


def test_datasets_are_fetched_once_and_checksummed(server, samples, monkeypatch):
    def offer(file, checksum):
        url = f"http://127.0.0.1:{server.server_port}/{file}"
        monkeypatch.setitem(downloads.DATASETS, "semeval:train", (url, checksum))

    checksum = hashlib.sha256((samples / "semeval.txt").read_bytes()).hexdigest()
    offer("gone.txt", checksum)
    with pytest.raises(InputError, match=r"download failed.*gone\.txt yourself"):
        read("semeval:train")
    offer("semeval.txt", "0" * 64)
    with pytest.raises(InputError, match="wrong checksum"):
        read("semeval:train")
    offer("semeval.txt", checksum)
    assert read("semeval:train") == read(samples / "semeval.txt")
    server.shutdown()
    server.server_close()
    assert len(read("semeval:train")) == 2
