import re
from pathlib import Path

import pytest

import syntaxre

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(("page", "blocks"), [("README.md", 1), ("docs/extending.md", 3)])
def test_examples_that_need_no_corpus_run(page, blocks):
    found = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert len(found) >= blocks
    exec("\n".join(found[:blocks]), {"__name__": "example"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / target if target else page).read_text()
        headings = [h.lower().replace(" ", "-") for h in re.findall(r"(?m)^#+ (.*)", text)]
        assert not anchor or anchor in headings


def test_every_public_name_loads():
    assert all(getattr(syntaxre, name) for name in syntaxre.__all__)
