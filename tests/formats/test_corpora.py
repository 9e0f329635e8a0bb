"""The published counts of public corpora."""

import runpy
import tarfile
from pathlib import Path

import pytest

from syntaxre.formats import attach_trees, read, stream

pytestmark = pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")


def counts(source):
    sizes = [(1, len(document.entities), len(document.relations)) for document in stream(source)]
    return tuple(map(sum, zip(*sizes, strict=True)))


def unpack(archive, folder):
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("semeval/TRAIN_FILE.TXT", (8000, 16000, 8000)),
        ("semeval/TEST_FILE.txt", (2717, 5434, 2717)),
        ("uner-ewt/en_ewt-ud-test.iob2", (2077, 1088, 0)),
        ("uner-bosque/pt_bosque-ud-test.iob2.gz", (1167, 1215, 0)),
        ("crossre", (504 + 1801 + 2046, 25110, 2213 + 7891 + 8772)),
        ("samples/opennre", (1493, 2986, 1493)),
        ("samples/dygiepp", (10, 154, 65)),
        ("samples/spert", (23, 130, 125)),
        ("samples/conllu", (10, 0, 0)),
    ],
)
def test_documents_entities_and_relations(corpora, name, expected):
    assert counts(corpora / name) == expected


@pytest.mark.parametrize(
    ("name", "trees", "expected"),
    [
        ("semeval/TEST_FILE_FULL.TXT", "semeval-corenlp/test.txt", 2717),
        ("uner-bosque/pt_bosque-ud-dev.iob2.gz", "ud-bosque/pt_bosque-ud-dev.conllu.gz", 1172),
    ],
)
def test_every_sentence_finds_its_tree(corpora, name, trees, expected):
    documents, unmatched = attach_trees(read(corpora / name), corpora / trees)
    assert (sum(document.heads is not None for document in documents), unmatched) == (expected, [])


def test_wet_lab_protocols(corpora, tmp_path):
    unpack(corpora / "wlp-brat/wlp.tar.gz", tmp_path)
    # The relations are the R lines and the arguments of events.
    assert counts(tmp_path / "train") == (374, 35477, 12005 + 13338)
    assert counts(tmp_path / "dev") == (123, 12294, 4287 + 4872)


def test_the_propbank_example(corpora, tmp_path):
    unpack(corpora / "propbank-ewt/gold_skel.tar.gz", tmp_path)
    script = runpy.run_path(str(Path(__file__).parents[2] / "examples/propbank_ewt.py"))
    script["convert"](tmp_path, corpora / "ud-ewt", tmp_path)
    expected = {
        "train": (12537, 40466, 81338),
        "dev": (1970, 4974, 9573),
        "test": (2061, 4798, 9326),
    }
    for split, sizes in expected.items():
        documents = read(tmp_path / f"{split}.jsonl")
        frames = [frame for document in documents for frame in document.frames]
        spans = sum(span.label not in ("V", "C-V") for f in frames for span in f.arguments)
        assert (len(documents), len(frames), spans) == sizes
        assert all(document.heads and document.pos for document in documents)
