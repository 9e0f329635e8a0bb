"""Every public name has an example, which gives the output that it shows."""

import doctest
import shutil
from pathlib import Path

import pytest
import torch

import syntaxre
from tests.support import corpus, task

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
FRAMES = """<frameset><predicate lemma="run"><roleset id="run.01">
<roles><role n="0" descr="operator"/></roles></roleset></predicate></frameset>"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """What the examples take as given."""
    folder = tmp_path_factory.mktemp("given")
    for name in ("corpus", "frames"):
        (folder / name).mkdir()
    syntaxre.write(corpus(12), folder / "corpus/train")
    syntaxre.write(corpus(4, seed=1), folder / "corpus/test")
    (folder / "frames/run.xml").write_text(FRAMES)
    task("relation", "plain").save_pretrained(folder / "model")
    shutil.copytree(Path(__file__).parent / "release/export-1/relation", folder / "exported")
    return folder


@pytest.mark.filterwarnings("ignore::syntaxre.InputWarning")
@pytest.mark.parametrize("name", sorted({*syntaxre.__all__} - {"AGCN", "limits"}))
def test_the_example_runs(name, files, tmp_path, monkeypatch, backbone_folder):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    text = getattr(syntaxre, name).__doc__
    if "backbone=backbone" in text:  # it trains, which is quick only on a tiny one
        text = text.replace(MINILM, str(backbone_folder))
    names = {own: getattr(syntaxre, own) for own in syntaxre.__all__} | {"torch": torch}
    test = doctest.DocTestParser().get_doctest(text, names | {"__name__": "example"}, name, None, 0)
    report = []
    result = doctest.DocTestRunner().run(test, out=report.append)
    assert result.attempted
    assert not result.failed, "".join(report)
