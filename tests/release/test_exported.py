"""``export-1/relation`` is the export of ``format-1/relation-agcn``. It is never written again."""

import json
from pathlib import Path

import syntaxre
from tests.release.test_stored import assert_holds

HERE = Path(__file__).parent


def test_a_stored_export_answers_as_its_model_did():
    expected = json.loads((HERE / "format-1/expected.json").read_text())["relation-agcn"]
    found = syntaxre.load(HERE / "export-1/relation").predict(HERE / "format-1/test.jsonl")
    assert_holds([*map(syntaxre.formats.to_dict, found)], expected["predictions"])
