import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc

from syntaxre import Document, Frame, InputError, Relation, Span
from syntaxre.parsing import SpacyParser, passages


def sentences(document):
    return [document.span_text(sentence) for sentence in document.sentences]


def assert_one_tree_each(document):
    for sentence in document.sentences:
        heads = document.heads[sentence.start : sentence.end]
        assert heads.count(None) == 1
        assert all(head is None or sentence.start <= head < sentence.end for head in heads)


@Language.component("every_word_a_tree")
def every_word_a_tree(doc):
    for token in doc:
        token.dep_ = "top"
    return doc


@Language.component("undeclared_merger")
def undeclared_merger(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    return doc


def blank_with(*components):
    nlp = spacy.blank("en")
    for component in components:
        nlp.add_pipe(component)
    return nlp


def test_raw_text(parser):
    [document] = parser(["<e1>Mia</e1> runs a <e2>bank</e2>.  She likes it."])
    assert document.words == ("Mia", "runs", "a", "bank", ".", "She", "likes", "it", ".")
    assert document.heads == (1, None, 3, 1, 1, 6, None, 6, 6)
    assert document.deprels[:5] == ("nsubj", "ROOT", "det", "dobj", "punct")
    assert document.pos[:5] == ("PROPN", "VERB", "DET", "NOUN", "PUNCT")
    assert document.sentence_starts == (0, 5)
    assert document.entities == (Span(0, 1), Span(3, 4))
    assert document.relations == (Relation(0, 1),)
    assert not document.provisional


def test_raw_text_parses_as_in_spacy_itself(parser, nlp):
    corpus = Path(__file__).parents[2] / "syntaxre/cli/demo_corpus.tsv"
    lines = corpus.read_text("utf-8").splitlines()[1:40]
    texts = [Document.from_marked(line.split("\t")[0]).text for line in lines]
    texts += ["I can't, won't and ain't gonna go 'cause y'all don't wanna.", "Let's see 'em."]
    for document, doc in zip(parser(texts), nlp.pipe(texts), strict=True):
        assert document.words == tuple(token.text for token in doc)
        assert document.heads == tuple(None if t.head.i == t.i else t.head.i for t in doc)
        assert document.deprels == tuple(token.dep_ for token in doc)


def test_the_parser_sees_the_tokenizers_norms():
    seen = []
    Language.component("norm_reader", func=lambda doc: seen.extend(t.norm_ for t in doc) or doc)
    SpacyParser(blank_with("norm_reader"), cache=False)("I won't")
    assert seen == ["i", "will", "not"]


def test_the_parser_sees_real_spaces_or_likely_ones():
    seen = []
    Language.component("text_reader", func=lambda doc: seen.append(doc.text) or doc)
    words = ["Mia", "'s", "-LRB-", "$", "5", "-RRB-", "tip", "."]
    documents = [Document(words), Document(["a", ",", "b"], text="a ,b")]
    SpacyParser(blank_with("text_reader"), cache=False)(documents)
    assert seen == ["Mia's ($5) tip.", "a ,b"]


def test_annotations_follow_the_new_words(parser):
    text = "Don't sell Zorbolabs."
    frame = Frame(6, [Span(11, 20, "ARG1")])
    given = Document.from_text(text, [Span(11, 16, "ORG")], frames=[frame], id="a", source="f:1")
    [document] = parser([given])
    assert document.words == ("Do", "n't", "sell", "Zorbo", "labs", ".")
    assert document.entities == (Span(3, 4, "ORG"),)
    assert document.frames == (Frame(2, [Span(3, 5, "ARG1")]),)
    assert (document.id, document.source, document.text) == ("a", "f:1", text)
    assert_one_tree_each(document)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the cat sat on\n\nthe mat", ["the cat sat on", "the mat"]),
        ("the cat sat on\r\n \r\nthe mat", ["the cat sat on", "the mat"]),
        ("the cat sat on\r\nthe mat", ["the cat sat on\r\nthe mat"]),
        ("the cat sat on.\nthe mat", ["the cat sat on.", "the mat"]),
        ('she said "stop!"\nand left', ['she said "stop!"', "and left"]),
        ("We met Dr.\nSmith today.", ["We met Dr.\nSmith today."]),
    ],
)
@pytest.mark.parametrize("blank", [False, True])
def test_line_breaks(parser, blank, text, expected):
    [document] = (SpacyParser("blank:en") if blank else parser)(text)
    assert sentences(document) == expected


@pytest.mark.parametrize("blank", [False, True])
def test_no_sentence_starts_inside_a_span(parser, blank):
    parser = SpacyParser("blank:en") if blank else parser
    text = "I saw it. We loved it. Go home."
    free, entity, argument = parser(
        [
            text,
            Document.from_text(text, [Span(6, 12)]),
            Document.from_text(text, frames=[Frame(2, [Span(6, 12, "ARG1")])]),
        ]
    )
    assert free.sentence_starts == (0, 4, 8)
    assert entity.sentence_starts == argument.sentence_starts == (0, 8)


