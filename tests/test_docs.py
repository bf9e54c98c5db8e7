"""The examples in the docs run, their links lead somewhere, and every public name is there."""

import re

import manual
import pytest

import dtree_lab as dl

PAGES = {page: page.read_text("utf-8") for page in manual.PAGES}


def examples(page):
    """Indented blocks belong to other programs' settings files."""
    return re.findall(r"^```python\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", sorted(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, page, "exec"), names)


def test_links_lead_to_files_and_headings():
    for page, text in PAGES.items():
        for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
            target = page.parent / link if link else page
            assert target.exists(), (page, link)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
                anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in anchors, (page, link, anchor)


def test_every_public_name_and_lab_is_described():
    whole = "".join(PAGES.values())
    for name in *dl.__all__, *dl.labs.__all__:
        assert re.search(rf"(dl\.|`){name}\b", whole), name
