"""The package as someone without a checkout gets it."""

import shutil
import subprocess
import sys
from pathlib import Path

import browser
import pytest

ROOT = Path(__file__).parents[1]
EXTRA_LESSON = "99_only_in_this_build.ipynb"


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True)


def files(folder, pattern="**/*"):
    paths = [path for path in folder.glob(pattern) if "__pycache__" not in path.parts]
    return {path.relative_to(folder).as_posix() for path in paths if path.is_file()}


@pytest.fixture
def source(tmp_path):
    """A copy of the project, with a lesson that tells it from the checkout under test."""
    source = tmp_path / "source"
    for name in ["dtree_lab", "notebooks"]:
        shutil.copytree(ROOT / name, source / name)
    for name in ["pyproject.toml", "README.md", "LICENSE", ".gitignore", ".gitattributes"]:
        shutil.copy(ROOT / name, source)
    shutil.copy(source / "notebooks/00_start_here.ipynb", source / "notebooks" / EXTRA_LESSON)
    return source


def wheel(source):
    # With no format named, build makes the wheel out of the sdist, which checks both.
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
    (built,) = source.glob("dist/*.whl")
    return built


def git_url(source):
    if shutil.which("git") is None:
        pytest.skip("git is not on PATH")
    settings = ["-c", "user.name=test", "-c", "user.email=test", "-c", "commit.gpgsign=false"]
    for command in [["init", "-q"], ["add", "."], ["commit", "-qm", "All"]]:
        run("git", *settings, *command, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_package_serves_the_whole_course(tmp_path, source, package):
    target = tmp_path / "installed"
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip"]
    run(*pip, "install", *offline, "--target", target, package(source), cwd=tmp_path)

    lessons = files(source / "notebooks", "*.ipynb")
    expected = files(source / "dtree_lab") | {f"notebooks/{name}" for name in lessons}
    assert files(target / "dtree_lab") == expected

    (command,) = target.glob("*/dtree-lab*")
    with browser.serve(command, env={"PYTHONPATH": str(target)}) as server:
        assert {entry["name"] for entry in server.api("contents")["content"]} == lessons
        assert server.api(f"contents/{EXTRA_LESSON}")["content"]["cells"]
