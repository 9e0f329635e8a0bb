"""`Document.splice`, `crop` and new words, against words that each name themselves."""

import random

import pytest

from syntaxre import Document, Fact, InputError, Relation, SoftHead, Span, Unplaced
from tests.support import random_heads, sentence, story

MARKED = Document.from_marked("Hi, you. <e1>Mia Varga</e1> runs (<e2>Zorbo</e2>).", "leads")


def said(document):
    """The relations and the arcs, in words."""
    names, words = [*map(document.span_text, document.entities)], document.words
    arcs = zip(words, document.heads, document.deprels, strict=True)
    return (
        {(names[link.head], names[link.tail]) for link in document.relations},
        {(word, None if head is None else words[head], label) for word, head, label in arcs},
    )


@pytest.mark.parametrize("seed", range(3))
def test_what_is_not_edited_stays_and_a_tree_stays_one(seed):
    rng = random.Random(seed)
    for _ in range(100):
        size = rng.randint(1, 8)
        words = [f"w{i}" for i in range(size)]
        spans = [Span(i, i + 1) for i in range(size)]
        links = [Relation(a, b) for a in range(size) for b in range(a)]
        labels = [f"of-{word}" for word in words]
        whole = Document(words, random_heads(size, rng), labels, spans, links, text=" ".join(words))
        start, end = sorted(rng.choices(range(size + 1), k=2))
        new = [f"n{i}" for i in range(rng.choice([0, 2]))]
        relations, arcs = said(whole)
        for edited, expected in [
            (whole.splice(start, end, new), [*words[:start], *new, *words[end:]]),
            (whole.crop(start, end), words[start:end]),
        ]:
            kept = {*expected} & {*words}
            assert [*edited.words] == expected
            assert (edited.text or "") == " ".join(expected)
            assert [edited.text[a:b] for a, b in edited.offsets or ()] == expected
            found_relations, found_arcs = said(edited)
            assert {r for r in found_relations if kept >= {*r}} == {
                r for r in relations if kept >= {*r}
            }
            assert found_arcs >= {arc for arc in arcs if kept >= {*arc[:2]}}
            assert len(edited.sentences) == bool(expected)
        assert whole.splice(start, end, new).heads.count(None) == bool(size - end + start or new)


def test_new_words_take_the_old_ones_place():
    edited = sentence(pos=["PROPN", "VERB", "DET", "PROPN"]).splice(1, 2, ["has", "led"])
    assert edited.heads == (2, 2, None, 4, 2)
    assert edited.deprels == ("nsubj", "dep", "root", "det", "obj")
    assert (edited.pos[2], edited.frames[0].predicate) == ("VERB", 2)
    assert [*map(edited.span_text, edited.frames[0].arguments)] == ["Mia", "the Zorbo"]


def test_an_insertion_and_a_deletion():
    longer = sentence().splice(3, 3, ["old"], deprel="amod")
    assert (longer.heads[3], longer.deprels[3]) == (4, "amod")
    assert longer.span_text(longer.entities[1]) == "Zorbo"
    assert longer.span_text(longer.frames[0].arguments[1]) == "the old Zorbo"
    assert sentence().splice(4, 4, ["now"], head=1).heads[4] == 1
    shorter = sentence().splice(3, 4)
    assert (shorter.heads, len(shorter.entities), shorter.relations) == ((1, None, 1), 1, ())
    assert sentence().splice(1, 2).deprels == ("root", "det", "obj")


@pytest.mark.parametrize(
    ("edit", "text"),
    [
        ((8, 9, ["Hexa", "Labs"]), "Hi, you. Mia Varga runs (Hexa Labs)."),
        ((10, 10, ["now"]), "Hi, you. Mia Varga runs (Zorbo) now."),
        ((7, 10), "Hi, you. Mia Varga runs."),
        ((1, 2), "Hi you. Mia Varga runs (Zorbo)."),
        ((0, 4), "Mia Varga runs (Zorbo)."),
    ],
)
def test_the_text_keeps_its_spacing(edit, text):
    edited = MARKED.splice(*edit)
    assert edited.text == text
    assert edited.span_text(edited.entities[0]) == "Mia Varga"
    assert edited.span_text(edited.sentences[-1]).startswith("Mia")


def test_facts_evidence_and_other_heads_follow_a_crop():
    whole = story(sentence(), sentence("Ode", "owns", "Quill"))
    arcs = [*zip(whole.heads, whole.deprels, strict=True)]
    whole = whole.replace(
        facts=[Fact("Mia", "Zorbo", "leads", None, [0]), Fact("Ode", "Quill", "owns", None, [1])],
        unplaced=[Unplaced("entities", "PER", [Span(i, i + 1)]) for i in (0, 4)],
        soft_heads=[[SoftHead(*arc, 0.5)] for arc in arcs],
        enhanced=[[arc] for arc in arcs],
    )
    part = whole.crop(4, 8)
    assert part.facts == (Fact("Ode", "Quill", "owns", None, [0]),)
    assert part.unplaced == (Unplaced("entities", "PER", [Span(0, 1)]),)
    assert (part.soft_heads[0], part.enhanced[0]) == (((1, "nsubj", 0.5),), ((1, "nsubj"),))


@pytest.mark.parametrize("method", ["splice", "crop"])
def test_a_span_is_never_cut(method):
    with pytest.raises(InputError, match="'Mia Varga', would be cut"):
        getattr(MARKED, method)(5, 7)
    with pytest.raises(InputError, match="no range among the 11 words"):
        getattr(MARKED, method)(5, 12)


def test_replaced_words_leave_nothing_stale():
    upper = MARKED.replace(words=[word.replace("Mia", "Marianne") for word in MARKED.words])
    assert upper.text == "Hi, you. Marianne Varga runs (Zorbo)."
    assert [*map(upper.span_text, upper.entities)] == ["Marianne Varga", "Zorbo"]
    with pytest.raises(InputError, match="use splice or crop"):
        MARKED.replace(words=["Well", *MARKED.words])
    assert Document.from_text("Mia runs Zorbo").replace(words=["Mia", "runs"]).text is None
    assert Document.from_text("Mia's").replace(words=["Mia", "'s"]).offsets == ((0, 3), (3, 5))
