import re
from pathlib import Path

import pytest
import typer

import syntaxre
from syntaxre import Relation
from syntaxre.cli.main import app
from syntaxre.encoders.models import DEFAULT_MODEL
from syntaxre.tasks.fitting.optimization import default_rates
from syntaxre.training.recipe import defaults_of
from tests.support import DIM, corpus, task

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def code_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))


@pytest.mark.parametrize("page", filter(code_of, PAGES), ids=name_of)
def test_examples_run_on_a_small_backbone_and_corpus(page, tmp_path, monkeypatch, backbone_folder):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus").mkdir()
    for name in ("semeval", "corpus/train", "corpus/test"):
        syntaxre.write([d.replace(relations=[Relation(0, 1, "a")]) for d in corpus(12)], name)
    (tmp_path / "train.iob2").write_text("Mia B-PER\nleft O\n")
    tree = "1\tMia\t_\t_\t_\t_\t2\tnsubj\t_\t_\n2\tleft\t_\t_\t_\t_\t0\troot\t_\t_\n"
    (tmp_path / "train.conllu").write_text(tree)
    task().save_pretrained("model")
    code = code_of(page).replace("sentence-transformers/all-MiniLM-L6-v2", str(backbone_folder))
    if "spacy.load" in code:  # the pipeline is in our cache, and not installed
        code = code.replace('"en_core_web_sm"', repr(str(syntaxre.SpacyParser().nlp.path)))
    names = {"__name__": "example"}
    exec(code.replace("384", str(DIM)), names)
    for expression, shown in re.findall(r"(?m)^([\w.]+)  # (\(.*\))$", code):
        assert repr(eval(expression, names)) == shown


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_public_name_loads_and_is_in_the_reference():
    assert all(getattr(syntaxre, name) for name in syntaxre.__all__)
    listed = re.findall(r"(?m)^::: syntaxre\.(\w+)", (ROOT / "docs/api.md").read_text())
    assert sorted(listed) == sorted({*syntaxre.__all__} - {"AGCN"})


@pytest.mark.parametrize("name", ["model", "marking", "backbone", "new_lr"])
def test_the_help_and_the_manual_state_the_true_default(name):
    value = (defaults_of(syntaxre.RelationTask) | default_rates(DIM) | {"model": DEFAULT_MODEL})[
        name
    ]
    text = f"{value:.0e}".replace("e-0", "e-") if isinstance(value, float) else str(value)
    flags = typer.main.get_command(app).commands["train"].params
    [help_text] = [flag.help for flag in flags if flag.name == name]
    assert f"({text})" in help_text or f"{text} (the default)" in help_text

    rows = re.findall(r"(?m)^\| (`--.*?) \| (`.*?) \|", (ROOT / "docs/training.md").read_text())
    cells = [zip(*(cell.split(", ") for cell in row), strict=True) for row in rows]
    assert (f"`--{name.replace('_', '-')}`", f"`{text}`") in [pair for c in cells for pair in c]
