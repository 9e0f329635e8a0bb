import json

import pytest

from tests.training import averaging
from tests.training.test_distributed import run


@pytest.mark.parametrize("processes", [1, 2])
def test_the_weights_in_the_folder_are_those_that_were_scored(processes, tmp_path):
    if processes == 1:
        found = averaging.outcomes(tmp_path)
    else:
        run("-m", "tests.training.averaging", tmp_path)
        found = json.loads((tmp_path / "found.json").read_text())
    assert len(found) == 6
    for case, (card, folder, validated) in found.items():
        assert card == folder, case
        assert validated[-1] < max(validated), case
        if case.endswith("True"):
            assert folder >= max(validated), case
        elif not case.startswith("swa"):
            assert folder == validated[-1], case
