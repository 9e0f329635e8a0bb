import os
import tempfile
from pathlib import Path

import pytest

# Tests share fetched spaCy models between runs, but stay out of the user's own cache.
os.environ.setdefault("SYNTAXRE_CACHE", str(Path(tempfile.gettempdir()) / "syntaxre-test-cache"))
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("SYNTAXRE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SYNTAXRE_DATA does not name a folder of public corpora")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def backbone_folder(tmp_path_factory):
    from tests.support import save_backbone

    return save_backbone(tmp_path_factory.mktemp("backbone"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")
