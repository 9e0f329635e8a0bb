from dataclasses import FrozenInstanceError
from itertools import pairwise

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from syntaxre import Document, Frame, InputError, Relation, Span, limits

WORDS = ["Mia", "runs", "Zorbo"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"words": "Mia runs"}, "use Document.from_text"),
        ({"words": ["Mia", ""]}, r"words\[1\]"),
        ({"heads": [1, 0, None]}, "cycle"),
        ({"heads": [0, None, 1]}, "its own head"),
        ({"heads": [1, None, 3]}, "heads count from 0"),
        ({"heads": [1, -1, 1]}, "root's head is None"),
        ({"heads": [2, 0, 2]}, "look 1-based"),
        ({"heads": [1, None]}, "3 words have 2 heads"),
        ({"deprels": ["a", "b", "c"]}, "without heads"),
        ({"entities": [Span(1, 1)]}, "the end is exclusive"),
        ({"entities": [Span(2, 4)]}, "does not fit the 3 words"),
        ({"entities": [(0, 1)]}, "expected a Span"),
        ({"entities": [Span(0, 1, 7)]}, "label 7"),
        ({"entities": [Span(0, 1)], "relations": [Relation(0, 1)]}, "index the entities"),
        ({"frames": [Frame(3)]}, "predicate indexes the 3 words"),
        ({"frames": [Frame(1, [Span(0, 9)])]}, "does not fit"),
        ({"sentence_starts": [1]}, "rise from 0"),
        ({"provisional": True}, "need the text"),
        ({"text": "Mia runs Zorbo", "offsets": [(0, 3), (2, 8), (9, 14)]}, "overlap"),
    ],
)
def test_a_broken_rule_is_named_with_its_place(fields, message):
    with pytest.raises(InputError, match=message) as caught:
        Document(**{"words": WORDS, "source": "train.jsonl:3", **fields})
    assert caught.value.where.startswith("train.jsonl:3")


def test_new_annotations_are_checked_though_the_words_are_not_checked_again():
    document = Document(["a"], id="x", meta={"k": [1]})
    with pytest.raises(InputError, match="document 'x': the span 0-2 does not fit"):
        document.replace(entities=[Span(0, 2)])
    annotated = document.replace(entities=[Span(0, 1)])
    assert annotated == Document(["a"], entities=[Span(0, 1)], id="x", meta={"k": [1]})
    assert (document.entities, annotated.meta is document.meta) == ((), False)


def test_a_document_cannot_change():
    words = [*WORDS]
    document = Document(words)
    words.pop()
    assert document.words == tuple(WORDS)
    with pytest.raises(FrozenInstanceError):
        document.words = ()


def test_the_limit_on_words(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_WORDS", 2)
    with pytest.raises(InputError, match="over the limit of 2"):
        Document(WORDS)
    with pytest.raises(InputError, match="over the limit of 2"):
        Document.from_text("Mia runs Zorbo")


def test_sentences_come_from_starts_then_trees_then_punctuation():
    raw = Document.from_text("Thanks. Mia runs.")
    parsed = raw.replace(heads=[None, None, 3, None, 3])
    assert [span.start for span in raw.sentences] == [0, 2]
    assert [span.start for span in parsed.sentences] == [0, 1, 2]
    assert parsed.replace(sentence_starts=[0]).sentences == (Span(0, 5),)
    assert Document(raw.words).sentences == (Span(0, 5),)


def test_a_word_is_split_at_an_entity():
    document = Document.from_text("Mia runs ZorboLabs", [Span(9, 14)])
    assert (document.words, document.entities) == ((*WORDS, "Labs"), (Span(2, 3),))


def test_markers_may_nest_and_come_in_either_order():
    document = Document.from_marked("<e2><e1>Oslo</e1> Bank</e2> fell", "in")
    assert [*map(document.span_text, document.entities)] == ["Oslo", "Oslo Bank"]
    assert document.relations == (Relation(0, 1, "in"),)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    text=st.text(st.characters() | st.sampled_from(" \n.'a1\u0301\u200b\u00a0中"), min_size=1),
    data=st.data(),
)
def test_character_offsets_survive_any_tokenisation(text, data):
    unseen = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
    visible = [i for i, character in enumerate(text) if character.translate(unseen).strip()]
    assume(visible)
    start, last = sorted(data.draw(st.sampled_from(visible)) for _ in range(2))
    span = Span(start, last + 1, "X")
    document = Document.from_text(text, [span], frames=[Frame(start, [span])])
    cuts = sorted({0, len(text), *data.draw(st.sets(st.integers(0, len(text))))})

    for version in (document, document.retokenized(pairwise(cuts))):
        assert [text[a:b].translate(unseen) for a, b in version.offsets] == [*version.words]
        assert "".join("".join(version.words).split()) == "".join(text.translate(unseen).split())
        assert version.char_span(version.entities[0]) == (start, last + 1)
        assert version.frames == (Frame(version.entities[0].start, version.entities),)
