"""The lessons' own check must notice a changed number, and forgive only a picture's geometry."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[1]

OUTPUT = {
    "text/plain": "gain 0.247",
    "text/html": '<img src="data:image/svg+xml;base64,AAAA" alt="entropy 0.940"><b>0.694</b>'
    '<svg width="80"><svg x="11"><text x="22">9 yes</text></svg><path d="M 33 0"/></svg>'
    '<i>14 rows</i><svg width="90"></svg>',
}
VERDICTS = {
    ("AAAA", "BB+/=="): "PASSED",
    ("80", "81"): "PASSED",
    ("22", "23"): "PASSED",
    ("33", "34"): "PASSED",
    ("0.247", "0.248"): "FAILED",
    ("0.940", "0.941"): "FAILED",
    ("0.694", "0.695"): "FAILED",
    ("9 yes", "8 yes"): "FAILED",
    ("14 rows", "15 rows"): "FAILED",
}


def changed_cell(old, new):
    """A cell that stores OUTPUT, and when run shows it with one change beside a live widget."""
    shown = {kind: text.replace(old, new) for kind, text in OUTPUT.items()}
    assert shown != OUTPUT
    shown["application/vnd.jupyter.widget-view+json"] = {"model_id": "new"}
    stored = nbformat.v4.new_output("display_data", OUTPUT)
    source = f"display({shown!r}, raw=True)"
    return nbformat.v4.new_code_cell(source, execution_count=1, outputs=[stored])


def test_a_changed_number_fails_and_a_moved_shape_passes(tmp_path, monkeypatch):
    # The inner run must not inherit the outer one's paths or report file.
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    path = tmp_path / "lesson.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[changed_cell(*edit) for edit in VERDICTS]), path)
    options = ["-v", "--color=no", "-c", "pyproject.toml", "--rootdir", tmp_path]
    command = [sys.executable, "-m", "pytest", *options, path]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert re.findall(r"Cell \d+ (PASSED|FAILED)", report) == list(VERDICTS.values()), report


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_no_cell_of_a_lesson_escapes_the_comparison(path):
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    # nbval compares nothing in a cell that was saved unrun.
    assert [cell.source for cell in cells if cell.execution_count is None] == []
    assert not re.search(r"nbval.(ignore|skip)", path.read_text(encoding="utf-8"), re.IGNORECASE)
