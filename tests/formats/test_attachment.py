import pytest

from syntaxre import Document, InputError, Span
from syntaxre.formats import attach_trees, read


def test_by_words_and_per_sentence(samples):
    stranger = Document(["Hi"])
    documents = [*read(samples / "dygie.jsonl"), stranger]
    (matched, same), unmatched = attach_trees(documents, samples / "trees.conllu")
    assert matched.heads == (1, None, 3, 1, 1, 6, None, 6, 9, 6, 9)
    assert (matched.deprels[6], matched.pos[6]) == ("root", "VERB")
    assert matched.relations == documents[0].relations
    assert unmatched == [same] == [stranger]


def test_duplicates_go_by_id_and_then_by_order():
    trees = [Document(["(", "a"], [None, 0], id="x"), Document(["(", "a"], [1, None], id="y")]
    for ids, expected in (("yx", [1, None]), ("pq", [None, 1])):
        documents, _ = attach_trees([Document(["-LRB-", "a"], id=id) for id in ids], trees)
        assert [document.heads[0] for document in documents] == expected


def test_raw_text_takes_the_words_of_the_trees():
    trees = [
        Document(["Co.", "X", "ca", "n't"], [1, 2, None, 2], ["nn", "nsubj", "root", "neg"]),
        Document(["Zorbo-Labs", "can"], [1, None], ["nsubj", "root"]),
    ]
    raw = Document.from_text("Co. X can't\n\nZorbo-Labs can", [Span(13, 18)])
    [document], unmatched = attach_trees([raw], trees)
    assert document.words == ("Co.", "X", "ca", "n't", "Zorbo", "-Labs", "can")
    assert document.heads == (1, 2, None, 2, 6, 4, None)
    assert document.deprels[4:] == ("nsubj", "dep", "root")
    assert (document.entities, document.provisional, unmatched) == ((Span(4, 5),), False, [])


def test_a_corpus_without_trees_is_refused(samples):
    with pytest.raises(InputError, match="no heads"):
        attach_trees([], samples / "tags.bio")
