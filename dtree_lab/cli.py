"""The dtree-lab command: copy the lessons to a learner's folder and open JupyterLab there."""

import argparse
import shutil
from pathlib import Path

from jupyter_server import serverapp
from jupyterlab.labapp import LabApp
from traitlets.config.loader import KVArgParseConfigLoader

from dtree_lab.server import CONFIG

DEFAULT_FOLDER = "my-lessons"


def lessons() -> list[Path]:
    """The original lessons, which lie inside an installed package and beside a checkout's."""
    package = Path(__file__).parent
    home = package if (package / "notebooks").is_dir() else package.parent
    return sorted((home / "notebooks").glob("*.ipynb"))


def copy_lessons(folder: str | Path) -> list[Path]:
    """Copy in the lessons that the folder lacks, and return the new files."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lacking = [lesson for lesson in lessons() if not (folder / lesson.name).exists()]
    # copyfile leaves permissions behind, so a read-only install still gives lessons that save.
    return [shutil.copyfile(lesson, folder / lesson.name) for lesson in lacking]


def folders_among(arguments: list[str]) -> list[str]:
    """The arguments that belong to no option. Only Jupyter knows which options take a value."""
    loader = KVArgParseConfigLoader(
        arguments,
        aliases={**serverapp.aliases, **LabApp.aliases},
        flags={**serverapp.flags, **LabApp.flags},
    )
    loader.load_config()
    return loader.extra_args


def settings(options: list[str]) -> list[str]:
    """The course's settings as options, less any that the user gives a value of their own."""
    given = {option.partition("=")[0] for option in options}
    ours = {f"--{app}.{name}": value for app in CONFIG for name, value in CONFIG[app].items()}
    return [f"{name}={value}" for name, value in ours.items() if name not in given]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dtree-lab",
        usage="%(prog)s [FOLDER] [--copy-only] [JupyterLab options]",
        description=f"Copy the lessons that FOLDER lacks (default: {DEFAULT_FOLDER}) and open "
        "the course there. No file is ever overwritten.",
        epilog="Other options, such as --port 9000 or --no-browser, go to JupyterLab.",
        allow_abbrev=False,
    )
    parser.add_argument("--copy-only", action="store_true", help="stop after copying")
    return parser


def main(arguments: list[str] | None = None) -> None:
    parser = make_parser()
    ours, options = parser.parse_known_args(arguments)
    name, *others = folders_among(options) or [DEFAULT_FOLDER]
    if others:
        parser.error(f"give one folder, in quotes if its name has spaces; got {[name, *others]}")
    # PowerShell and cmd hand "~" over as it is.
    folder = Path(name).expanduser().resolve()
    try:
        copied = copy_lessons(folder)
    except OSError as error:
        parser.error(f"cannot use {folder} as the folder for the lessons: {error.strerror}")
    print(f"Your lessons are in {folder} ({len(copied)} newly copied).")
    if not ours.copy_only:
        # Jupyter serves the first folder named, so FOLDER can stay among the options.
        LabApp.launch_instance([str(folder), *settings(options), *options])
