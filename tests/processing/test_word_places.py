"""A feature of the user's can follow its word into any window."""

import pytest

from tests import support
from tests.support import sentence


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ner", {}),
        ("srl", {}),
        ("extraction", {}),
        ("relation", {}),
        ("relation", {"marking": "packed"}),
        ("relation", {"marking": "subject"}),
        ("relation", {"marking": "none", "encode_once": True}),
    ],
)
@pytest.mark.parametrize("padding", [0, 200])
def test_each_word_of_a_view_is_at_its_place_in_its_document(name, options, padding):
    task = support.task(name, "gcn", **options)
    documents = [sentence("Ode", padding=padding), sentence("Lev", "owns", "Hexa", 2)]
    batch = task.processor.collate(task.processor.examples(documents, "train"))
    assert ((batch["word_places"] >= 0) == batch["word_mask"]).all()
    rows = batch.get("rows", range(len(batch["documents"])))
    for row, document, places in zip(rows, batch["documents"], batch["word_places"], strict=True):
        assert any(document is given for given in documents)
        for word, place in enumerate(places[places >= 0]):
            pieces = batch["input_ids"][row][batch["word_ids"][row] == word].tolist()
            assert pieces == task.encoder.aligner.pieces(document.words[place])
