import pytest

from syntaxre import Document, Span
from syntaxre.text import bio
from syntaxre.text.labels import find_negative, spelling_key
from syntaxre.text.schemes import scheme_mismatch


@pytest.mark.parametrize(
    "tags",
    [
        "B-R-ARGM-LOC I-R-ARGM-LOC B-AM-TMP O B-AM-TMP B-AM-TMP",
        "I-R-ARGM-LOC I-R-ARGM-LOC I-AM-TMP O I-AM-TMP B-AM-TMP",
        "B-R-ARGM-LOC E-R-ARGM-LOC S-AM-TMP O S-AM-TMP S-AM-TMP",
    ],
)
def test_tags_split_at_the_first_hyphen_in_every_scheme(tags):
    times = [Span(i, i + 1, "AM-TMP") for i in (2, 4, 5)]
    assert bio.tags_to_spans(tags.split()) == [Span(0, 2, "R-ARGM-LOC"), *times]


def test_the_negative_label_is_found_by_name():
    assert find_negative(["Other", "no_relation", "owns"]) == "no_relation"
    assert find_negative(["Other", "owns"]) == "Other"
    assert find_negative(["negative", "positive"]) is None


def test_labels_that_differ_in_meaning_have_different_keys():
    assert spelling_key("Part of") == spelling_key("part-of") == spelling_key("PART_OF")
    assert spelling_key("PER") == spelling_key("PER.") == spelling_key("\uff30\uff25\uff32")
    assert len({*map(spelling_key, ["C", "C#", "C++", "1", "-1", "P1-2", "P12", ".", ""])}) == 9


def test_another_scheme_is_noticed_in_one_short_sentence():
    ud, clear = ["nsubj", "root", "obj", "case"], ["nsubj", "ROOT", "dobj", "prep", "pobj"]
    by_spacy = [Document(["Mia", "runs", "it"], [1, None, 1], clear[:3])]
    by_ud = [by_spacy[0].replace(deprels=ud[:3])]
    assert "trained on Universal Dependencies trees, but some here are Clear" in scheme_mismatch(
        ud, by_spacy
    )
    assert "here are Universal Dependencies" in scheme_mismatch(clear, by_ud)
    assert scheme_mismatch(ud, by_ud) is None
    assert scheme_mismatch([*ud, "dobj", "cop"], by_spacy) is None  # as CoreNLP labels
