import pytest

import syntaxre
from syntaxre import Document, InputError, NERDataModule, TreeSource
from tests import support
from tests.support import sentence

CHAIN = (None, 0, 1, 2)
OWN, BARE = sentence(), sentence("Ravi", heads=None, deprels=None)
FILED = sentence("Una", heads=[3, 2, None, 2])


@pytest.mark.parametrize(
    ("reparse", "heads"), [(False, [OWN.heads, CHAIN, FILED.heads]), (True, [CHAIN] * 3)]
)
def test_files_come_before_a_documents_own_tree_and_the_parser_last(reparse, heads):
    source = TreeSource("chain", reparse=reparse, files=[FILED])
    data = NERDataModule([OWN, BARE, sentence("Una")], val=None, trees=source)
    with pytest.warns(syntaxre.InputWarning, match="2 of 3 documents match no sentence"):
        assert [document.heads for document in data.documents["train"]] == heads
    assert data.preparation().parser == {"name": "chain", "version": None, "used": True}
    with pytest.raises(InputError, match="not to the DataModule"):
        NERDataModule([OWN], trees=source, parser="chain")


@pytest.mark.parametrize("name", [*support.TASKS, "parsing"])
def test_meta_survives_a_parser_that_drops_it_and_prediction(name):
    def anew(documents):
        kept = ((d.words, d.entities, d.relations, d.frames) for d in documents)
        return [Document(words, CHAIN, ["det"] * 4, *rest) for words, *rest in kept]

    task = support.task(name, "plain" if name == "parsing" else "gcn")
    [found] = task.predict(BARE.replace(meta={"page": [1, 2]}), parser=anew)
    assert found.meta == {"page": [1, 2]}


def test_a_trained_parsers_cache_gives_each_document_its_own_meta(tmp_path):
    support.task("parsing", "plain").save_pretrained(tmp_path / "parser")
    parser = syntaxre.BiaffineParser(tmp_path / "parser", cache=tmp_path)
    for number in (1, 2):
        assert parser([BARE.replace(meta={"n": number})])[0].meta == {"n": number}
