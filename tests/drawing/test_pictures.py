import random
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syntaxre import Document, Frame, InputError, SoftHead, Span, draw
from tests import browser
from tests.support import random_heads, sentence


def elements(picture, tag):
    return ElementTree.fromstring(picture.svg).findall(f".//{{*}}{tag}")


def texts(picture):
    return [element.text for element in elements(picture, "text")]


def test_words_arcs_entities_roles_and_relations_are_all_there(tmp_path):
    picture = draw(sentence(), title="One")
    expected = [
        "One",
        *sentence().deprels,
        *sentence().words,
        "PER",
        "ORG",
        "ARG0",
        "predicate",
        "ARG1",
    ]
    assert sorted(texts(picture)) == sorted([*expected, 'leads: from "Mia" to "Zorbo"'])
    picture.save(tmp_path / "tree.svg")
    assert ElementTree.parse(tmp_path / "tree.svg").getroot().get("width")
    assert sentence()._repr_html_() == draw(sentence()).svg


def test_pruned_arcs_are_set_off_and_attention_is_width():
    attention = [[0, 0.8, 0, 0], [0.4, 0, 0, 0.2], [0, 0, 0, 1], [0, 0.1, 1, 0]]
    picture = draw(sentence(), graph="global", attention=attention)
    ink = {element.text: element.get("fill") for element in elements(picture, "text")}
    assert ink["nsubj"] == ink["obj"] != ink["det"]
    widths = {p[0].text: float(p.get("stroke-width")) for p in elements(picture, "path") if len(p)}
    assert widths.keys() == {"nsubj: attention 0.600", "obj: attention 0.150"}
    assert widths["nsubj: attention 0.600"] > 2 * widths["obj: attention 0.150"]


def test_other_likely_heads_are_dashed():
    soft = [
        [SoftHead(1, "a", 0.7), SoftHead(None, "r", 0.3)],
        [SoftHead(None, "r", 0.7), SoftHead(0, "b", 0.3)],
    ]
    picture = draw(Document(["x", "y"], [1, None], ["a", "r"], soft_heads=soft))
    assert "b 0.30" in texts(picture)
    assert sum(bool(path.get("stroke-dasharray")) for path in elements(picture, "path")) == 1


def test_a_long_document_previews_its_opening_and_says_so():
    assert "The first 300 of 900 words" in Document(["w"] * 900)._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attention": [[[1]]]}, r"must be \[4, 4\]"),
        ({"graph": "local"}, "two entities"),
        ({"words": Span(2, 9)}, "words"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        draw(sentence(entities=(), relations=()), **options)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.text(min_size=1).filter(str.strip), max_size=5))
def test_any_text_gives_well_formed_svg(words):
    entities = [Span(i, i + 1, word) for i, word in enumerate(words)]
    picture = draw(Document(words, [None] * len(words), words, entities))
    assert len(texts(picture)) == 3 * len(words)


def test_no_label_covers_another_in_sixty_word_trees(tmp_path):
    rng = random.Random(0)
    vocabulary = ["a", ",", "WWW", "interdisciplinary", "mammoth", "東京都", "Ünïcödé", "the"]
    pictures = []
    for width in (1000, 1000, 500, float("inf")):
        entities = [Span(i, i + rng.randint(1, 9), "LONG_TYPE_NAME") for i in range(0, 50, 3)]
        document = Document(
            rng.choices(vocabulary, k=60),
            random_heads(60, rng),
            rng.choices(["cc", "nsubj:pass", "compound", "obl:npmod"], k=60),
            entities,
            frames=[Frame(59, [Span(0, 40, "ARG0"), Span(58, 59, "ARGM-MOD")])],
        )
        pictures.append(draw(document, width=width).svg)
    page = browser.inspect("".join(pictures), tmp_path)
    assert (page["overlaps"], page["outside"]) == ([], [])
    assert "mammoth" in page["lefts"]


def test_a_right_to_left_sentence_starts_at_the_right(tmp_path):
    words = ["הילד", "אכל", "תפוח", "<b>"]
    lefts = browser.inspect(draw(Document(words, [1, None, 1, 1])).svg, tmp_path)["lefts"]
    assert sorted(words, key=lefts.get) == words[::-1]