def test_given_sentences_of_raw_text_are_kept(parser):
    [document] = parser(Document.from_text("I came. I saw. I won't go.", sentence_starts=[0, 15]))
    assert sentences(document) == ["I came. I saw.", "I won't go."]
    assert_one_tree_each(document)


@pytest.mark.parametrize(
    "words",
    [
        ["Thanks", ".", "Mia", "runs", "Zorbo", "."],
        ["Mia", "\u200b", "runs", "\u00ad", "Zorbo"],
        ["\n\n", "New York", " ", "can't", "\ud83d", "\x00"],
    ],
)
def test_given_words_stay_and_make_one_tree(parser, words):
    [document] = parser(Document(words))
    assert document.words == tuple(words)
    assert document.sentence_starts == (0,)
    assert_one_tree_each(document)


def test_old_trees_are_replaced_sentence_by_sentence(parser):
    [document] = parser(Document(["She", "left", "He", "stayed"], [None, 0, None, 2]))
    assert document.heads == (1, None, 3, None)


def test_escapes_are_undone_for_the_parser_only(parser):
    escaped = "The firm -LRB- a bank -RRB- sold -lsb- some -rsb- shares"
    plain = "The firm ( a bank ) sold [ some ] shares"
    first, second = parser([Document(escaped.split()), Document(plain.split())])
    assert first.words == tuple(escaped.split())
    assert (first.heads, first.deprels, first.pos) == (second.heads, second.deprels, second.pos)


def test_a_root_is_known_by_its_head_and_stray_trees_are_joined():
    parser = SpacyParser(blank_with("every_word_a_tree"), cache=False)
    [document] = parser(Document(["a", "b", "c", "d"], sentence_starts=[0, 3]))
    assert document.heads == (None, 0, 0, None)
    assert document.deprels == ("top", "dep", "dep", "top")
    assert document.pos is None


def test_empty_documents_keep_their_place(parser):
    documents = parser(["", "Go", " \n ", Document([]), "Stop \ud83d"])
    assert [d.words for d in documents] == [(), ("Go",), (), (), ("Stop", "\ud83d")]
    assert [len(d.heads) for d in documents] == [0, 1, 0, 0, 2]
    assert parser([]) == []


def test_alone_equals_in_company(parser):
    texts = ["Mia runs Zorbo.", "A much longer sentence stands here beside it.", "Mia runs Zorbo."]
    assert parser(iter(texts)) == [parser(text)[0] for text in texts]


def test_long_documents_are_parsed_in_passages(parser, monkeypatch):
    monkeypatch.setattr(passages, "PASSAGE_WORDS", 12)
    monkeypatch.setattr(parser.nlp, "max_length", 100)
    raw, given = parser(["Mia runs a bank. " * 200, Document(["Mia", *["very"] * 60, "Zorbo"])])
    assert sentences(raw) == ["Mia runs a bank."] * 200
    assert raw.heads[-5:] == (996, None, 998, 996, 996)
    assert given.sentence_starts == (0,)
    assert_one_tree_each(given)


def test_a_span_longer_than_a_passage_stays_in_one_sentence(parser, monkeypatch):
    monkeypatch.setattr(passages, "PASSAGE_WORDS", 5)
    text = "It rains. " * 6
    [document] = parser(Document.from_text(text, [Span(0, len(text))]))
    assert document.sentence_starts == (0,)
    assert_one_tree_each(document)


def test_long_runs_without_white_space_lose_nothing():
    text = "x" * 5000 + " end"
    [document] = SpacyParser("blank:en")(text)
    assert [*map(len, document.words)] == [2000, 2000, 1000, 3]


def test_a_pipeline_without_a_parser_gives_no_trees():
    tree = Document(["Go", "on"], [None, 0], ["root", "prt"])
    raw, empty, kept = SpacyParser("blank:de")(["Es regnet. Wir bleiben.", "", tree])
    assert raw.words == ("Es", "regnet", ".", "Wir", "bleiben", ".")
    assert raw.sentence_starts == (0, 3)
    assert raw.heads is raw.deprels is raw.pos is empty.heads is None
    assert (kept.heads, kept.deprels) == (tree.heads, tree.deprels)


def test_a_sentencizer_decides_where_there_is_no_parser():
    [document] = SpacyParser(blank_with("sentencizer"), cache=False)("it rains. we stay.")
    assert document.sentence_starts == (0, 3)


def test_entities_are_found_only_on_request_and_only_where_missing(parser, nlp):
    texts = ["It rains.\n\nWe live in Norway.", "<e1>We</e1> <e2>live</e2> in Norway."]
    found, given = SpacyParser(nlp, entities=True, cache=False)(texts)
    assert found.entities == (Span(6, 7, "GPE"),)
    assert given.entities == (Span(0, 1), Span(1, 2))
    assert parser(texts)[0].entities == ()
    with pytest.raises(InputError, match=r"finds no entities.*en_core_web_sm"):
        SpacyParser("blank:en", entities=True)(texts)


