import subprocess
import sys
from pathlib import Path

import syntaxre


def test_submodules_load_after_a_bare_import_and_a_star_leaves_them_out():
    code = "import syntaxre; print(syntaxre.limits.JSON_DEPTH, syntaxre.nn.AGCN is syntaxre.AGCN)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "64 True\n"
    assert "nn" not in syntaxre.__all__


def test_no_folder_but_the_formats_has_over_sixteen_modules():
    root = Path(syntaxre.__file__).parent
    folders = [path.parent for path in root.rglob("*.py") if root / "formats" not in path.parents]
    assert {folder for folder in folders if folders.count(folder) > 16} == set()
