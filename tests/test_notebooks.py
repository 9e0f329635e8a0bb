from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import syntaxre
from tests.support import corpus

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
FILES = "CORPUS = TRAIN = TEST = ROLES_TRAIN = ROLES_TEST = NAMES_TRAIN = NAMES_TEST"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_at_a_small_size_and_draws(path, tmp_path, backbone_folder):
    syntaxre.write(corpus(40), tmp_path / "data.jsonl")
    notebook = nbformat.read(path, as_version=4)
    [parameters] = [cell for cell in notebook.cells if cell.metadata.get("tags") == ["parameters"]]
    parameters.source += (
        f"\nBACKBONE = {str(backbone_folder)!r}\n{FILES} = 'data.jsonl'\nEPOCHS = 1"
    )
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert "<svg" in nbformat.writes(notebook)
