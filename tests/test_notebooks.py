from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import syntaxre
from tests.support import corpus

NOTEBOOKS = sorted((Path(__file__).parents[1] / "examples/notebooks").glob("*.ipynb"))
SMALL = (
    "CORPUS = TRAIN = TEST = TREEBANK = 'data.jsonl'\nEPOCHS = min(globals().get('EPOCHS', 1), 3)"
)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_at_a_small_size_and_draws(path, tmp_path, backbone_folder):
    syntaxre.write(corpus(40), tmp_path / "data.jsonl")
    notebook = nbformat.read(path, as_version=4)
    [parameters] = [cell for cell in notebook.cells if cell.metadata.get("tags") == ["parameters"]]
    parameters.source += f"\nBACKBONE = {str(backbone_folder)!r}\n{SMALL}"
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert "<svg" in nbformat.writes(notebook)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_executed_with_a_picture(path):
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == [*range(1, len(cells) + 1)]
    assert any("image/png" in out.get("data", {}) for cell in cells for out in cell.outputs)
