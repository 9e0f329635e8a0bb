import sqlite3
import subprocess
import sys
import warnings
from contextlib import closing

import pytest
import spacy
from spacy.language import Language

from syntaxre import Document, InputWarning, Span
from syntaxre.parsing import SpacyParser
from syntaxre.parsing.cache import ParseCache
from syntaxre.parsing.passages import Passage

TEXT = "We live in Norway. It rains."


@pytest.fixture
def parsed(monkeypatch):
    """The passages that reach a pipeline."""
    seen, to_spacy = [], Passage.to_spacy
    monkeypatch.setattr(Passage, "to_spacy", lambda p, vocab: seen.append(p) or to_spacy(p, vocab))
    return seen


def with_parser():
    nlp = spacy.blank("en")
    nlp.add_pipe("parser", config={"min_action_freq": 1})
    return nlp


def test_a_second_parser_reads_what_the_first_wrote(tmp_path, parsed):
    first = SpacyParser(cache=tmp_path, entities=True)([TEXT, TEXT])
    [again] = SpacyParser(cache=tmp_path, entities=True)(Document.from_text(TEXT, id="b"))
    assert again == first[0].replace(id="b")
    assert again.entities == (Span(3, 4, "GPE"),)
    assert len(parsed) == 1


def test_meta_is_kept_and_is_no_part_of_a_key(nlp, tmp_path, parsed):
    parser = SpacyParser(nlp, cache=tmp_path)
    for meta in ({"page": 1}, {"page": 2}, {}):
        documents = [Document.from_text(TEXT, meta=meta), Document(["Go"], meta=meta)]
        assert [document.meta for document in parser(documents)] == [meta, meta]
    assert len(parsed) == 2


def test_options_and_constraints_have_entries_of_their_own(nlp, tmp_path):
    free, joined = SpacyParser(nlp, cache=tmp_path)(
        [TEXT, Document.from_text(TEXT, [Span(11, 21)])]
    )
    assert (free.heads.count(None), joined.heads.count(None)) == (2, 1)
    assert "dep" not in joined.deprels[5:]
    assert SpacyParser(nlp, cache=tmp_path, entities=True)(TEXT)[0].entities == (Span(3, 4, "GPE"),)


def test_other_weights_never_share_entries(tmp_path, teach):
    nlp = with_parser()
    by_object = SpacyParser(nlp, cache=tmp_path)
    for heads, expected in ([1, 1, 1], (1, None, 1)), ([0, 0, 1], (None, 0, 1)):
        teach(nlp, heads).to_disk(tmp_path / "model")
        assert by_object("Mia runs Zorbo")[0].heads == expected
        assert (
            SpacyParser(tmp_path / "model", cache=tmp_path)("Mia runs Zorbo")[0].heads == expected
        )


def test_where_the_cache_lies(nlp, tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTAXRE_CACHE", str(tmp_path / "root"))
    SpacyParser(nlp, cache=False)(TEXT)
    assert not (tmp_path / "root").exists()
    SpacyParser(nlp)(TEXT)
    assert (tmp_path / "root/parses.sqlite").is_file()


def test_a_pipeline_that_cannot_be_serialised_is_not_cached(tmp_path):
    class Stubborn:
        def __call__(self, doc):
            return doc

        def to_bytes(self, exclude):
            raise NotImplementedError

    Language.factory("stubborn", func=lambda nlp, name: Stubborn())
    nlp = spacy.blank("en")
    nlp.add_pipe("stubborn")
    with pytest.warns(InputWarning, match="not cached"):
        assert SpacyParser(nlp, cache=tmp_path)("a b")[0].words == ("a", "b")
    assert not any(tmp_path.iterdir())


def test_an_unusable_folder_costs_one_warning(parser, nlp, tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(InputWarning, match="set SYNTAXRE_CACHE") as caught:
        documents = SpacyParser(nlp, cache=tmp_path / "file/cache", batch_size=1)([TEXT, "Go"])
    assert documents == parser([TEXT, "Go"])
    assert len(caught) == 1


@pytest.mark.parametrize(
    "pragma", ["query_only = ON", "max_page_count = 3"], ids=["read-only", "full"]
)
def test_a_cache_that_cannot_grow_is_still_read(tmp_path, monkeypatch, pragma):
    cache, connect = ParseCache(tmp_path), sqlite3.connect
    cache.write({b"old": 1})

    def limited(*args, **options):
        database = connect(*args, **options)
        database.execute(f"PRAGMA {pragma}")
        return database

    monkeypatch.setattr(sqlite3, "connect", limited)
    with pytest.warns(InputWarning, match="cannot be written"):
        cache.write({b"new": [*range(10_000)]})
    assert cache.read([b"old", b"new"]) == {b"old": 1}


@pytest.mark.parametrize("intact", [0, 200, 4096])
def test_a_damaged_file_starts_afresh(tmp_path, intact):
    cache = ParseCache(tmp_path)
    cache.write({b"key": 1})
    cache.path.write_bytes(cache.path.read_bytes()[:intact] + b"\xff" * 9000)
    with pytest.warns(InputWarning, match="damaged"):
        assert cache.read([b"key"]) == {}
    cache.write({b"key": 2})
    assert cache.read([b"key"]) == {b"key": 2}


def test_a_damaged_value_is_a_miss(tmp_path):
    cache = ParseCache(tmp_path)
    cache.write({b"key": [1, 2, 3]})
    with closing(sqlite3.connect(cache.path)) as database, database:
        [(value,)] = database.execute("SELECT value FROM parses")
        database.execute("UPDATE parses SET value = ?", [value[:4] + b"!" + value[5:]])
    assert cache.read([b"key"]) == {}


def run(code, *arguments):
    prelude = (
        "import os, sys, pathlib; from syntaxre.parsing.cache import ParseCache\n"
        "cache = ParseCache(pathlib.Path(sys.argv[1]))\n"
    )
    return subprocess.Popen([sys.executable, "-W", "error", "-c", prelude + code, *arguments])


def test_concurrent_processes_lose_nothing(tmp_path):
    code = "for i in range(20): cache.write({f'{sys.argv[2]}{i}'.encode(): i})"
    assert [process.wait() for process in [run(code, tmp_path, name) for name in "abc"]] == [0] * 3
    expected = {f"{name}{i}".encode(): i for name in "abc" for i in range(20)}
    assert ParseCache(tmp_path).read(expected) == expected


def test_a_write_that_is_cut_short_stores_nothing_and_loses_nothing(tmp_path):
    cache = ParseCache(tmp_path)
    cache.write({b"old": 1})
    size = cache.path.stat().st_size
    code = """
import sqlite3

class Dying(bytes):
    pass

sqlite3.register_adapter(Dying, lambda key: os._exit(9))
large = {str(i).encode(): os.urandom(100_000).hex() for i in range(40)}
cache.write({b"old": 2, **large, Dying(b"last"): 3})
"""
    assert run(code, tmp_path).wait() == 9
    assert cache.path.stat().st_size > size + 1_000_000  # half of the write has reached the file
    with warnings.catch_warnings(action="error"):
        assert cache.read([b"old", b"0", b"39", b"last"]) == {b"old": 1}
        cache.write({b"new": 4})
        assert cache.read([b"old", b"new"]) == {b"old": 1, b"new": 4}
