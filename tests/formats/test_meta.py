import json
from datetime import date

import numpy as np
import pytest

from syntaxre import Document, InputWarning
from syntaxre.formats import attach_trees, from_dict, read, to_dict

META = {"URL": "a/b", "Pages": [1, None], "by": {"Team": "ë"}}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["own.jsonl", "crossre.jsonl", "rows.jsonl", "dygie.jsonl"])
def test_any_json_record_keeps_its_meta(samples, save, name):
    record = json.loads((samples / name).read_text(encoding="utf-8").splitlines()[0])
    [document] = read(save(json.dumps(record | {"meta": META})))
    assert document == read(samples / name)[0].replace(meta=META)


@pytest.mark.parametrize(
    ("given", "kept", "message"),
    [
        ("page 3", {"value": "page 3"}, "not an object"),
        ([1, 2], {"value": [1, 2]}, "not an object"),
        ({"a": float("nan"), "b": np.int64(2)}, {"a": None, "b": 2}, "NaN in meta"),
        ({"day": date(2020, 1, 2)}, {"day": "2020-01-02"}, "kept as text"),
        ({(1, 2): 3}, {"value": "{(1, 2): 3}"}, "kept as text"),
    ],
)
def test_a_meta_that_is_no_json_object_is_kept_with_a_warning(given, kept, message):
    with pytest.warns(InputWarning, match=message):
        assert from_dict({"text": "Hi", "meta": given}).meta == kept


def test_a_record_shares_nothing_with_its_document():
    document = Document(["Hi"], meta=META)
    to_dict(document)["meta"]["Pages"].clear()
    assert document.meta == META


def test_trees_leave_meta_as_it_is():
    tree = Document(["Mia", "left"], [1, None], meta={"other": 1})
    documents = [Document(tree.words, meta=META), Document.from_text("Mia left", meta=META)]
    found, _ = attach_trees(documents, [tree])
    assert [(document.heads, document.meta) for document in found] == [((1, None), META)] * 2
