"""A parser of the user's own: its cache, and the recipe for Stanza."""

import importlib
import sys
from types import SimpleNamespace

import pytest

from syntaxre import Document, Span, TreeControl, cached_parser


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTAXRE_CACHE", str(tmp_path))


def test_a_function_parses_each_document_once_for_each_version():
    seen = []

    def parse(documents):
        seen.extend(document.words[0] for document in documents)
        return TreeControl("chain")(documents)

    a, b = Document(["a", "x"], meta={"k": 1}), Document(["b", "x"])
    assert cached_parser(parse, "1")([a, a]) == TreeControl("chain")([a, a])
    assert cached_parser(parse, "1")([b, a]) == TreeControl("chain")([b, a])
    cached_parser(parse, "2")([a])
    assert seen == ["a", "b", "a"]


def test_stanzas_heads_count_from_one_within_each_sentence(monkeypatch):
    def pipeline(sentences):
        def word(head):
            return SimpleNamespace(head=head, deprel="dep" if head else "root", upos="X")

        parsed = [SimpleNamespace(words=[*map(word, range(len(own)))]) for own in sentences]
        return SimpleNamespace(sentences=parsed)

    stanza = SimpleNamespace(Pipeline=lambda *_, **__: pipeline, __version__="1.10")
    monkeypatch.setitem(sys.modules, "stanza", stanza)
    parser = importlib.import_module("examples.stanza_parser").stanza_parser("en")
    text = Document.from_text("Mia left. Ode came back.", [Span(10, 13, "PER")])
    first, empty, last = parser([text, Document([]), Document(["Hi"])])
    assert first.heads == (None, 0, 1, None, 3, 4, 5)
    assert (first.span_text(first.entities[0]), empty.heads, last.heads) == ("Ode", (), (None,))