def test_needless_components_do_not_run_and_the_pipeline_is_unchanged(nlp, monkeypatch):
    names, config = [*nlp.pipe_names], nlp.config.to_str()
    monkeypatch.setattr(type(nlp.get_pipe("lemmatizer")), "__call__", None)
    assert SpacyParser(nlp, cache=False)("She left")[0].heads == (1, None)
    assert (nlp.pipe_names, nlp.config.to_str()) == (names, config)


def test_components_may_not_merge_words():
    nlp = blank_with("entity_ruler", "merge_entities")
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "ORG", "pattern": "Oslo Bank"}])
    [document] = SpacyParser(nlp, entities=True, cache=False)("at Oslo Bank")
    assert document.entities == (Span(1, 3, "ORG"),)
    with pytest.raises(InputError, match="merges or splits words"):
        SpacyParser(blank_with("undeclared_merger"), cache=False)("at Oslo Bank")


def test_a_tokenizer_may_not_change_the_text():
    nlp = spacy.blank("en")
    nlp.tokenizer = lambda text: Doc(nlp.vocab, words=text.split()[:2])
    assert SpacyParser(nlp)("a-b   c")[0].offsets == ((0, 3), (6, 7))
    with pytest.raises(InputError, match="changes the text"):
        SpacyParser(nlp)("one two three")


def test_names_and_versions(parser, nlp, tmp_path, monkeypatch):
    assert (parser.name, parser.version) == ("en_core_web_sm", nlp.meta["version"])
    assert SpacyParser(nlp).name == "en_core_web_sm"
    monkeypatch.chdir(tmp_path)
    spacy.blank("en").to_disk("mine")
    for path in ("mine", "./mine", Path("mine")):
        assert SpacyParser(path).name == str(tmp_path.resolve() / "mine")
    assert SpacyParser("mine").version == "0.0.0"


@pytest.mark.parametrize("pipeline", ["no_such_pipeline", "no/such/folder", "blank:zz", "", "rich"])
def test_an_unknown_pipeline(pipeline):
    with pytest.raises(InputError, match=r"cannot load the spaCy pipeline.*give a name"):
        SpacyParser(pipeline)("text")


@pytest.mark.parametrize("option", [{"pipeline": None}, {"batch_size": 0}, {"cache": 3}])
def test_bad_options(option):
    with pytest.raises(InputError, match=f"{next(iter(option))} must be"):
        SpacyParser(**option)


@pytest.mark.parametrize("documents", [[["Mia", "runs"]], None, Path("file.txt")])
def test_bad_documents(parser, documents):
    with pytest.raises(InputError, match="expected a Document or a string"):
        parser(documents)


def test_copies(parser):
    expected = parser("She left")
    assert len(pickle.dumps(parser)) < 1000
    assert copy.deepcopy(parser)("She left") == expected
    loaded = pickle.loads(pickle.dumps(SpacyParser(blank_with("sentencizer"), cache=False)))
    assert loaded("a. b! c")[0].sentence_starts == (0, 3)


def test_spacy_is_not_imported_before_it_is_needed():
    code = (
        "import sys, pickle; from syntaxre.parsing import SpacyParser;"
        "pickle.dumps(SpacyParser()); print('spacy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize(
    ("count", "progress", "shown"), [(1, True, False), (20, True, True), (20, False, False)]
)
def test_the_progress_bar(capfd, count, progress, shown):
    SpacyParser("blank:en", progress=progress)([Document(["word"] * 1000)] * count)
    out, err = capfd.readouterr()
    assert (out, "Parsing" in err) == ("", shown)


def test_the_vocabulary_does_not_grow_with_new_words(nlp):
    parser = SpacyParser(cache=False, entities=True)
    texts = [f"Mia won't sell zorb{i} to Quib{i} in Norway." for i in range(300)]
    parser(texts[:100])
    sizes = len([*parser.nlp.vocab]), len(parser.nlp.vocab.strings)
    found = parser(texts[100:])
    assert (len([*parser.nlp.vocab]), len(parser.nlp.vocab.strings)) == sizes
    assert found == SpacyParser(nlp, cache=False, entities=True)(texts[100:])
    with ThreadPoolExecutor(4) as pool:
        assert [d for [d] in pool.map(parser, texts[100:140])] == found[:40]
    assert parser.nlp(texts[0])[4].text == "zorb0"


@pytest.mark.parametrize("registered", [False, True])
def test_only_a_package_that_is_a_pipeline_is_imported(tmp_path, monkeypatch, registered):
    name = f"own_{registered}".lower()
    (info := tmp_path / f"{name}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[spacy_models]\n{name} = {name}\n" * registered)
    (tmp_path / f"{name}.py").write_text("import spacy\nload = lambda **_: spacy.blank('en')\n")
    monkeypatch.syspath_prepend(tmp_path)
    with nullcontext() if registered else pytest.raises(InputError, match="cannot load"):
        assert SpacyParser(name, cache=False)("a b")[0].words == ("a", "b")
    assert (name in sys.modules) == registered
