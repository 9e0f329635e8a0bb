import pytest
import spacy
from spacy.tokens import Doc

from syntaxre import InputError, Span
from syntaxre.parsing import from_spacy


def test_a_full_analysis(nlp):
    document = from_spacy(nlp(" We live  in Norway.\n\nIt rains."))
    assert document.text == " We live  in Norway.\n\nIt rains."
    assert document.words == ("We", "live", "in", "Norway", ".", "It", "rains", ".")
    assert document.heads == (1, None, 1, 2, 1, 6, None, 6)
    assert document.deprels[:4] == ("nsubj", "ROOT", "prep", "pobj")
    assert document.pos[:4] == ("PRON", "VERB", "ADP", "PROPN")
    assert document.sentence_starts == (0, 5)
    assert document.entities == (Span(3, 4, "GPE"),)
    assert document.char_span(document.entities[0]) == (13, 19)


def test_white_space_inside_a_tree():
    doc = Doc(
        spacy.blank("en").vocab,
        words=["a", "\n", "b", "\t", "c", "\n"],
        heads=[1, 1, 1, 2, 3, 5],
        deps=["x", "top", "y", "z", "w", "top"],
        ents=["O", "B-X", "I-X", "I-X", "O", "B-Y"],
    )
    document = from_spacy(doc)
    assert document.heads == (None, 0, 1)
    assert document.deprels == ("ROOT", "dep", "w")
    assert document.sentence_starts == (0,)
    assert document.entities == (Span(1, 2, "X"),)


@pytest.mark.parametrize(("text", "words"), [("a  b", ("a", "b")), (" ", ()), ("", ())])
def test_words_alone(text, words):
    document = from_spacy(spacy.blank("en")(text))
    assert (document.words, document.text) == (words, text)
    assert not document.heads
    assert not document.pos


def test_only_a_doc_is_converted():
    with pytest.raises(InputError, match="as_doc"):
        from_spacy(spacy.blank("en")("a b")[:1])
