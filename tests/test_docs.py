"""The examples in the docs run, their links lead somewhere, and the lecture goes as planned."""

import re
from pathlib import Path

import pytest

import dtree_lab as dl

ROOT = Path(__file__).parents[1]
PAGES = {page: page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


def examples(page):
    """Indented blocks belong to other programs' settings files."""
    return re.findall(r"^```python\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", sorted(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, page, "exec"), names)


def test_links_lead_to_files():
    for page, text in PAGES.items():
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
            assert (page.parent / link).exists(), (page, link)


def test_every_public_name_and_lab_is_described():
    manual = "".join(PAGES.values())
    for name in *dl.__all__, *dl.labs.__all__:
        assert re.search(rf"(dl\.|`){name}\b", manual), name


def test_the_lectures_reveals():
    grow, prune, compare = dl.labs.grow(), dl.labs.prune(), dl.labs.compare()
    grow.editor.sliders[2].value = 0
    assert list(grow.tree.to_dict()) == ["humidity"]
    assert "lowest at depth 2" in prune.frame.value and prune.tree.n_leaves == 50
    prune.method.value = "pessimistic"
    assert prune.tree.n_leaves == 17
    results = re.findall(r"(\d+) leaves, ([\d.]+)%", repr(compare))
    assert min(results, key=lambda r: int(r[0])) == max(results, key=lambda r: float(r[1]))
